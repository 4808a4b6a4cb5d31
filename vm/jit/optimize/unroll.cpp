// Turns   while (i < n) body   into
//
//   while (i < n - 3) { body; body; body; body }  while (i < n) body
//
// A copy of the body that would leave the loop goes to the old loop instead, which does that round again. So
// the code after the loop sees only the old loop's values, and needs no new phis. The old loop also does the
// rounds outside the SafeRange.
#include "jit/optimize/unroll.hpp"

#include <algorithm>
#include <ranges>
#include <unordered_map>

#include "jit/ir/simplify.hpp"
#include "jit/optimize/node_copier.hpp"
#include "jit/optimize/passes.hpp"
#include "jit/optimize/safe_range.hpp"

namespace fermata::vm::jit {
namespace {

bool has_no_code(const Node* node) {
  return node->op == Op::anchor || node->op == Op::refine || node->op == Op::box || node->op == Op::jump ||
         node->op == Op::keep_alive || node->order == MemoryOrder::publication;
}

bool can_repeat(const Node* node) {
  return has_no_code(node) || node->is(trait::pure) || node->op == Op::guard || node->op == Op::branch ||
         (node->op == Op::load && node->order == MemoryOrder::plain);
}

// Whether a round that leaves the loop early has had no effect.
bool can_repeat_last_round(const Loop& loop) {
  bool has_had_effect = false;
  for (const Block* block : loop.blocks | std::views::drop(1)) {
    has_had_effect |= !std::ranges::all_of(block->nodes, can_repeat);
    const auto stays = [&](const Block* next) { return loop.contains(next); };
    if (has_had_effect && !std::ranges::all_of(block->successors, stays)) return false;
  }
  return true;
}

class Unroller {
 public:
  Unroller(Graph& graph, const Counting& counting, size_t rounds)
      : graph_(graph),
        counting_(counting),
        loop_(counting.loop),
        header_(loop_.header),
        rounds_(rounds),
        entry_frequency_(loop_.preheader()->frequency),
        safe_(graph, loop_, counting.counter) {}

  void run() {
    Block* const preheader = loop_.preheader();
    for (const Block* block : loop_.blocks) {
      for (Node* node : block->nodes) safe_.include(node);
    }
    Node* const bound = compute_bound();
    Block* const top = graph_.new_block(share_of(header_));
    top->has_thinned_polls = true;
    preheader->successors.clear();
    Graph::connect(preheader, top);
    rest_ = graph_.new_block(entry_frequency_);
    for (const Node* phi : header_->phis) {
      copy_phi(*phi, top)->inputs = {phi->inputs[0]};
      copy_phi(*phi, rest_);
    }
    starts_.assign(top->phis.begin(), top->phis.end());

    Node* counter = starts_[std::ranges::find(header_->phis, counting_.counter) - header_->phis.begin()];
    Graph::append(top, graph_.new_node(Op::branch, Kind::none, {counter, bound}))->condition =
        counting_.step > 0 ? Condition::less : Condition::greater;
    Block* last = graph_.new_block(top->frequency);
    Graph::connect(top, last);
    Graph::connect(top, new_way_to_rest(entry_frequency_));
    for (round_ = 0; round_ < rounds_; ++round_) last = copy_round(last);
    graph_.end_with_jump(last, top);
    for (size_t index = 0; index < starts_.size(); ++index)
      top->phis[index]->inputs.push_back(starts_[index]);
    enter_old_loop_from_rest();
  }

 private:
  float share_of(const Block* block) const { return block->frequency / static_cast<float>(rounds_); }

