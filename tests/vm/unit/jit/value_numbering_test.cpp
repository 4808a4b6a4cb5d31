// What value numbering may take for known, and what makes it forget.
#include <fmt/core.h>

#include "graph_text.hpp"
#include "jit/optimize/passes.hpp"

namespace fermata::vm::jit {
namespace {

class NumberValues : public GraphTest {
 protected:
  // Whether a field is loaded a second time if `between` follows the first.
  bool reloads_after(std::string_view between, std::string_view details = "") {
    const std::string text = after(number_values, fmt::format(R"(
      v0 = parameter.ref
      v1 = parameter.ref #1
      v2 = load.i32 I #12 {1} v0 0
      {0}
      v3 = load.i32 I #12 {1} v0 0
      return v3)",
                                                              between, details));
    return count_of("v0 0", text) == 2;
  }
};

TEST_F(NumberValues, SharesAComputationAndForwardsAStore) {
  EXPECT_GRAPH(after(number_values, R"(
    v0 = parameter.ref
    v1 = parameter.i32 #1
    v2 = multiply.i32 v1 v1
    store I #12 v0 0 v2
    v3 = multiply.i32 v1 v1
    v4 = load.i32 I #12 v0 0
    v5 = add.i32 v3 v4
    return v5)"),
               R"(
    B0
    v0 = parameter.ref
    v1 = parameter.i32 #1
    v2 = multiply.i32 v1 v1
    store I #12 v0 0 v2
    v3 = add.i32 v2 v2
    return v3)");
}

TEST_F(NumberValues, DoesNotForwardAStoreThatNarrows) {
  EXPECT_EQ(count_of("load", after(number_values, R"(
    v0 = parameter.ref
    store B #12 v0 0 1000
    v1 = load.i32 B #12 v0 0
    return v1)")),
            1);
}

TEST_F(NumberValues, ForgetsOnlyWhatMayHaveBeenWritten) {
  EXPECT_FALSE(reloads_after(""));
  EXPECT_FALSE(reloads_after("store I #16 v1 0 7"));
  EXPECT_FALSE(reloads_after("poll []"));
  EXPECT_TRUE(reloads_after("store I #12 v1 0 7"));
  EXPECT_TRUE(reloads_after("store I #16 unknown v1 0 7"));
  EXPECT_TRUE(reloads_after("call []"));
  EXPECT_FALSE(reloads_after("call []", "immutable"));
}

TEST_F(NumberValues, MovesNoLoadAboveAnAcquire) {
  EXPECT_TRUE(reloads_after("v9 = load.i32 I #16 acquire v1 0"));
  EXPECT_TRUE(reloads_after("v9 = load.i32 I #16 sequential v1 0"));
  EXPECT_TRUE(reloads_after("store I #16 sequential v1 0 7"));
  EXPECT_TRUE(reloads_after("v9 = exchange.i32 I #16 acquire v1 0 7"));
  EXPECT_TRUE(reloads_after("fence acquire"));
  EXPECT_TRUE(reloads_after("fence sequential"));
  EXPECT_TRUE(reloads_after("lock v1 []"));
}

TEST_F(NumberValues, MayMoveALoadAboveWeakerOrders) {
  EXPECT_FALSE(reloads_after("v9 = load.i32 I #16 opaque v1 0"));
  EXPECT_FALSE(reloads_after("store I #16 release v1 0 7"));
  EXPECT_FALSE(reloads_after("fence release"));
  EXPECT_FALSE(reloads_after("fence publication"));
}

TEST_F(NumberValues, LetsNoPlaceGoBackInTimeAfterAnOpaqueLoad) {
  EXPECT_TRUE(reloads_after("v9 = load.i32 I #12 opaque v1 0"));
}

TEST_F(NumberValues, KeepsEachOrderedLoad) {
  for (const char* order : {"opaque", "acquire", "sequential"}) {
    EXPECT_TRUE(reloads_after("", order)) << order;
    const std::string text = after(number_values, fmt::format(R"(
      v0 = parameter.ref
      store I #12 v0 0 7
      v1 = load.i32 I #12 {} v0 0
      return v1)",
                                                              order));
    EXPECT_EQ(count_of("load", text), 1) << order;
  }
}

TEST_F(NumberValues, ForgetsAtAMergeWhatOnePathHasWritten) {
  const std::string text = after(number_values, R"(
    v0 = parameter.ref
    v1 = load.i32 I #12 v0 0
    v2 = load.i32 I #16 v0 0
    branch less v1 v2 B1 B2
    B1
    store I #12 v0 0 7
    jump B3
    B2
    jump B3
    B3
    v3 = load.i32 I #12 v0 0
    v4 = load.i32 I #16 v0 0
    v5 = add.i32 v3 v4
    return v5)");
  EXPECT_EQ(count_of("load.i32 I #12", text), 2);
  EXPECT_EQ(count_of("load.i32 I #16", text), 1);
}

TEST_F(NumberValues, ReplacesACheckByTheBranchThatProvesIt) {
  EXPECT_GRAPH(after(number_values, R"(
    v0 = parameter.ref
    branch instance Point v0 B1 B2
    B1
    v1 = guard.ref not_equal v0 null []
    v2 = load.i32 I #12 v1 0
    return v2
    B2
    v3 = guard.ref not_equal v0 null []
    return 0)"),
               R"(
    B0
    v0 = parameter.ref
    branch instance Point v0 B2 B1
    B1
    anchor
    v1 = guard.ref not_equal v0 null []
    return 0
    B2
    anchor
    v2 = refine.ref v0 v3
    v4 = load.i32 I #12 v2 0
    return v4)");
}

TEST_F(NumberValues, FoldsABranchThatAnEarlierOneDecides) {
  const std::string text = after(number_values, R"(
    v0 = parameter.i32
    branch less v0 5 B1 B2
    B1
    branch at_least v0 5 B3 B4
    B2
    return 20
    B3
    return 30
    B4
    return 40)");
  EXPECT_EQ(count_of("branch", text), 1);
  EXPECT_EQ(count_of("return 30", text), 0);
  EXPECT_EQ(count_of("return 40", text), 1);
}

}  // namespace
}  // namespace fermata::vm::jit
