// Problems of one's own, on a GPU.
#include "support/problems.h"
#include "device/device.h"

namespace podium::test {
namespace {

class GpuProblems : public Problems {
 protected:
  void SetUp() override {
    if (list_gpus().empty()) GTEST_SKIP() << "there is no GPU";
    environment.erase("PODIUM_LOCK_DIR");
    need_python_on_the_gpu();
  }
};

TEST_F(GpuProblems, ACppFolderRuns) {
  expect_verdict(podium_json({"check-problem", "square"}), "pass");
  const Outcome outcome = podium_json({"run", "square/baseline.cu", "--problem", "square"});
  expect_verdict(outcome, "pass");
  EXPECT_GT(outcome.json["speedup"], 0);
}

TEST_F(GpuProblems, ATaskCarriesEveryKindOfValue) {
  ASSERT_EQ(podium({"new", mix, "starter.py"}).status, 0);
  write("spoils.py", replace_all(read("starter.py"), "return ref_kernel(data)",
                                 "out, more = ref_kernel(data)\n    return out + 1e-3, more"));
  auto results = judge_all({"starter.py", "spoils.py", "--problem", mix});
  expect(results["starter.py"], "pass");
  expect(results["spoils.py"], "wrong_answer", "not the mix");
  EXPECT_EQ(results["starter.py"]["timer"], "span");
  EXPECT_GT(results["starter.py"]["speedup"], 0);
}

TEST_F(GpuProblems, ACuFileIsJudgedByATasksChecker) {
  const std::string counts = R"(#include <podium/count.h>
__global__ void count_odd(podium::count::Args a) {
  a.output[0] = 0;
  for (int i = 0; i < a.size; ++i) a.output[0] += a.data[i] % 2;
  a.output[1] = -1;
}
void custom_kernel(const podium::count::Args& a) { count_odd<<<1, 1, 0, a.stream>>>(a); }
)";
  auto results = judge_all({write("whole.cu", counts),
                            write("part.cu", replace_all(counts, "a.output[1] = -1;", "")),
                            "--problem", count});
  expect(results["whole.cu"], "pass");
  expect(results["part.cu"], "wrong_answer", "output[1] was never written");
}

}  // namespace
}  // namespace podium::test
