// Hoisting, range checks, strip mining and unrolling.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "graph_text.hpp"
#include "jit/optimize/passes.hpp"

namespace fermata::vm::jit {
namespace {

class Loops : public GraphTest {
 protected:
  // for (int v3 = 0; v3 < limit; v3 += step) { body }, where v0 is an array, v1 its length and v2 any int.
  void read_loop(std::string_view body, std::string_view limit = "v2", int step = 1) {
    read(fmt::format(R"(
      v0 = parameter.ref
      v1 = load.i32 I #12 length v0 0
      v2 = parameter.i32 #1
      jump B1
      B1 [v3]
      v3 = phi.i32 0 v4
      branch less v3 {} B2 B3
      B2
      {}
      v4 = add.i32 v3 {}
      poll [v4]
      jump B1
      B3
      return)",
                     limit, body, step));
  }

  // Whether the node v9 of the body ends up in front of the loop.
  bool hoists(std::string_view body) {
    read_loop(body);
    hoist_invariants(*graph_);
    verify_graph(*graph_, "hoisting");
    return node_named("v9")->block->loop == nullptr;
  }

  void forbid_speculation() { graph_->loops[0]->header->may_speculate = false; }

  // The nodes of the first loop that a long-running loop has become, or nothing if it has not been unrolled.
  std::string unrolled() {
    graph_->has_frequencies = true;
    forbid_speculation();
    for (Block* block : graph_->loops[0]->blocks) block->frequency = 1000;
    optimize_counted_loops(*graph_);
    verify_graph(*graph_, "unrolling");
    number_values(*graph_);
    remove_dead_code(*graph_);
    if (graph_->loops.size() < 3) return "";
    const Loop* first = *std::ranges::min_element(std::span(graph_->loops).first(2), {},
                                                  [](const Loop* loop) { return loop->header->index; });
    const std::string text = printed();
    const size_t start = text.find(fmt::format("\nB{} ", first->header->index));
    return text.substr(start, text.find(fmt::format("\nB{} ", first->latch()->index + 1)) - start);
  }

