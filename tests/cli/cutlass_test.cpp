// Finding CUTLASS for a submission. A stand-in of two headers keeps the builds short.
#include "support/workspace.h"

namespace podium::test {
namespace {

class Cutlass : public Workspace {
 protected:
  Cutlass() {
    write("entry.cu", R"(#include <podium/gemm_n256.h>
      #include "cutlass/version.h"
      #include <cutlass/util/helper.h>
      void custom_kernel(const podium::gemm_n256::Args&) { static_assert(CUTLASS_PATCH == 7); })");
    environment["CUDA_VISIBLE_DEVICES"] = "";
  }

  void check_out(const std::string& folder, int patch) {
    write(
        folder + "/include/cutlass/version.h",
        fmt::format("#define CUTLASS_MAJOR 9\n#define CUTLASS_MINOR 8\n#define CUTLASS_PATCH {}\n",
                    patch));
    write(folder + "/tools/util/include/cutlass/util/helper.h", "");
    environment["CUTLASS_PATH"] = path(folder);
  }

  Outcome build() { return podium_json({"build", "entry.cu", "--arch", "sm_100a"}); }
};

TEST_F(Cutlass, ACheckoutIsFoundAndIsPartOfTheCachesKey) {
  check_out("it's $(here)", 7);
  expect_verdict(build(), "pass");
  EXPECT_THAT(podium({"doctor"}).out, ContainsRegex("cutlass +ok +9.8.7"));
  check_out("it's $(here)", 6);
  expect_verdict(build(), "compile_error", {"static assertion"});
}

TEST_F(Cutlass, ItsAbsenceIsNotTheSubmissionsFault) {
  environment["CUTLASS_PATH"] = path("nowhere");
  expect_verdict(build(), "unsupported", {"no CUTLASS in", "CUTLASS_PATH"});
  expect_verdict(podium_json({"run", "entry.cu"}), "unsupported", {"no CUTLASS in"});
}

}  // namespace
}  // namespace podium::test
