// One scan over the blocks, which follows what each register holds.
//
// A value is stored to the frame only when it loses its register, and at most once on any path, since it
// never changes. The one that loses is the one whose next use is furthest off. A loop's header decides
// beforehand what stays in registers throughout, so that the stores fall in front of the loop.
#include <algorithm>
#include <bit>
#include <queue>
#include <ranges>

#include "jit/allocate/allocation.hpp"
#include "jit/allocate/liveness.hpp"
#include "jit/optimize/passes.hpp"

namespace fermata::vm::jit {
namespace {

// The back end takes any other input from the frame, or as a constant.
bool needs_register(const Node& node, size_t input) {
  const Node* value = node.inputs[input];
  switch (node.op) {
    case Op::address:
    case Op::load:
    case Op::store:
    case Op::exchange:
    case Op::fetch_add:
    case Op::compare_exchange:
      if (input == 0) return true;                     // The base.
      if (input == 1) return !is_displacement(value);  // The index.
      return node.op == Op::store &&
             !is_immediate(value);  // An atomic moves its values to scratch registers.
    case Op::test:
    case Op::guard:
    case Op::branch:
    case Op::skip_call_if:
    case Op::slow_path_if: return is_type_test(node.condition);
    case Op::minimum:
    case Op::maximum: return is_float(node.kind);
    case Op::multiply_add:
    case Op::match_bytes:
    case Op::class_of:
    case Op::lock:
    case Op::unlock:
    case Op::table_switch: return true;
    default: return false;
  }
}

constexpr Register highest_of(uint32_t registers) { return std::bit_width(registers) - 1; }

// Where the live values are, at one point of the code. A value may be in a register and spilled too.
struct State {
  std::array<const Node*, register_count> registers{};
  BitSet spilled;  // Those whose words of the frame are up to date.

  // no_register if it is in none.
  Register find(const Node* value) const { return std::ranges::find(registers, value) - registers.begin(); }
  Place place_of(const Node* value) const {
    if (value->is(trait::floating)) return {value, value->op == Op::thread ? thread_register : no_register};
    return {value, value->is_temporary() ? first_scratch : find(value)};
  }
  uint32_t free_registers(Kind kind) const {
    uint32_t free = registers_for(kind);
    for (uint32_t left = free; left != 0; left &= left - 1) {
      if (registers[std::countr_zero(left)] != nullptr) free ^= left & -left;
    }
    return free;
  }
};

class LinearScan {
 public:
  explicit LinearScan(Graph& graph)
      : graph_(graph),
        liveness_(graph),
        count_(liveness_.values.size()),
        entries_(graph.blocks.size()),
        exits_(graph.blocks.size()),
        ever_spilled_(count_),
        hints_(count_),
        last_use_(count_) {
    result_.blocks.resize(graph.blocks.size());
  }

  Allocation run() {
    find_hints();
    for (const Block* block : graph_.blocks) {
      block_ = block;
      enter_block();
      scan_block();
      exits_[block->index] = state_;
    }
    for (const Block* block : graph_.blocks) {
      if (block->predecessors.size() < 2) continue;
      for (const Block* predecessor : block->predecessors) resolve_edge(predecessor, block);
    }
    assign_words();
    return std::move(result_);
  }

 private:
  // The register that would save a move: that of a phi which the value flows into, or a fixed one.
  struct Hint {
    const Node* phi = nullptr;
    Register fixed = no_register;
  };

  const Node* value_with(size_t id) const { return liveness_.values[id].node; }

