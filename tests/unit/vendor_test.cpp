// Loading the checkers' libraries needs no GPU.
#include "linalg/vendor.h"

#include "support/workspace.h"

namespace podium::test {
namespace {

TEST(VendorLibraries, HoldEveryFunctionThatTheCheckersCall) {
  EXPECT_THAT(reference::cublas().describe(CUBLAS_STATUS_ALLOC_FAILED), HasSubstr("alloc"));
  EXPECT_NO_THROW(reference::cusolver());
}

}  // namespace
}  // namespace podium::test
