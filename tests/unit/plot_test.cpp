#include "report/plot.h"

#include "support/workspace.h"

namespace podium::test {
namespace {

TEST(Plot, ALineOfNoLengthIsDrawnAsALevel) {
  const report::Axis axis{"", true, [](double) { return ""; }};
  const auto line_to = [&](double x) {
    return report::plot_svg({{"faint", {{1, 10}, {x, 10}}, true}}, axis, axis);
  };
  EXPECT_THAT(line_to(1), HasSubstr(R"(points="74.0,123.0 406.0,123.0")"));
  EXPECT_THAT(line_to(1.01), Not(HasSubstr(R"(points="74.0,)")));
}

}  // namespace
}  // namespace podium::test