  // Backwards, so that a value's earliest call has the last word. Among phis, that of a back edge wins, since
  // its move would run in every round.
  void find_hints() {
    std::vector<const Node*> rejoins;
    for (const Block* block : std::views::reverse(graph_.blocks)) {
      for (const Node* node : std::views::reverse(block->nodes)) {
        if (node->op == Op::rejoin && is_value(node)) rejoins.push_back(node);
        for (size_t slot = 0; node->is(trait::calls) && node->op != Op::call_routine &&
                              slot < std::min(node->inputs.size(), argument_registers.size());
             ++slot) {
          if (is_value(node->inputs[slot])) hints_[node->inputs[slot]->id].fixed = argument_registers[slot];
        }
      }
      for (const Node* phi : block->phis) {
        for (const Node* input : phi->inputs | std::views::filter(is_value)) {
          if (hints_[input->id].phi == nullptr || (block->is_loop_header() && input == phi->inputs[1]))
            hints_[input->id].phi = phi;
        }
      }
    }
    // A rejoin takes over the register of its fast value, so that is where the choice is made.
    for (const Node* rejoin : rejoins) {
      if (is_value(rejoin->inputs[0])) hints_[rejoin->inputs[0]->id] = hints_[rejoin->id];
    }
  }

  // Among `free`, which is not empty.
  Register choose(const Node* value, uint32_t free, Register otherwise) const {
    const auto is_free = [&](Register reg) { return reg != no_register && (free >> reg & 1) != 0; };
    if (value->is_constant()) return highest_of(free);
    // The register of a phi that has been placed already, which the value reaches through a few others.
    constexpr int longest_chain = 4;
    const Node* phi = hints_[value->id].phi;
    for (int links = 0; phi != nullptr && links < longest_chain; ++links, phi = hints_[phi->id].phi) {
      if (const Register reg = entries_[phi->block->index].find(phi); is_free(reg)) return reg;
    }
    // Or where an earlier path leaves its input to the same phi.
    for (size_t path = 0; (phi = hints_[value->id].phi) != nullptr && path < phi->inputs.size(); ++path) {
      if (const Register reg = exits_[phi->block->predecessors[path]->index].place_of(phi->inputs[path]).reg;
          is_free(reg))
        return reg;
    }
    if (is_free(hints_[value->id].fixed)) return hints_[value->id].fixed;
    // The argument registers have the low numbers, and are left for values that are hinted at them.
    return is_free(otherwise) ? otherwise : highest_of(free);
  }

  void mark_spilled(const Node* value) {
    state_.spilled.add(value->id);
    ever_spilled_.add(value->id);
  }

  void evict(Register reg) {
    const Node* value = std::exchange(state_.registers[reg], nullptr);
    if (state_.spilled.contains(value->id)) return;
    moves_.push_back({{value}, {value, reg}});
    mark_spilled(value);
  }

  // Returns an empty register that is not pinned, evicting a value if it must. `otherwise` is preferred if no
  // hint can be met.
  Register take_register(const Node* value, Register otherwise = no_register) {
    if (const uint32_t free = state_.free_registers(value->kind) & ~pinned_; free != 0)
      return choose(value, free, otherwise);
    Register victim = no_register;
    uint64_t furthest = 0;
    for (uint32_t left = registers_for(value->kind) & ~pinned_; left != 0; left &= left - 1) {
      const uint64_t distance =
          liveness_.distance_to_use(state_.registers[std::countr_zero(left)], position_, block_->loop);
      if (distance < furthest) continue;
      furthest = distance;
      victim = std::countr_zero(left);
    }
    evict(victim);
    return victim;
  }

  void keep_only(const BitSet& live) {
    for (const Node*& value : state_.registers) {
      if (value != nullptr && !live.contains(value->id)) value = nullptr;
    }
    state_.spilled.keep_only(live);
  }