  std::string counted() {
    optimize_counted_loops(*graph_);
    remove_dead_code(*graph_);
    return printed();
  }
};

constexpr std::string_view checked_store = "v5 = guard.i32 below v3 v1 [v3]\n store I #16 *4 v0 v5 7";

TEST_F(Loops, HoistACheckWithTheStateOnEntry) {
  read_loop(R"(
    v5 = guard.ref not_equal v0 null [v3]
    v6 = load.i32 I #20 v5 0
    v7 = add.i32 v6 v3)");
  hoist_invariants(*graph_);
  EXPECT_GRAPH(printed(), R"(
    B0
    v0 = parameter.ref
    v1 = load.i32 I #12 length v0 0
    v2 = parameter.i32 #1
    v3 = guard.ref not_equal v0 null [0]
    v4 = load.i32 I #20 v3 0
    jump B1
    B1 in loop B1
    v5 = phi.i32 0 v6
    branch less v5 v2 B2 B3
    B2 in loop B1
    v7 = add.i32 v4 v5
    v6 = add.i32 v5 1
    poll [v6]
    jump B1
    B3
    return)");
  EXPECT_EQ(node_named("v5")->site_kind, SiteKind::failed_speculation);
}

TEST_F(Loops, KeepACheckAndItsUsersOnceSpeculationHasFailed) {
  read_loop("v5 = guard.ref not_equal v0 null [v3]\n v6 = load.i32 I #20 v5 0");
  forbid_speculation();
  const std::string before = printed();
  hoist_invariants(*graph_);
  EXPECT_EQ(printed(), before);
}

TEST_F(Loops, HoistALoadUnlessItsPlaceMayChange) {
  EXPECT_TRUE(hoists("v9 = load.i32 I #20 v0 0\n store I #24 v0 0 v3"));
  EXPECT_FALSE(hoists("v9 = load.i32 I #20 v0 0\n store I #20 v0 0 v3"));
  EXPECT_FALSE(hoists("v9 = load.i32 I #20 v0 0\n call []"));
  EXPECT_TRUE(hoists("v9 = load.i32 I #20 immutable v0 0\n call []"));
  EXPECT_FALSE(hoists("v9 = load.i32 I #20 unknown v0 0"));
}

TEST_F(Loops, HoistNoOrderedLoadAndNoneAcrossAnAcquire) {
  for (const char* order : {"opaque", "acquire", "sequential"})
    EXPECT_FALSE(hoists(fmt::format("v9 = load.i32 I #20 {} v0 0", order))) << order;
  EXPECT_FALSE(hoists("v9 = load.i32 I #20 v0 0\n v8 = load.i32 I #24 acquire v0 0"));
  EXPECT_TRUE(hoists("v9 = load.i32 I #20 v0 0\n store I #24 release v0 0 v3\n fence publication"));
}

TEST_F(Loops, NeedNoRangeCheckUpToTheLengthAndPollOnceInAStrip) {
  read_loop(checked_store, "v1");
  EXPECT_GRAPH(counted(), R"(
    B0
    v0 = parameter.ref
    v1 = load.i32 I #12 length v0 0
    v2 = convert.i64 v1
    jump B1
    B1 in loop B1
    v3 = phi.i32 0 v4
    v5 = convert.i64 v3
    v6 = add.i64 v5 500
    v7 = minimum.i64 v6 v2
    v8 = convert.i32 v7
    jump B2
    B2 in loop B2
    v4 = phi.i32 v3 v9
    branch less v4 v8 B3 B4
    B3 in loop B2
    store I #16 *4 v0 v4 7
    v9 = add.i32 v4 1
    jump B2
    B4 in loop B1
    branch less v4 v1 B5 B6
    B5 in loop B1
    poll [v4]
    jump B1
    B6
    return)");
}

TEST_F(Loops, CheckAnotherLimitOnceInFront) {
  read_loop(checked_store);
  const std::string text = counted();
  EXPECT_EQ(count_of("guard", text), 1);
  EXPECT_LT(text.find("guard.i64 less"), text.find("in loop")) << text;
}

TEST_F(Loops, KeepTheRangeCheckOnceSpeculationHasFailed) {
  read_loop(checked_store);
  forbid_speculation();
  const std::string text = counted();
  EXPECT_EQ(count_of("guard", text), 1);
  EXPECT_EQ(count_of("guard.i32 below", text), 1);
}

TEST_F(Loops, RuleOutThatALargerStepOverflows) {
  read_loop("", "v2", 2);
  EXPECT_EQ(count_of("2147483647 [0]", counted()), 1);
}

TEST_F(Loops, NeedNoPollIfTheyAreShort) {
  read_loop("", "8");
  EXPECT_EQ(count_of("poll", counted()), 0);
  read_loop("v5 = guard.i32 below v3 16 [v3]");
  EXPECT_EQ(count_of("poll", counted()), 0);
  read_loop("v5 = guard.i32 below v3 1000000 [v3]");
  EXPECT_EQ(count_of("poll", counted()), 1);
  read_loop("", "1000000");
  EXPECT_EQ(count_of("poll", counted()), 1);
}

TEST_F(Loops, PollInEachRoundIfARoundMayTakeAnyTime) {
  read_loop("v5 = new_array.ref Points v2 []", "8");
  EXPECT_EQ(count_of("poll", counted()), 1);
  EXPECT_EQ(graph_->loops.size(), 1);
}

TEST_F(Loops, UnrollWithoutTheChecksThatFollowTheCounter) {
  read_loop(R"(
    v5 = multiply.i32 v3 3
    v6 = guard.i32 below v5 v1 [v3]
    store I #52 *4 v0 v6 v3)");
  node_named("v4")->block->nodes[2]->alias = alias::first_element;
  const std::string text = unrolled();
  EXPECT_EQ(count_of("store", text), 8) << text;
  EXPECT_EQ(count_of("guard", text), 0);
  EXPECT_EQ(count_of("multiply", text), 1);
  EXPECT_EQ(count_of("store I #136 ", text), 1);
  EXPECT_EQ(count_of("guard.i32 below", printed()), 1);  // The old loop's.
}

TEST_F(Loops, UnrollWithNoLoadInFrontOfTheCheckThatItNeeds) {
  read_loop(R"(
    v5 = guard.ref not_equal v0 null [v3]
    v6 = load.i32 I #20 v5 0
    v7 = add.i32 v6 v3
    store I #20 v5 0 v7)");
  EXPECT_EQ(count_of("guard", unrolled()), 0);
  for (const Block* block : graph_->blocks) {
    const auto loads_field = [](const Node* node) { return node->op == Op::load && !node->is_array_length; };
    const bool is_innermost = block->loop != nullptr && block->loop->parent != nullptr;
    EXPECT_TRUE(is_innermost || std::ranges::none_of(block->nodes, loads_field)) << printed();
  }
}

TEST_F(Loops, UnrollAnyOtherCheckWithTheStateOfItsRound) {
  read_loop(R"(
    v5 = load.i32 I #16 *4 v0 v3
    v6 = guard.i32 below v5 v1 [v3 v5])");
  const std::string text = unrolled();
  std::set<std::string> states;
  for (size_t at = 0; (at = text.find('[', at)) != std::string::npos; ++at)
    states.insert(text.substr(at, text.find(']', at) - at));
  EXPECT_EQ(states.size(), 8) << text;
}

TEST_F(Loops, UnrollAnEarlyExitOnlyIfItsRoundCanBeRepeated) {
  constexpr std::string_view exit =
      "v5 = load.i32 I #16 *4 v0 v3\n branch equal v5 v2 B4 B5\n B4\n return\n B5\n";
  constexpr std::string_view store = "store I #20 v0 0 v3\n";
  read_loop(fmt::format("{}{}", exit, store));
  EXPECT_EQ(count_of("branch equal", unrolled()), 8);
  EXPECT_EQ(count_of("return", printed()), 2);
  read_loop(fmt::format("{}{}", store, exit));
  EXPECT_EQ(unrolled(), "");
}

}  // namespace
}  // namespace fermata::vm::jit
