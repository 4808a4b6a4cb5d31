// The passes that look at neither memory nor loops.
#include "jit/optimize/passes.hpp"

#include <fmt/core.h>

#include "graph_text.hpp"
#include "jit/ir/simplify.hpp"

namespace fermata::vm::jit {
namespace {

// Value numbering simplifies each node, and then what has become unused is dropped.
void simplify_all(Graph& graph) {
  number_values(graph);
  remove_dead_code(graph);
}

using Simplification = GraphTest;

TEST_F(Simplification, FoldsConstantsAsJavaDoes) {
  const auto folded = [&](std::string_view operation) {
    return after(simplify_all, fmt::format("v0 = {}\n return v0", operation));
  };
  EXPECT_GRAPH(folded("add.i32 2147483647 1"), "B0\n return -2147483648");
  EXPECT_GRAPH(folded("divide.i32 -2147483648 -1"), "B0\n return -2147483648");
  EXPECT_GRAPH(folded("remainder.i32 -7 2"), "B0\n return -1");
  EXPECT_GRAPH(folded("shift_left.i32 1 33"), "B0\n return 2");
  EXPECT_GRAPH(folded("shift_left.i64 1L 33"), "B0\n return 8589934592");
  EXPECT_GRAPH(folded("shift_unsigned.i32 -1 28"), "B0\n return 15");
  EXPECT_GRAPH(folded("narrow.i32 B 200"), "B0\n return -56");
  EXPECT_GRAPH(folded("divide.i32 1 0"), "B0\n v0 = divide.i32 1 0\n return v0");
}

TEST_F(Simplification, AppliesIdentities) {
  EXPECT_GRAPH(after(simplify_all, R"(
    v0 = parameter.i32
    v1 = add.i32 5 v0
    v2 = subtract.i32 v1 2
    v3 = multiply.i32 v2 8
    v4 = bit_or.i32 v3 0
    v5 = convert.i64 v4
    v6 = convert.i32 v5
    return v6)"),
               R"(
    B0
    v0 = parameter.i32
    v1 = add.i32 v0 3
    v2 = shift_left.i32 v1 3
    return v2)");
}

TEST_F(Simplification, DropsAMaskAndACheckThatTheRangeMakesNeedless) {
  EXPECT_GRAPH(after(simplify_all, R"(
    v0 = parameter.i32
    v1 = shift_unsigned.i32 v0 24
    v2 = bit_and.i32 v1 255
    v3 = guard.i32 below v2 256 []
    v4 = guard.i32 below v3 255 []
    return v4)"),
               R"(
    B0
    v0 = parameter.i32
    v1 = shift_unsigned.i32 v0 24
    v2 = guard.i32 below v1 255 []
    return v2)");
}

// Java's `!(a < b)` on doubles, which holds for NaN.
TEST_F(Simplification, KeepsTheOutcomeForNanWhenItLooksThroughAComparison) {
  EXPECT_GRAPH(after(simplify_all, R"(
    v0 = parameter.f64
    v1 = parameter.f64 #2
    v2 = compare.i32 #1 v0 v1
    v3 = test.i32 at_least v2 0
    return v3)"),
               R"(
    B0
    v0 = parameter.f64
    v1 = parameter.f64 #2
    v2 = test.i32 at_least #1 v0 v1
    return v2)");
}

using DeadCode = GraphTest;

TEST_F(DeadCode, GoesUnlessItHasAnEffectOrIsInAState) {
  EXPECT_GRAPH(after(remove_dead_code, R"(
    v0 = parameter.ref
    v1 = parameter.i32 #1
    v2 = load.i32 I #12 v0 0
    v3 = load.i32 I #16 acquire v0 0
    v4 = load.i32 I #20 v0 0 []
    v5 = negate.i32 v1
    v6 = add.i32 v2 v5
    v7 = new_object.ref Point [v6]
    v8 = new_array.ref Points v1 [v5]
    return)"),
               R"(
    B0
    v0 = parameter.ref
    v1 = parameter.i32 #1
    v2 = load.i32 I #16 acquire v0 0
    v3 = load.i32 I #20 v0 0 []
    v4 = negate.i32 v1
    v5 = new_array.ref Points v1 [v4]
    return)");
}

TEST_F(DeadCode, GoesEvenIfItUsesItselfAroundALoop) {
  EXPECT_GRAPH(after(remove_dead_code, R"(
    jump B1
    B1
    v0 = phi.i32 0 v1
    v1 = add.i32 v0 1
    poll []
    jump B1)"),
               R"(
    B0
    jump B1
    B1 in loop B1
    poll []
    jump B1)");
}

using JumpThreading = GraphTest;

std::string inlined_predicate(std::string_view result) {
  return fmt::format(R"(
    v0 = parameter.i32
    branch less v0 0 B1 B2
    B1
    jump B3
    B2
    jump B3
    B3
    v1 = phi.i32 1 0
    branch not_equal v1 0 B4 B5
    B4
    return {}
    B5
    return 20)",
                     result);
}

TEST_F(JumpThreading, SendsEachConstantStraightToItsOutcome) {
  EXPECT_GRAPH(after(thread_jumps, inlined_predicate("10")), R"(
    B0
    v0 = parameter.i32
    branch less v0 0 B3 B1
    B1
    jump B2
    B2
    return 20
    B3
    jump B4
    B4
    return 10)");
}

TEST_F(JumpThreading, LeavesAPhiThatHasAnotherUser) {
  read(inlined_predicate("v1"));
  const std::string before = printed();
  thread_jumps(*graph_);
  EXPECT_EQ(count_of("phi.i32 1 0", printed()), 1);
  EXPECT_EQ(count_of("branch", printed()), count_of("branch", before));
}

TEST_F(JumpThreading, BranchesOnATestInsteadOfItsResult) {
  const std::string result = after(thread_jumps, R"(
    v0 = parameter.i32
    branch less v0 0 B1 B2
    B1
    v1 = test.i32 equal v0 -7
    jump B3
    B2
    jump B3
    B3
    v2 = phi.i32 v1 0
    branch not_equal v2 0 B4 B5
    B4
    return 10
    B5
    return 20)");
  EXPECT_EQ(count_of("branch equal v0 -7", result), 1);
  EXPECT_EQ(count_of("phi", result), 0);
}

TEST_F(JumpThreading, MakesAGuardOfTheBranchThatDecidesOne) {
  const std::string result = after(thread_jumps, R"(
    v0 = parameter.i32
    branch less v0 0 B1 B2
    B1
    jump B3
    B2
    jump B3
    B3
    v1 = phi.i32 0 1
    v2 = guard.i32 not_equal v1 0 [v1]
    return 10)");
  EXPECT_EQ(count_of("guard.i32 at_least v0 0 [0]", result), 1);
  EXPECT_EQ(count_of("branch", result), 0);
}

TEST_F(JumpThreading, TrapsAtTheEndOfABusyWayOnWhichAGuardMustFail) {
  const std::string result = after(thread_jumps, R"(
    v0 = parameter.i32
    branch less v0 0 B1 B2
    B1
    poll []
    jump B3
    B2
    jump B3
    B3
    v1 = phi.i32 0 1
    v2 = guard.i32 not_equal v1 0 [v1]
    return 10)");
  EXPECT_EQ(count_of("trap [0]", result), 1);
  EXPECT_EQ(count_of("phi", result), 0);
}

using IdleBranches = GraphTest;

TEST_F(IdleBranches, GoOnlyIfNothingNeedsTheirChoice) {
  EXPECT_EQ(count_of("branch", after(drop_idle_branches, inlined_predicate("10"))), 2);
  EXPECT_EQ(count_of("branch", after(drop_idle_branches, R"(
    v0 = parameter.i32
    branch less v0 0 B1 B2
    B1
    jump B3
    B2
    jump B3
    B3
    v1 = phi.i32 1 0
    return v0)")),
            0);
}

class Division : public GraphTest {
 protected:
  // Runs the graph's only block, by folding each node with constants for its inputs.
  int64_t result_for(int64_t argument) {
    std::map<const Node*, Node*> values;
    for (const Node* node : Nodes(graph_->blocks[0]->nodes)) {
      Node* copy = graph_->copy_of(*node);
      for (Node*& input : copy->inputs) input = input->is_constant() ? input : values.at(input);
      if (node->op == Op::return_) return copy->inputs[0]->value;
      if (node->op == Op::parameter) {
        values[node] = graph_->constant(node->kind, argument);
      } else if (node->op == Op::multiply_high) {
        const auto product = static_cast<__int128>(copy->inputs[0]->value) * copy->inputs[1]->value;
        values[node] = graph_->long_constant(static_cast<int64_t>(product >> 64));
      } else {
        values[node] = simplify(*graph_, copy);
      }
    }
    return 0;
  }

  template <typename T>
  void check_divisor(T divisor) {
    constexpr T least = std::numeric_limits<T>::min(), most = std::numeric_limits<T>::max();
    const T last_multiple = most / divisor * divisor;
    for (const bool is_remainder : {false, true}) {
      const std::string text =
          after(reduce_division, fmt::format("v0 = parameter.i{0}\n v1 = {1}.i{0} v0 {2}{3}\n return v1",
                                             8 * sizeof(T), is_remainder ? "remainder" : "divide", divisor,
                                             sizeof(T) == sizeof(int64_t) ? "L" : ""));
      ASSERT_EQ(count_of("divide", text) + count_of("remainder", text), 0) << text;
      for (const T dividend :
           std::initializer_list<T>{0, 1, -1, divisor - 1, divisor, 1 - divisor, -divisor, last_multiple,
                                    last_multiple - 1, -last_multiple, 1 - last_multiple, least, most})
        EXPECT_EQ(result_for(dividend), is_remainder ? dividend % divisor : dividend / divisor)
            << dividend << " by " << divisor;
    }
  }
};

TEST_F(Division, ByAPowerOfTwoBecomesShifts) {
  EXPECT_GRAPH(after(reduce_division, R"(
    v0 = parameter.i32
    v1 = divide.i32 v0 8
    return v1)"),
               R"(
    B0
    v0 = parameter.i32
    v1 = shift_right.i32 v0 31
    v2 = shift_unsigned.i32 v1 29
    v3 = add.i32 v0 v2
    v4 = shift_right.i32 v3 3
    return v4)");
}

TEST_F(Division, GivesTheSameResultsAtTheExtremes) {
  for (const int32_t divisor : {2, 3, 7, 10, 641, 1 << 30, (1 << 30) + 1, INT32_MAX}) {
    check_divisor(divisor);
    check_divisor(int64_t{divisor});
  }
  for (const int64_t divisor : {int64_t{1} << 62, (int64_t{1} << 62) + 1, INT64_MAX}) check_divisor(divisor);
}

}  // namespace
}  // namespace fermata::vm::jit
