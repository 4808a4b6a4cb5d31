// Merging the two halves of a range check.
#include <fmt/core.h>

#include "graph_text.hpp"
#include "jit/optimize/passes.hpp"

namespace fermata::vm::jit {
namespace {

class RangeChecks : public GraphTest {
 protected:
  // v0 is an array and v1 an int. The guards v8 and v9 stand for branches.
  std::string merged(std::string_view nodes) {
    read(fmt::format("v0 = parameter.ref\n v1 = parameter.i32 #1\n {}\n return", nodes));
    node_named("v8")->is_measured = node_named("v9")->is_measured = true;
    merge_range_checks(*graph_);
    return printed();
  }
};

TEST_F(RangeChecks, BecomeOneThatResumesBeforeBoth) {
  EXPECT_GRAPH(merged(R"(
    v8 = guard.i32 at_least v1 0 [1]
    v2 = guard.ref not_equal v0 null [2]
    v3 = load.i32 I #12 length v2 0
    v9 = guard.i32 less v1 v3 [3])"),
               R"(
    B0
    v0 = parameter.ref
    v1 = parameter.i32 #1
    v2 = guard.ref not_equal v0 null [1]
    v3 = load.i32 I #12 length v2 0
    v4 = guard.i32 below v1 v3 [1]
    return)");
}

TEST_F(RangeChecks, MoveConstantBoundsToZero) {
  EXPECT_GRAPH(merged("v8 = guard.i32 less v1 128 [1]\n v9 = guard.i32 greater v1 -129 [2]"), R"(
    B0
    v0 = parameter.ref
    v1 = parameter.i32 #1
    v2 = add.i32 v1 128
    v3 = guard.i32 below v2 256 [1]
    return)");
}

TEST_F(RangeChecks, StayApartAcrossAnEffectOrUnderALimitThatMayBeNegative) {
  for (const char* between : {"store I #20 v0 0 v1", "v2 = load.i32 I #16 *4 v0 v1"}) {
    const std::string nodes =
        fmt::format("v8 = guard.i32 at_least v1 0 [1]\n {}\n v9 = guard.i32 less v1 9 [2]", between);
    EXPECT_EQ(count_of("guard", merged(nodes)), 2) << between;
  }
  EXPECT_EQ(count_of("guard", merged(R"(
    v2 = load.i32 I #20 v0 0
    v8 = guard.i32 at_least v1 0 [1]
    v9 = guard.i32 less v1 v2 [2])")),
            2);
}

}  // namespace
}  // namespace fermata::vm::jit