  // Decides where the live values are at the top of the block. At a merge, resolve_edge later makes each
  // predecessor agree with that.
  void enter_block() {
    const BitSet& live = liveness_.blocks[block_->index].live_in;
    if (block_->predecessors.empty()) {
      state_.spilled = BitSet(count_);
      return;
    }
    // The commonest path is the one worth sparing the moves. Without a profile, that is taken to be the one
    // with the most in registers, which has had no call.
    const auto forward =
        std::span(block_->predecessors).first(block_->is_loop_header() ? 1 : block_->predecessors.size());
    const Block* model = *std::ranges::min_element(forward, {}, [&](const Block* block) {
      return graph_.has_frequencies
                 ? -block->frequency
                 : static_cast<float>(std::ranges::count(exits_[block->index].registers, nullptr));
    });
    state_ = exits_[model->index];
    keep_only(live);
    if (block_->predecessors.size() == 1) return;
    // A word of the frame is up to date only if it is so on every path.
    // A rare path is made to store what the model has stored, so that the model need not store it again.
    constexpr float rare = 0.2F;
    for (const Block* predecessor : forward) {
      if (!graph_.has_frequencies || predecessor->frequency > rare * model->frequency)
        state_.spilled.keep_only(exits_[predecessor->index].spilled);
    }
    std::vector<const Node*> wanted(block_->phis.begin(), block_->phis.end());
    if (block_->is_loop_header()) prepare_loop(*block_->loop, wanted);
    place_values(wanted, model);
    live.for_each([&](size_t id) {
      if (!state_.spilled.contains(id) && state_.find(value_with(id)) == no_register)
        mark_spilled(value_with(id));
    });
    entries_[block_->index] = state_;
  }

  // Empties the registers that the loop needs, and adds to `wanted` what it should find in registers.
  void prepare_loop(const Loop& loop, std::vector<const Node*>& wanted) {
    bool calls = false, always_calls = false;
    for (const Block* block : loop.blocks) {
      const auto has = [&](uint8_t trait) {
        return std::ranges::any_of(block->nodes, [&](const Node* node) { return node->is(trait); });
      };
      if (!has(trait::calls | trait::calls_leaf)) continue;
      calls = true;
      const bool is_common = runs_every_round(block, loop) ||
                             (graph_.has_frequencies && 2 * block->frequency > loop.header->frequency);
      always_calls |= is_common && has(trait::calls);
    }
    std::vector<std::pair<uint64_t, const Node*>> invariants;
    // For general and floating-point registers: how many the loop leaves over. While that is negative, the
    // values that it uses least give up theirs. A call would evict them in every round, so they are stored
    // once, before the loop.
    std::array<int, 2> room = liveness_.pressure_in(loop);
    room = {std::popcount(registers_for(Kind::i64)) - room[0], std::popcount(float_registers) - room[1]};
    liveness_.blocks[loop.header->index].live_in.for_each([&](size_t id) {
      invariants.emplace_back(liveness_.weight_in(loop, value_with(id)), value_with(id));
    });
    std::ranges::sort(invariants, {},
                      [](const auto& entry) { return std::pair(entry.first, entry.second->id); });
    std::ranges::sort(wanted, std::greater(),
                      [&](const Node* phi) { return std::pair(liveness_.weight_in(loop, phi), phi->id); });
    for (const auto& [weight, value] : invariants) {
      const Register reg = state_.find(value);
      const bool stays =
          room[is_float(value->kind) ? 1 : 0]++ >= 0 && !always_calls && (weight != 0 || !calls);
      if (calls || !stays) mark_spilled(value);
      if (!stays && reg != no_register) state_.registers[reg] = nullptr;
      if (stays && reg == no_register && weight != 0) wanted.push_back(value);
    }
  }

  // Phis get the register of their input if it is free, and then each takes what is left.
  void place_values(std::vector<const Node*>& wanted, const Block* model) {
    std::erase_if(wanted, [&](const Node* value) {
      const Register reg =
          value->block == block_ ? exits_[model->index].place_of(input_from(value, model)).reg : no_register;
      if (reg == no_register || state_.registers[reg] != nullptr) return false;
      state_.registers[choose(value, state_.free_registers(value->kind), reg)] = value;
      return true;
    });
    for (const Node* value : wanted) {
      if (const uint32_t free = state_.free_registers(value->kind); free != 0) {
        state_.registers[choose(value, free, no_register)] = value;
      } else {
        mark_spilled(value);
      }
    }
  }

