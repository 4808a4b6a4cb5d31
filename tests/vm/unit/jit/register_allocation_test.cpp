// Follows the allocator's moves through a graph, and checks that each node finds its operands.
#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "graph_text.hpp"
#include "jit/allocate/allocation.hpp"
#include "jit/lower/lower.hpp"

namespace fermata::vm::jit {
namespace {

constexpr int general_count = std::popcount(general_registers);

// Which value each register and word of the frame holds.
class Machine {
 public:
  explicit Machine(const Allocation& allocation) : allocation_(allocation), words_(allocation.frame_words) {}

  // `diverted` is the number of the slow_path_if whose condition holds, if there is one of that number.
  void run(const Block* block, int diverted) {
    bool is_slow = false;
    for (const Step& step : allocation_.blocks[block->index].steps) {
      for (const Move& each : step.moves) content_of(each.to) = content_of(each.from);
      if (step.node->op == Op::rejoin) {
        if (!step.inputs.empty()) check(step.inputs[is_slow ? 1 : 0]);
        is_slow = false;
      } else if (step.node->is_slow == is_slow) {
        run(step);
        if (step.node->op == Op::slow_path_if) is_slow = diverted-- == 0;
      } else {
        continue;
      }
      if (step.result != no_register) registers_[step.result] = step.node;
    }
  }

 private:
  const Node*& content_of(Place place) {
    if (place.value->is(trait::floating) && (!place.is_register() || place.reg == thread_register))
      return floating_ = place.value;
    return place.is_register() ? registers_[place.reg] : words_[allocation_.word_of[place.value->id]];
  }

  void check(Place place) { EXPECT_EQ(content_of(place), place.value); }

  void run(const Step& step) {
    for (const Place input : step.inputs) check(input);
    if (step.node->is(trait::calls)) registers_.fill(nullptr);
    if (!step.node->is(trait::safepoint)) return;
    // The collector reads what the map lists, and every other copy of a reference dangles afterwards.
    Machine survivors(allocation_);
    for (const Place place : step.live) {
      check(place);
      survivors.content_of(place) = place.value;
    }
    registers_ = survivors.registers_;
    for (size_t word = 0; word < words_.size(); ++word) {
      if (words_[word] != nullptr && words_[word]->kind == Kind::reference)
        words_[word] = survivors.words_[word];
    }
  }

  const Allocation& allocation_;
  std::array<const Node*, register_count> registers_{};
  std::vector<const Node*> words_;
  const Node* floating_ = nullptr;
};

constexpr ReferenceEncoding encodings[] = {{false, false}, {false, true}, {true, false}, {true, true}};

class AllocateRegisters : public GraphTest {
 protected:
  // v0 is an int, and v1 up to `live` - 1 are references. All are used again after the body.
  Allocation allocate(int live, std::string_view body, ReferenceEncoding encoding = {}) {
    std::string text = "v0 = load.i32 I thread 0\n";
    for (int value = 1; value < live; ++value) text += fmt::format("v{} = load.ref L root thread 0\n", value);
    text += fmt::format("{}\n", body);
    for (int value = live; value-- > 0;) text += fmt::format("keep_alive v{}\n", value);
    read(text + "return");
    lower(*graph_, {.page_table = 7000, .encoding = encoding}, nullptr);
    verify_graph(*graph_, "lowering");
    return allocate_registers(*graph_);
  }

  static size_t moves_in(const Allocation::Code& code) {
    size_t count = code.exit_moves.size();
    for (const Step& step : code.steps) count += step.moves.size();
    return count;
  }
};

TEST_F(AllocateRegisters, KeepsEveryValueFindableOnEveryPathUnderAnyPressure) {
  constexpr std::string_view body = R"(
    v90 = new_array.ref Points v0 [v1]
    store L #16 *8 v1 v0 v90
    v91 = load.ref L #16 referent v2 0
    v92 = call.ref v91 [v2]
    v93 = compare_exchange.ref L sequential v2 v0 v92 v90
    v94 = new_object.ref Point [v93]
    store L #16 v94 0 v93)";
  constexpr int slow_path_ifs = 7;
  for (const ReferenceEncoding encoding : encodings) {
    for (int live = 3; live <= 2 * general_count; ++live) {
      const Allocation allocation = allocate(live, body, encoding);
      for (int diverted = 0; diverted <= slow_path_ifs; ++diverted) {
        SCOPED_TRACE(fmt::format("{} live, slow path {}", live, diverted));
        Machine(allocation).run(graph_->blocks[0], diverted);
      }
    }
  }
}

TEST_F(AllocateRegisters, NeedsNoRegisterForABarrier) {
  for (const ReferenceEncoding encoding : encodings)
    EXPECT_EQ(moves_in(allocate(general_count, "store L #16 *8 v1 v0 v2", encoding).blocks[0]), 0);
}

TEST_F(AllocateRegisters, NeedsOnlyTheRegisterOfTheResultForAnAllocation) {
  constexpr std::string_view body = "v90 = new_array.ref Points v0 [v1]\n keep_alive v90";
  const Allocation roomy = allocate(general_count - 1, body);
  EXPECT_EQ(moves_in(roomy.blocks[0]), 0);
  const auto rejoin = std::ranges::find(roomy.blocks[0].steps, node_named("v90"), &Step::node);
  EXPECT_EQ(rejoin->result, rejoin->inputs[0].reg);
  EXPECT_EQ(moves_in(allocate(general_count, body).blocks[0]), 1);
}

TEST_F(AllocateRegisters, SpillsInFrontOfALoopThatCalls) {
  read(R"(
    v0 = parameter.ref
    jump B1
    B1
    call [v0]
    jump B1)");
  const Allocation allocation = allocate_registers(*graph_);
  EXPECT_EQ(moves_in(allocation.blocks[0]), 1);
  EXPECT_EQ(moves_in(allocation.blocks[1]), 0);
}

TEST_F(AllocateRegisters, BreaksACycleOfMovesWithTheScratchRegister) {
  read("v0 = parameter.i32\n v1 = parameter.i32 #1\n return");
  const Node *one = node_named("v0"), *other = node_named("v1");
  std::array<const Node*, register_count> registers{nullptr, one, other};
  const std::vector<Move> moves = sequence_parallel_moves({{{one, 2}, {one, 1}}, {{other, 1}, {other, 2}}});
  for (const Move& each : moves) registers[each.to.reg] = registers[each.from.reg];
  EXPECT_EQ(moves.size(), 3);
  EXPECT_EQ(registers[1], other);
  EXPECT_EQ(registers[2], one);
}

}  // namespace
}  // namespace fermata::vm::jit
