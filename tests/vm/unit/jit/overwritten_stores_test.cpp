// Dropping the stores of a buffer's position.
#include <fmt/core.h>

#include "graph_text.hpp"
#include "jit/optimize/passes.hpp"

namespace fermata::vm::jit {
namespace {

class OverwrittenStores : public GraphTest {
 protected:
  // v0 is a buffer with its position at 20, and v1 its array. The two parts lie after each access.
  std::string with(std::string_view after_first, std::string_view after_second) {
    return after(drop_overwritten_stores, fmt::format(R"(
      v0 = parameter.ref
      v1 = parameter.ref #1
      store I #16 bytes v1 0 7 [1]
      store I #20 v0 0 4
      {}
      store I #24 bytes v1 0 7 [2]
      {}
      store I #20 v0 0 8
      store I #28 bytes v1 0 7 [3]
      return)",
                                                      after_first, after_second));
  }
};

TEST_F(OverwrittenStores, GoAndAFaultResumesBeforeThem) {
  const std::string text = with("v2 = load.i32 I #32 v0 0", "");
  EXPECT_EQ(count_of("#20", text), 1);
  EXPECT_EQ(count_of("[1]", text), 2);
  EXPECT_EQ(count_of("[3]", text), 1);
}

TEST_F(OverwrittenStores, StayIfAnythingMaySeeThemOrAReplayWouldDiffer) {
  for (const char* node : {"v2 = load.i32 I #20 v1 0", "v2 = load.i32 I #16 bytes v1 0", "poll [4]",
                           "v2 = load.i32 I #32 unknown v0 0", "v2 = guard.ref not_equal v0 null [4]",
                           "fence release", "store I #32 release v0 0 1"}) {
    for (const std::string& text : {with(node, ""), with("", node)}) {
      EXPECT_EQ(count_of("store I #20", text), 2) << node;
      EXPECT_EQ(count_of("[2]", text), 1) << node;
    }
  }
}

TEST_F(OverwrittenStores, StayBesideOneThatIsNotOverwritten) {
  EXPECT_EQ(count_of("#20", with("store I #32 v0 0 1", "")), 2);
  EXPECT_EQ(count_of("#20", with("store I #20 v1 0 1", "")), 3);
}

}  // namespace
}  // namespace fermata::vm::jit