  // The counter must be strictly before this for all the rounds to run. It is computed as a long, and where
  // no int is before it, the furthest int serves as well.
  Node* compute_bound() {
    const auto convert = [&](Kind kind, Node* value) {
      return insert_simplified(graph_, loop_.preheader(), graph_.new_node(Op::convert, kind, {value}));
    };
    const auto emit = [&](Op op, Node* left, Node* right) {
      return insert_simplified(graph_, loop_.preheader(), graph_.new_node(op, Kind::i64, {left, right}));
    };
    const bool rises = counting_.step > 0;
    const int64_t onward = rises ? 1 : -1;
    const bool is_strict =
        counting_.condition == Condition::less || counting_.condition == Condition::greater;
    Node* last =
        emit(Op::add, convert(Kind::i64, counting_.limit), graph_.long_constant(is_strict ? -onward : 0));
    Node* const near_end = rises ? safe_.least() : safe_.most();
    Node* const far_end = rises ? safe_.most() : safe_.least();
    if (!far_end->is_constant(rises ? INT32_MAX : INT32_MIN))
      last = emit(rises ? Op::minimum : Op::maximum, last, far_end);
    Node* bound = emit(Op::add, last,
                       graph_.long_constant(onward - counting_.step * static_cast<int64_t>(rounds_ - 1)));

    // If the range is closed, or the counter begins short of it, the bound goes out of the counter's reach.
    constexpr int sign_position = 63, beyond_any = 40;
    Node* is_barred = emit(Op::bit_xor, convert(Kind::i64, safe_.is_open()), graph_.long_constant(1));
    if (!near_end->is_constant(rises ? INT32_MIN : INT32_MAX)) {
      Node* first = convert(Kind::i64, counting_.counter->inputs[0]);
      Node* lead = rises ? emit(Op::subtract, first, near_end) : emit(Op::subtract, near_end, first);
      is_barred =
          emit(Op::bit_or, is_barred, emit(Op::shift_unsigned, lead, graph_.int_constant(sign_position)));
    }
    bound = emit(rises ? Op::subtract : Op::add, bound,
                 emit(Op::shift_left, is_barred, graph_.int_constant(beyond_any)));
    return convert(Kind::i32, emit(rises ? Op::maximum : Op::minimum, bound,
                                   graph_.long_constant(rises ? INT32_MIN : INT32_MAX)));
  }

  Node* copy_phi(const Node& phi, Block* block) {
    Node* copy = graph_.new_phi(block, phi.kind);
    copy->know_as_much_as(phi);
    return copy;
  }

  // A block from which the old loop does the current round.
  Block* new_way_to_rest(float frequency) {
    Block* way = graph_.new_block(frequency);
    graph_.end_with_jump(way, rest_);
    for (size_t index = 0; index < starts_.size(); ++index)
      rest_->phis[index]->inputs.push_back(starts_[index]);
    return way;
  }

  void enter_old_loop_from_rest() {
    Graph::append(rest_, graph_.new_node(Op::jump, Kind::none));
    rest_->successors.push_back(header_);
    header_->predecessors[0] = rest_;
    const bool merges = rest_->predecessors.size() > 1;
    for (size_t index = 0; Node * phi : rest_->phis)
      header_->phis[index++]->inputs[0] = merges ? phi : phi->inputs[0];
    if (!merges) rest_->phis.clear();
    // On average half as many rounds are left as are done at a time.
    const float scale = entry_frequency_ * static_cast<float>(rounds_) / 2 / header_->frequency;
    for (Block* block : loop_.blocks) block->frequency *= scale;
  }

  // Of an int with that slope.
  int64_t distance_from_first_round(int64_t slope) const {
    return slope * counting_.step * static_cast<int64_t>(round_);
  }

  // The first copy of such an access has used an index that was in range, and later ones lie at a fixed
  // distance from there. That spares each its addition.
  void address_from_first_round(const Node& original, Node& copy) {
    Node* const index = original.inputs[1];
    const bool is_element = original.alias >= alias::first_element && original.alias < alias::outside_heap;
    const bool needs_no_check = index == origin_of(index) || safe_.includes(index);
    const std::optional<int64_t> slope = is_element && needs_no_check ? safe_.slope_of(index) : std::nullopt;
    if (!slope) return;
    copy.inputs[1] = first_values_.try_emplace(&original, copy.inputs[1]).first->second;
    copy.value += distance_from_first_round(*slope) * (1 << original.scale);
  }

  // The same for an offset that is a long. number_values then moves the distance into the address.
  void compute_from_first_round(const Node& original, Node& copy) {
    const std::optional<int64_t> slope = slope_of_long(original);
    if (!slope) return;
    const auto [first, is_first] = first_values_.try_emplace(&original, &copy);
    if (is_first) return;
    copy.op = Op::add;
    copy.inputs = {first->second, graph_.long_constant(distance_from_first_round(*slope))};
  }

  // For an int that does not wrap around, made a long, and then perhaps scaled and moved by a fixed amount.
  std::optional<int64_t> slope_of_long(const Node& node) {
    if (node.kind != Kind::i64 || !loop_.contains(&node)) return {};
    if (safe_.includes(&node)) return safe_.slope_of(node.inputs[0]);
    if (node.op == Op::add) {
      const size_t fixed = loop_.contains(node.inputs[0]) ? 1 : 0;
      return !loop_.contains(node.inputs[fixed]) ? slope_of_long(*node.inputs[1 - fixed]) : std::nullopt;
    }
    constexpr int64_t longest_shift = 3;
    const bool is_scaled = node.op == Op::shift_left && node.inputs[1]->is_constant() &&
                           static_cast<uint64_t>(node.inputs[1]->value) <= longest_shift &&
                           safe_.includes(node.inputs[0]);
    const std::optional<int64_t> slope = is_scaled ? slope_of_long(*node.inputs[0]) : std::nullopt;
    return slope ? std::optional(*slope * (1 << node.inputs[1]->value)) : std::nullopt;
  }

