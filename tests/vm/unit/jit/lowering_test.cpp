// The barriers, the encoding of references and allocation, as the back end gets them.
#include <fmt/core.h>

#include "graph_text.hpp"
#include "jit/lower/lower.hpp"

namespace fermata::vm::jit {
namespace {

constexpr HeapFacts plain{.page_table = 7000, .encoding = {}};
constexpr HeapFacts scrambled{.page_table = 7000, .encoding = {.is_scrambled = true}};
constexpr HeapFacts compressed{.page_table = 7000, .encoding = {.is_compressed = true}};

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

  size_t barriers_in(std::string_view body) {
    return count_of("slow_path_if not_equal", lowered(plain, body));
  }
};

TEST_F(Lower, PutsBothBarriersBehindOneTestOfTheHolder) {
  EXPECT_GRAPH(lowered(plain, "store L #16 *8 release v0 v2 v1"), R"(
    t3 = copy.i64 v0
    t4 = shift_unsigned.i64 t3 12
    t5 = load.i32 B #7000 t4 0
    slow_path_if not_equal t5 1
    slow: skip_call_if equal [is_marking] 0
    slow: t6 = load.i64 J #16 *8 opaque v0 v2
    slow: call_leaf t6
    slow: skip_call_if equal v1 null
    slow: t7 = copy.i64 v1
    slow: t8 = shift_unsigned.i64 t7 12
    slow: t9 = load.i32 B #7000 t8 0
    slow: t10 = bit_and.i32 t9 1
    slow: skip_call_if equal t10 0
    slow: t11 = load.i64 J #16 *8 opaque v0 v2
    slow: t12 = bit_xor.i64 t11 v1
    slow: skip_call_if below t12 4096
    slow: t13 = address.i64 #16 *8 v0 v2
    slow: call_leaf t13
    rejoin
    store L #16 *8 release v0 v2 v1)");
}

TEST_F(Lower, DecodesTheOldReferenceAndEncodesTheNew) {
  const std::string text = lowered(scrambled, "store L #16 v0 0 v1");
  EXPECT_EQ(count_of("slow: t7 = negate.i64 t6", text) + count_of("slow: t13 = negate.i64 t12", text), 2);
  EXPECT_GRAPH(text.substr(text.find("rejoin")), R"(
    rejoin
    t16 = copy.i64 v1
    t17 = negate.i64 t16
    store J #16 v0 0 t17)");
}

TEST_F(Lower, StoresACompressedReferenceAsAnInt) {
  const std::string text = lowered(compressed, "store L #12 v0 0 v1");
  EXPECT_EQ(count_of("slow: t7 = shift_left.i64 t6 3", text), 1);
  EXPECT_GRAPH(text.substr(text.find("rejoin")), R"(
    rejoin
    t16 = copy.i64 v1
    t17 = shift_unsigned.i64 t16 3
    store I #12 v0 0 t17)");
}

TEST_F(Lower, AddsThePageTablesAddressIfItFitsNoInstruction) {
  const std::string text = lowered({.page_table = 5'000'000'000, .encoding = {}}, "store L #16 v0 0 null");
  EXPECT_EQ(count_of("t5 = add.i64 t4 5000000000\n", text), 1) << text;
}

TEST_F(Lower, RemembersNoSlotForNull) {
  EXPECT_GRAPH(lowered(scrambled, "store L #16 v0 0 null"), R"(
    t3 = copy.i64 v0
    t4 = shift_unsigned.i64 t3 12
    t5 = load.i32 B #7000 t4 0
    slow_path_if not_equal t5 1
    slow: skip_call_if equal [is_marking] 0
    slow: t6 = load.i64 J #16 opaque v0 0
    slow: t7 = negate.i64 t6
    slow: call_leaf t7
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
    v3 = load.i64 J #16 acquire v0 0
    t4 = negate.i64 v3
    v5 = copy.ref t4
    v6 = load.ref L #800 thread 0
    v7 = load.i64 J #24 v5 0)");
  EXPECT_GRAPH(lowered(compressed, loads), R"(
    v3 = load.i32 I #16 acquire v0 0
    v4 = shift_left.ref v3 3
    v5 = load.ref L #800 thread 0
    v6 = load.i64 J #24 v4 0)");
}

TEST_F(Lower, ShowsAReferenceToTheMarkerBeforeItsReferentIsLoaded) {
  EXPECT_GRAPH(lowered(plain, "v3 = load.ref L #16 referent v0 0\n v4 = load.ref L #16 peeked v1 0"), R"(
    slow_path_if not_equal [is_marking] 0
    slow: call_leaf v0
    rejoin
    v3 = load.ref L #16 v0 0
    slow_path_if not_equal [is_marking] 0
    slow: call_leaf v1
    rejoin
    v4 = load.ref L #16 v1 0)");
}

TEST_F(Lower, GivesAnExchangeTheBarrierOfAStore) {
  const auto barrier_of = [this](std::string_view access) {
    const std::string text = lowered(plain, access);
    return text.substr(0, text.find("rejoin"));
  };
  EXPECT_EQ(barrier_of("v3 = exchange.ref L sequential v0 v2 v1"), barrier_of("store L v0 v2 v1"));
}

TEST_F(Lower, EncodesBothOperandsOfACompareAndExchange) {
  const std::string text = lowered(scrambled, "v3 = compare_exchange.ref L #16 sequential v0 0 v1 v0");
  EXPECT_GRAPH(text.substr(text.find("rejoin")), R"(
    rejoin
    t16 = copy.i64 v1
    v17 = negate.i64 t16
    t18 = copy.i64 v0
    v19 = negate.i64 t18
    v20 = compare_exchange.i64 J #16 sequential v0 0 v17 v19
    t21 = negate.i64 v20
    v22 = copy.ref t21)");
}

TEST_F(Lower, AllocatesAnObjectFromTheBufferAndPublishesIt) {
  EXPECT_GRAPH(lowered(plain, "v3 = new_object.ref Point [v0]\n store L #16 v3 0 v1"), R"(
    v3 = load.i64 J #top thread 0
    t4 = add.i64 v3 24
    slow_path_if below [end] t4
    store J #top thread 0 t4
    store I v3 0 100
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
    store I v3 0 300
    store I #8 v3 0 v2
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
  EXPECT_EQ(barriers_in("v3 = new_array.ref Points 10 []\n store L #16 v3 0 v1"), 0);
  EXPECT_EQ(barriers_in("v3 = new_array.ref Points 100000 []\n store L #16 v3 0 v1"), 1);
  EXPECT_EQ(barriers_in("v3 = new_array.ref Points v2 []\n store L #16 v3 0 v1"), 1);
  EXPECT_EQ(barriers_in("v3 = new_object.ref Huge []\n store L #16 v3 0 v1"), 1);
  EXPECT_EQ(barriers_in("v3 = new_object.ref Point []\n poll []\n store L #16 v3 0 v1"), 1);
  EXPECT_EQ(barriers_in("v3 = new_object.ref Point []\n v4 = new_object.ref Point []\n store L #16 v3 0 v4"),
            1);
  EXPECT_EQ(barriers_in("v3 = new_object.ref Point []\n store L #16 v0 0 v3"), 1);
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