  void scan_block() {
    const Liveness::Extent& extent = liveness_.blocks[block_->index];
    position_ = extent.first;
    for (const Node* node : block_->nodes) {
      if (is_value(node)) last_use_[node->id] = position_;
      for_each_use(node, [&](const Node* value) {
        if (is_value(value)) last_use_[value->id] = position_;
      });
      ++position_;
    }
    position_ = extent.first;
    std::vector<Step>& steps = result_.blocks[block_->index].steps;
    steps.reserve(block_->nodes.size());
    for (const Node* node : block_->nodes) {
      steps.push_back(scan_node(node));
      ++position_;
    }
  }

  bool dies(const Node* value) const {
    return is_value(value) && last_use_[value->id] <= position_ &&
           !liveness_.blocks[block_->index].live_out.contains(value->id);
  }

  void release_if_dead(const Node* value) {
    if (!dies(value)) return;
    if (const Register reg = state_.find(value); reg != no_register) state_.registers[reg] = nullptr;
    state_.spilled.remove(value->id);
  }

  void pin(Register reg) { pinned_ |= reg != no_register ? uint32_t{1} << reg : 0; }

  // Loads the inputs that need a register, and those that will be used again if a register is free.
  void fetch_inputs(const Node* node) {
    for (const Node* input : node->inputs) pin(state_.place_of(input).reg);
    for (size_t index = 0; const Node* input : node->inputs) {
      Place place = state_.place_of(input);
      const bool is_worth_loading = is_value(input) && !dies(input) &&
                                    !node->is(trait::calls | trait::calls_leaf) &&
                                    (state_.free_registers(input->kind) & ~pinned_) != 0;
      if (!place.is_register() && (needs_register(*node, index) || is_worth_loading)) {
        place.reg = take_register(input);
        moves_.push_back({place, {input}});
        if (is_value(input)) state_.registers[place.reg] = input;
        pin(place.reg);
      }
      places_.push_back(place);
      ++index;
    }
    // Such arguments are copied before anything is written.
    if (node->op == Op::runtime_call) pinned_ = 0;
  }

  // For Step::live.
  std::span<const Place> snapshot(const Node* node) {
    places_.clear();
    for (Register reg = 0; reg < register_count; ++reg) {
      if (state_.registers[reg] != nullptr) places_.push_back({state_.registers[reg], reg});
    }
    if (may_collect(*node)) {
      state_.spilled.for_each([&](size_t id) {
        if (value_with(id)->kind == Kind::reference) places_.push_back({value_with(id)});
      });
    }
    return graph_.keep(places_);
  }

  // Arguments that die here are released first, so that they are neither stored nor kept alive.
  void clear_registers_for_call(const Node* call) {
    for (const Node* input : call->inputs) {
      bool is_in_state = false;
      if (dies(input)) for_each_value(call->state, [&](const Node* value) { is_in_state |= value == input; });
      if (!is_in_state) release_if_dead(input);
    }
    const uint32_t preserved = call->is(trait::calls_leaf) ? callee_saved_registers : 0;
    for (Register reg = 0; reg < register_count; ++reg) {
      if (state_.registers[reg] != nullptr && (preserved >> reg & 1) == 0) evict(reg);
    }
    pinned_ = 0;
  }

  Register result_register(const Node* node, std::span<const Place> inputs) {
    if (node->op == Op::parameter && !is_float(node->kind) &&
        static_cast<size_t>(node->value) < argument_registers.size()) {
      return argument_registers[node->value];
    }
    if (node->op == Op::rejoin && inputs[0].is_register() && dies(inputs[0].value)) return inputs[0].reg;
    // Such a node may still need its inputs after it has written its result.
    if (node->state != nullptr || !(node->is(trait::pure) || node->op == Op::load))
      return take_register(node);
    // An input that is evicted to make room is still in its register when the node reads it.
    pinned_ = 0;
    for (const Node* input : node->inputs) release_if_dead(input);
    // x86 overwrites an operand, so taking over the register of one that dies saves a move.
    const bool prefers_right = inputs.size() == 2 && node->is(trait::commutative) && !dies(inputs[0].value);
    return take_register(node, inputs.empty() ? no_register : inputs[prefers_right ? 1 : 0].reg);
  }