  // number_values then folds it.
  void settle(Node& branch, bool holds) {
    branch.inputs = {graph_.int_constant(0), graph_.int_constant(0)};
    branch.condition = holds ? Condition::equal : Condition::not_equal;
    branch.klass = nullptr;
    branch.value = 0;
  }

  void copy_node(Node* original, Block* block) {
    if (original->op == Op::guard && safe_.includes(original)) {
      // The check holds only in this loop, so its users must not move in front of it.
      Node* anchor = Graph::append(block, graph_.new_node(Op::anchor, Kind::none));
      Node* refined = graph_.new_node(Op::refine, original->kind, {copier_.of(original->inputs[0]), anchor});
      refined->know_as_much_as(*original);
      copier_.substitute(original, Graph::append(block, refined));
      return;
    }
    Node* copy = Graph::append(block, copier_.copy_node(*original));
    if (original->op == Op::branch && safe_.includes(original))
      return settle(*copy, usually_holds(*original));
    if (!runs_every_round(original->block, loop_)) return;
    if (is_access(original->op)) address_from_first_round(*original, *copy);
    compute_from_first_round(*original, *copy);
  }

  // Fills `first`, and gives the block in which the round ends. That is left without its last node.
  Block* copy_round(Block* first) {
    copier_.forget();
    for (size_t index = 0; index < starts_.size(); ++index)
      copier_.substitute(header_->phis[index], starts_[index]);
    std::vector<Block*> copies{first};
    for (const Block* block : loop_.blocks | std::views::drop(1))
      copies.push_back(graph_.new_block(share_of(block)));
    const auto block_for = [&](const Block* block) { return copies[block->index - header_->index]; };
    for (const Block* block : loop_.blocks) {
      Block* const copy = block_for(block);
      if (block != header_) {
        for (const Block* predecessor : block->predecessors)
          copy->predecessors.push_back(block_for(predecessor));
        for (Node* phi : block->phis) {
          Node* merged = copier_.substitute(phi, copy_phi(*phi, copy));
          for (Node* input : phi->inputs) merged->inputs.push_back(copier_.of(input));
        }
      }
      for (Node* node : block->nodes) {
        if (node != header_->end() && node != loop_.latch()->end()) copy_node(node, copy);
      }
      if (block == header_) Graph::append(copy, graph_.new_node(Op::jump, Kind::none));
      copy->cases = block->cases;
      for (const Block* next : block->successors) {
        if (loop_.contains(next)) {
          if (next != header_) copy->successors.push_back(block_for(next));
        } else if (block != header_) {
          Graph::connect(copy, new_way_to_rest(share_of(next)));
        }
      }
    }
    for (size_t index = 0; index < starts_.size(); ++index)
      starts_[index] = copier_.of(header_->phis[index]->inputs[1]);
    return block_for(loop_.latch());
  }

  Graph& graph_;
  const Counting& counting_;
  const Loop& loop_;
  Block* const header_;
  const size_t rounds_;
  const float entry_frequency_;
  SafeRange safe_;
  Block* rest_ = nullptr;                                // Leads to the old loop.
  std::unordered_map<const Node*, Node*> first_values_;  // The first round's index or long, by original node.

  // Of the round that is being copied.
  size_t round_ = 0;
  std::vector<Node*> starts_;  // What it has for each phi of the header.
  NodeCopier copier_{graph_};
};

}  // namespace

// Only the test and the counting are saved, which matters little beside a long round or a slow node.
size_t choose_unrolling(const Loop& loop, float rounds_per_entry) {
  constexpr size_t most_rounds = 8, most_nodes = 72;
  constexpr float least_repeats = 4;  // Of the unrolled loop, to pay for setting it up.
  size_t nodes = 0;
  for (const Block* block : loop.blocks) {
    for (const Node* node : block->nodes) {
      if (node->is(trait::safepoint | trait::clobbers_memory) || node->synchronizes()) return 1;
      nodes += has_no_code(node) ? 0 : 1;
    }
  }
  size_t rounds = can_repeat_last_round(loop) ? most_rounds : 1;
  while (rounds > 1 &&
         (rounds * nodes > most_nodes || static_cast<float>(rounds) * least_repeats > rounds_per_entry))
    rounds /= 2;
  return rounds;
}

void unroll(Graph& graph, const Counting& counting, size_t rounds) {
  FERMATA_VM_ASSERT(rounds > 1 && counting.step != 0 && std::abs(counting.step) <= longest_unrolled_step);
  Unroller(graph, counting, rounds).run();
}

}  // namespace fermata::vm::jit
