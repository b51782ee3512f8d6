// Reading what other programs print.
#include "batch/slurm.h"
#include "judge/tools.h"
#include "support/workspace.h"

namespace podium::test {
namespace {

TEST(ToolOutput, NsightComputesTable) {
  const auto kernels = read_ncu_csv(
      "==PROF== a note\n\"ID\",\"Kernel Name\",\"Grid "
      "Size\",\"gpu__time_duration.sum\"\n\"\",\"\",\"\",\"ns\"\n"
      "\"0\",\"k<1, 2>(int)\",\"(128, 1, 1)\",\"12,480\"\n");
  ASSERT_EQ(kernels.size(), 1);
  EXPECT_EQ(kernels[0].name, "k<1, 2>(int)");
  EXPECT_EQ(kernels[0].grid, "(128, 1, 1)");
  EXPECT_DOUBLE_EQ(kernels[0].duration_us.value_or(0), 12.48);
  EXPECT_FALSE(kernels[0].occupancy);
}

TEST(ToolOutput, SlurmsArrayLimits) {
  EXPECT_EQ(batch::array_limit("MaxArraySize            = 5000\nMaxJobCount = 9\n"), 5000);
  EXPECT_EQ(
      batch::array_limit("MaxArraySize = 5000\nSchedulerParameters = defer,max_array_tasks=20\n"),
      20);
  EXPECT_THROW(batch::array_limit("MaxArraySize = 0\n"), UnsupportedError);
}

}  // namespace
}  // namespace podium::test
