// The barriers, the encoding of references and allocation, as the back end gets them.
#include <fmt/core.h>

#include "graph_text.hpp"
#include "jit/lower/lower.hpp"

namespace fermata::vm::jit {
namespace {

constexpr HeapFacts plain{.card_table = 7000, .scrambles_references = false};
constexpr HeapFacts scrambled{.card_table = 7000, .scrambles_references = true};

class Lower : public GraphTest {
 protected:
  // Gives what lies between three parameters, v0 to v2, and the return.
  std::string lowered(const HeapFacts& heap, std::string_view body, const CompiledMethod* code = nullptr) {
    read(fmt::format("v0 = parameter.ref\n v1 = parameter.ref\n v2 = parameter.i32\n {}\n return", body));
    find_fresh_stores(*graph_);
    lower(*graph_, heap, code);
    for (const Node* node : graph_->blocks[0]->nodes) EXPECT_EQ(node->slot, SlotKind::none);
    const std::string text = printed();
    const size_t first = text.find('\n', text.rfind("parameter"));
    return text.substr(first, text.rfind("return") - first);
  }

  size_t cards_marked_by(std::string_view body) { return count_of("store B", lowered(plain, body)); }
};

TEST_F(Lower, PutsBothBarriersAroundAStore) {
  EXPECT_GRAPH(lowered(plain, "store L #16 *8 release v0 v2 v1"), R"(
    slow_path_if not_equal [is_marking] 0
    slow: t3 = load.i64 J #16 *8 opaque v0 v2
    slow: call_leaf t3
    rejoin
    store L #16 *8 release v0 v2 v1
    t4 = address.i64 #16 *8 v0 v2
    t5 = shift_unsigned.i64 t4 9
    t6 = add.i64 t5 7000
    store B t6 0 1)");
}

TEST_F(Lower, DecodesTheOldReferenceAndEncodesTheNew) {
  EXPECT_GRAPH(lowered(scrambled, "store L #16 v0 0 v1"), R"(
    slow_path_if not_equal [is_marking] 0
    slow: t3 = load.i64 J #16 opaque v0 0
    slow: t4 = negate.i64 t3
    slow: call_leaf t4
    rejoin
    t5 = copy.i64 v1
    t6 = negate.i64 t5
    store J #16 v0 0 t6
    t7 = address.i64 #16 v0 0
    t8 = shift_unsigned.i64 t7 9
    t9 = add.i64 t8 7000
    store B t9 0 1)");
}

TEST_F(Lower, MarksNoCardForNull) {
  EXPECT_GRAPH(lowered(scrambled, "store L #16 v0 0 null"), R"(
    slow_path_if not_equal [is_marking] 0
    slow: t3 = load.i64 J #16 opaque v0 0
    slow: t4 = negate.i64 t3
    slow: call_leaf t4
    rejoin
    store J #16 v0 0 0)");
}

TEST_F(Lower, DecodesALoadFromTheHeapAndNoOther) {
  constexpr std::string_view loads = R"(
    v3 = load.ref L #16 acquire v0 0
    v4 = load.ref L #800 root thread 0
    v5 = load.i64 J #24 v3 0)";
  EXPECT_GRAPH(lowered(plain, loads), R"(
    v3 = load.ref L #16 acquire v0 0
    v4 = load.ref L #800 thread 0
    v5 = load.i64 J #24 v3 0)");
  EXPECT_GRAPH(lowered(scrambled, loads), R"(
    t3 = load.i64 J #16 acquire v0 0
    t4 = negate.i64 t3
    v5 = copy.ref t4
    v6 = load.ref L #800 thread 0
    v7 = load.i64 J #24 v5 0)");
}

TEST_F(Lower, KeepsAReferentAliveUnlessItIsOnlyCompared) {
  EXPECT_GRAPH(lowered(plain, "v3 = load.ref L #16 referent v0 0\n v4 = load.ref L #16 peeked v1 0"), R"(
    v3 = load.ref L #16 v0 0
    slow_path_if not_equal [is_marking] 0
    slow: call_leaf v3
    rejoin
    v4 = load.ref L #16 v1 0)");
}

TEST_F(Lower, RemembersWhatAnExchangeHasFound) {
  EXPECT_GRAPH(lowered(plain, "v3 = exchange.ref L sequential v0 v2 v1"), R"(
    v3 = exchange.ref L sequential v0 v2 v1
    t4 = address.i64 v0 v2
    t5 = shift_unsigned.i64 t4 9
    t6 = add.i64 t5 7000
    store B t6 0 1
    slow_path_if not_equal [is_marking] 0
    slow: call_leaf v3
    rejoin)");
}

TEST_F(Lower, EncodesBothOperandsOfACompareAndExchange) {
  EXPECT_GRAPH(lowered(scrambled, "v3 = compare_exchange.ref L #16 sequential v0 0 v1 v0"), R"(
    t3 = copy.i64 v1
    v4 = negate.i64 t3
    t5 = copy.i64 v0
    v6 = negate.i64 t5
    v7 = compare_exchange.i64 J #16 sequential v0 0 v4 v6
    t8 = negate.i64 v7
    v9 = copy.ref t8
    t10 = address.i64 #16 v0 0
    t11 = shift_unsigned.i64 t10 9
    t12 = add.i64 t11 7000
    store B t12 0 1
    slow_path_if not_equal [is_marking] 0
    slow: call_leaf v9
    rejoin)");
}

TEST_F(Lower, AllocatesAnObjectFromTheBufferAndPublishesIt) {
  EXPECT_GRAPH(lowered(plain, "v3 = new_object.ref Point [v0]\n store L #16 v3 0 v1"), R"(
    v3 = load.i64 J #top thread 0
    t4 = add.i64 v3 24
    slow_path_if below [end] t4
    store J #top thread 0 t4
    store I #8 v3 0 100
    slow: t5 = runtime_call.ref Point &Point [v0]
    v6 = rejoin.ref v3 t5
    fence publication
    store L #16 v6 0 v1)");
}

TEST_F(Lower, ChecksTheLengthOfAnArrayBeforeComputingItsSize) {
  EXPECT_GRAPH(lowered(plain, "v3 = new_array.ref Points v2 []"), R"(
    v3 = load.i64 J #top thread 0
    slow_path_if not_below v2 2047
    t4 = address.i64 #23 *8 v3 v2
    t5 = bit_and.i64 t4 -8
    slow_path_if below [end] t5
    store J #top thread 0 t5
    store I #8 v3 0 300
    store I #12 v3 0 v2
    slow: t6 = runtime_call.ref Points &Points v2 []
    v7 = rejoin.ref v3 t6
    fence publication)");
}

TEST_F(Lower, LeavesLargeAndNegativeSizesToTheRuntime) {
  EXPECT_GRAPH(lowered(plain, "v3 = new_object.ref Huge []\n v4 = new_array.ref Points -1 []"), R"(
    v3 = runtime_call.ref Huge &Huge []
    fence publication
    v4 = runtime_call.ref Points &Points -1 []
    fence publication)");
}

TEST_F(Lower, OmitsBarriersOnlyForASmallObjectThatHasMetNoSafepoint) {
  EXPECT_EQ(cards_marked_by("v3 = new_array.ref Points 10 []\n store L #16 v3 0 v1"), 0);
  EXPECT_EQ(cards_marked_by("v3 = new_array.ref Points 100000 []\n store L #16 v3 0 v1"), 1);
  EXPECT_EQ(cards_marked_by("v3 = new_array.ref Points v2 []\n store L #16 v3 0 v1"), 1);
  EXPECT_EQ(cards_marked_by("v3 = new_object.ref Huge []\n store L #16 v3 0 v1"), 1);
  EXPECT_EQ(cards_marked_by("v3 = new_object.ref Point []\n poll []\n store L #16 v3 0 v1"), 1);
  EXPECT_EQ(
      cards_marked_by("v3 = new_object.ref Point []\n v4 = new_object.ref Point []\n store L #16 v3 0 v4"),
      1);
  EXPECT_EQ(cards_marked_by("v3 = new_object.ref Point []\n store L #16 v0 0 v3"), 1);
}

TEST_F(Lower, StillEncodesAStoreWithoutBarriers) {
  const std::string text = lowered(scrambled, "v3 = new_object.ref Point []\n store L #16 v3 0 v1");
  EXPECT_GRAPH(text.substr(text.find("fence")), R"(
    fence publication
    t7 = copy.i64 v1
    t8 = negate.i64 t7
    store J #16 v6 0 t8)");
}

TEST_F(Lower, ShowsTheWeakSlotsOfTheCodeToTheMarkerOnEntry) {
  const CompiledMethod code;
  lowered(plain, "", &code);
  EXPECT_GRAPH(printed().substr(0, printed().find("v0")), fmt::format(R"(
    B0
    slow_path_if not_equal [is_marking] 0
    slow: call_leaf {}
    rejoin)",
                                                                      reinterpret_cast<intptr_t>(&code)));
}

}  // namespace
}  // namespace fermata::vm::jit