  Step scan_node(const Node* node) {
    moves_.clear();
    places_.clear();
    pinned_ = 0;
    fetch_inputs(node);
    Step step{node, {}, graph_.keep(places_), {}, no_register};
    if (node->is(trait::calls | trait::calls_leaf)) clear_registers_for_call(node);
    if (is_value(node)) step.result = result_register(node, step.inputs);
    if (node->is_temporary()) step.result = first_scratch;
    if (node->state != nullptr) step.live = snapshot(node);
    step.moves = graph_.keep(moves_);
    for_each_use(node, [&](const Node* value) { release_if_dead(value); });
    if (is_value(node) && !dies(node)) state_.registers[step.result] = node;
    return step;
  }

  // Adds the moves that take values from where a predecessor leaves them to where a merge expects them.
  void resolve_edge(const Block* from, const Block* to) {
    const State &exit = exits_[from->index], &entry = entries_[to->index];
    const auto is_phi = [&](const Node* value) { return value->op == Op::phi && value->block == to; };
    const auto source_of = [&](const Node* value) {
      return exit.place_of(is_phi(value) ? input_from(value, from) : value);
    };
    std::vector<Move> moves;
    for (Register reg = 0; reg < register_count; ++reg) {
      if (const Node* value = entry.registers[reg]) moves.push_back({{value, reg}, source_of(value)});
    }
    entry.spilled.for_each([&](size_t id) {
      if (is_phi(value_with(id)) || !exit.spilled.contains(id))
        moves.push_back({{value_with(id)}, source_of(value_with(id))});
    });
    result_.blocks[from->index].exit_moves = sequence_parallel_moves(std::move(moves));
  }

  // Values whose extents are apart share a word. The first word is spare: a frame that is marked for
  // deoptimization keeps its return address there.
  void assign_words() {
    std::vector<const Liveness::Value*> values;
    ever_spilled_.for_each([&](size_t id) { values.push_back(&liveness_.values[id]); });
    std::ranges::sort(values, {},
                      [](const Liveness::Value* value) { return std::pair(value->first, value->node->id); });
    using Tenant =
        std::pair<uint32_t, uint32_t>;  // The last position of a value, and the word that it holds.
    std::priority_queue<Tenant, std::vector<Tenant>, std::greater<>> tenants;
    result_.word_of.resize(count_);
    for (const Liveness::Value* value : values) {
      const bool reuses = !tenants.empty() && tenants.top().first < value->first;
      const uint32_t word = reuses ? tenants.top().second : result_.frame_words++;
      if (reuses) tenants.pop();
      tenants.emplace(value->last, word);
      result_.word_of[value->node->id] = word;
    }
    constexpr uint32_t max_frame_words = 2'000;  // Well within the reserve of the C++ stack.
    if (result_.frame_words > max_frame_words) throw Bailout{"the frame is too large"};
    if (options.preserves_frame_pointer) ++result_.frame_words;
    result_.frame_words |= 1;  // With the return address, the stack stays aligned to 16 bytes.
  }

  Graph& graph_;
  const Liveness liveness_;
  const size_t count_;                  // Of values.
  std::vector<State> entries_, exits_;  // By block. Only a merge has the first.
  BitSet ever_spilled_;
  std::vector<Hint> hints_;
  std::vector<uint32_t> last_use_;  // In the current block.
  Allocation result_;

  const Block* block_ = nullptr;
  uint32_t position_ = 0;
  State state_;
  uint32_t pinned_ = 0;  // The registers of the current node's inputs.
  std::vector<Move> moves_;
  std::vector<Place> places_;
};

}  // namespace

Allocation allocate_registers(Graph& graph) { return LinearScan(graph).run(); }

}  // namespace fermata::vm::jit
