#include "graph_text.hpp"
#include "jit/optimize/passes.hpp"

namespace fermata::vm::jit {
namespace {

using RemoveAllocations = GraphTest;

void remove_all(Graph& graph) {
  while (remove_allocations(graph)) {
  }
}

TEST_F(RemoveAllocations, AStateKeepsThePartsAsTheyAreThere) {
  EXPECT_GRAPH(after(remove_all, R"(
    v0 = parameter.i32
    v1 = new_object.ref Point []
    lock v1 [v1]
    poll [v1]
    store B #8 v1 0 v0
    poll [v1]
    v2 = load.i32 B #8 v1 0
    unlock v1
    return v2)"),
               R"(
    B0
    v0 = parameter.i32
    poll [removed0 = 0] [removed0]
    v1 = narrow.i32 B v0
    poll [removed0 = v1] [removed0]
    return v1)");
}

TEST_F(RemoveAllocations, APartThatALoopChangesGetsAPhi) {
  const std::string text = after(remove_all, R"(
    v0 = parameter.i32
    v1 = new_object.ref Point []
    store I #12 v1 0 v0
    jump B1
    B1 [v1]
    v2 = load.i32 I #8 v1 0
    v3 = load.i32 I #12 v1 0
    branch less v2 v3 B2 B3
    B2
    v4 = add.i32 v2 1
    store I #8 v1 0 v4
    jump B1
    B3
    return v2)");
  EXPECT_EQ(count_of("phi.i32 0 v2", text), 1) << text;
  EXPECT_EQ(count_of("phi", text), 1) << text;
  EXPECT_EQ(count_of("branch less v1 v0", text), 1) << text;
}

TEST_F(RemoveAllocations, AnObjectGoesWithTheOneThatHoldsIt) {
  EXPECT_GRAPH(after(remove_all, R"(
    v0 = new_object.ref Point []
    v1 = new_object.ref Point [v0]
    store I #12 v0 0 7
    store L #8 v1 0 v0
    poll [v1]
    return)"),
               R"(
    B0
    poll [removed0 = 7 null] [removed1 = 0 removed0] [removed1]
    return)");
}

TEST_F(RemoveAllocations, AnObjectMayHoldItself) {
  EXPECT_GRAPH(after(remove_all, R"(
    v0 = new_object.ref Point []
    store L #8 v0 0 v0
    poll [v0]
    return)"),
               R"(
    B0
    poll [removed0 = removed0] [removed0]
    return)");
}

// The object escapes in B1, after whatever is put for BEFORE.
std::string escaping_seldom(std::string_view before) {
  return R"(
    v0 = parameter.ref
    v1 = new_object.ref Point []
    lock v1 [v1]
    store I #12 v1 0 7
    branch equal v0 null B2 B1
    B1
    )" + std::string(before) +
         R"(
    store L #8 v0 0 v1
    unlock v1
    return
    B2
    unlock v1
    return)";
}

void remove_with_rare_way(Graph& graph) {
  graph.blocks[0]->successors[1]->frequency = 0.1F;
  remove_all(graph);
  drop_resume_points(graph);
}

TEST_F(RemoveAllocations, AnObjectIsMadeAndLockedWhereItEscapes) {
  EXPECT_GRAPH(after(remove_with_rare_way, escaping_seldom("resume_point [v1]")), R"(
    B0
    v0 = parameter.ref
    branch equal v0 null B2 B1
    B1
    v1 = new_object.ref Point [removed0 = 7] [removed0]
    store I #12 v1 0 7
    fence publication
    lock v1 [removed0 = 7] [removed0]
    store L #8 v0 0 v1
    unlock v1
    return
    B2
    return)");
}

TEST_F(RemoveAllocations, AnObjectStaysIfTheInterpreterWouldRepeatAStore) {
  const std::string text =
      after(remove_with_rare_way, escaping_seldom("resume_point [v1]\n store I #16 v0 0 1"));
  EXPECT_LT(text.find("new_object"), text.find("branch")) << text;
}

// Each way brings an object of its own, and the first is also used after the merge if `use` says so.
std::string merging(std::string_view use) {
  return R"(
    v0 = parameter.i32
    v1 = new_object.ref Point []
    branch equal v0 0 B1 B2
    B1
    resume_point [v1]
    jump B3
    B2
    v2 = new_object.ref Point []
    store I #12 v2 0 v0
    resume_point [v2]
    jump B3
    B3
    v3 = phi.ref v1 v2
    )" + std::string(use) +
         R"(
    v4 = load.i32 I #12 v3 0
    return v4)";
}

TEST_F(RemoveAllocations, ObjectsThatMeetBecomeOne) {
  const std::string text = after(remove_all, merging(""));
  EXPECT_EQ(count_of("new_object", text), 0) << text;
  EXPECT_EQ(count_of("phi.i32 0 v0", text), 1) << text;
}

TEST_F(RemoveAllocations, ObjectsThatMayBeTheSameAfterAMergeAreReal) {
  // A loop is never copied.
  constexpr std::string_view in_a_loop = R"(
    jump B4
    B4 [v1 v3]
    store I #12 v1 0 5
    branch equal v0 1 B5 B6
    B5
    jump B4
    B6)";
  EXPECT_EQ(count_of("new_object", after(remove_all, merging(std::string(in_a_loop)))), 2);
}

TEST_F(RemoveAllocations, AMergeWaitsForObjectsThatEndSoonAfterIt) {
  const std::string text = after(remove_all, merging("store I #12 v1 0 5"));
  EXPECT_EQ(count_of("new_object", text), 0) << text;
  EXPECT_EQ(count_of("phi.i32 5 v0", text), 1) << text;
}

TEST_F(RemoveAllocations, AnyOtherUseIsAnEscape) {
  for (const std::string use : {"store L #8 v0 0 v1", "keep_alive v1", "store I #8 unknown v1 0 1"}) {
    const std::string text =
        after(remove_all, "v0 = parameter.ref\n v1 = new_object.ref Point []\n" + use + "\n return");
    EXPECT_EQ(count_of("new_object", text), 1) << use;
  }
}

}  // namespace
}  // namespace fermata::vm::jit
