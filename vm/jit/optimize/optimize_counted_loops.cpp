// A loop is counted if its header tests an int against a fixed limit, and each round moves that int towards
// the limit by a fixed step.
//
// Strip mining turns   while (i < n) { body; poll }   into
//
//   for (;;) { end = min(n, i + strip); while (i < end) body; if (i >= n) break; poll }
//
// If the body can be vectorized, each strip begins with a vector_loop, which leaves it fewer rounds than
// lanes. If it cannot, each strip may begin with an unrolled loop.
#include <algorithm>
#include <unordered_map>

#include "jit/ir/simplify.hpp"
#include "jit/optimize/passes.hpp"
#include "jit/optimize/unroll.hpp"
#include "jit/optimize/vectorize.hpp"
#include "options/options.hpp"

namespace fermata::vm::jit {
namespace {

// In about a cycle each. A strip may take a microsecond or so.
constexpr int64_t strip_cost = 2'500;
constexpr int64_t most_rounds_per_strip = 1'000;

class CountedLoop {
 public:
  CountedLoop(Graph& graph, const Loop& loop)
      : graph_(graph), loop_(loop), header_(loop.header), block_(loop.preheader()) {}

  // Finds the counter, the limit, the step, and the condition under which the loop goes on.
  bool recognize() {
    Node* test = header_->end();
    if (test->op != Op::branch || test->inputs[0]->kind != Kind::i32 || test->condition >= Condition::below)
      return false;
    if (loop_.contains(header_->successors[0]) == loop_.contains(header_->successors[1])) return false;
    condition_ = loop_.contains(header_->successors[0]) ? test->condition : opposite(test->condition);
    counter_ = origin_of(test->inputs[0]);
    limit_ = test->inputs[1];
    if (loop_.contains(limit_)) {
      counter_ = origin_of(std::exchange(limit_, test->inputs[0]));
      condition_ = mirrored(condition_);
    }
    if (counter_->op != Op::phi || counter_->block != header_ || loop_.contains(limit_) ||
        condition_ < Condition::less)
      return false;
    step_ = addend_of(counter_->inputs[1]);
    if (step_ == nullptr ||
        (step_->is_constant() ? step_->value == 0 || (step_->value > 0) != rises() : !rises()))
      return false;
    return cannot_overflow() || header_->may_speculate;
  }

  void remove_range_checks() {
    for (const Block* block : loop_.blocks) {
      if (block == header_ || !runs_every_round(block, loop_)) continue;
      for (Node* node : block->nodes) {
        if (node->op == Op::guard && node->condition == Condition::below && node->kind == Kind::i32)
          remove_range_check(node);
      }
    }
  }

  // True if it has changed the control flow.
  bool thin_polls_and_speed_up() {
    limit_ = current(limit_);
    step_ = current(step_);
    addends_.clear();
    const std::optional<int64_t> cost = cost_of_round();
    if (!cost) return false;
    const int64_t rounds = options.strip_rounds != 0
                               ? options.strip_rounds
                               : std::clamp<int64_t>(strip_cost / *cost, 1, most_rounds_per_strip);
    const bool has_fixed_bounds = counter_->inputs[0]->is_constant() && limit_->is_constant();
    const bool needs_no_poll =
        !options.counted_loop_polls || shortest_array_ < rounds ||
        (has_fixed_bounds && std::abs(limit_->value - counter_->inputs[0]->value) < rounds);
    // The header runs once more at the end of each strip, which must have no effect.
    const bool can_repeat_header = std::ranges::all_of(
        header_->nodes, [](const Node* node) { return node->is(trait::pure | trait::ends_block); });
    if (!needs_no_poll && (rounds == 1 || !can_repeat_header)) return false;
    // A strip's end would take a multiplication, and a large step makes few rounds to pay for it.
    if (!needs_no_poll && !step_->is_constant() && options.strip_rounds == 0) return false;
    rule_out_overflow();
    std::erase_if(loop_.latch()->nodes, [](const Node* node) { return node->op == Op::poll; });
    header_->has_thinned_polls = true;
    const float rounds_per_entry = header_->frequency / loop_.preheader()->frequency;
    const std::optional<VectorPlan> plan = plan_vectors(rounds_per_entry);
    Node* independence = plan ? test_independence(graph_, *plan, block_) : nullptr;
    const size_t unrolling =
        !plan && can_repeat_header && may_unroll()
            ? choose_unrolling(loop_, std::min(rounds_per_entry, static_cast<float>(rounds)))
            : 1;
    Node* end = limit_;
    if (!needs_no_poll && options.emits_polls) {
      // No strip but the last should leave work to a slower loop.
      constexpr int64_t most_vectors_at_once = 8;
      const bool has_vectors = plan && options.strip_rounds == 0;
      const int64_t whole_rounds =
          has_vectors ? std::max(rounds / most_vectors_at_once, int64_t{1}) * most_vectors_at_once
                      : rounds - rounds % static_cast<int64_t>(unrolling);
      Node* strip = emit(Op::multiply, Kind::i64, {widened(step_), graph_.long_constant(whole_rounds)});
      if (has_vectors) {
        // A vector takes about as long as one round.
        Node* more = graph_.int_constant(
            static_cast<int32_t>(whole_rounds * static_cast<int64_t>(plan->program.lanes() - 1)));
        strip = sum(strip, emit(Op::bit_and, Kind::i32, {more, independence}));
      }
      end = mine_strips(strip);
    }
    if (plan) insert_vector_loop(graph_, *plan, counter_, end, independence);
    if (unrolling > 1) unroll(graph_, {loop_, counter_, end, condition_, step_->value}, unrolling);
    return plan || unrolling > 1 || end != limit_;
  }

 private:
  bool rises() const { return condition_ == Condition::less || condition_ == Condition::at_most; }
  bool is_strict() const { return condition_ == Condition::less || condition_ == Condition::greater; }

  // The fixed amount by which the value differs from the counter; null if there is none.
  Node* addend_of(Node* value) {
    value = origin_of(value);
    if (value == counter_) return graph_.int_constant(0);
    if ((value->op != Op::add && value->op != Op::subtract) || value->kind != Kind::i32 ||
        !loop_.contains(value))
      return nullptr;
    if (const auto known = addends_.find(value); known != addends_.end()) return known->second;
    const size_t fixed = value->op == Op::add && !loop_.contains(value->inputs[0]) ? 0 : 1;
    Node* inner = !loop_.contains(value->inputs[fixed]) ? addend_of(value->inputs[1 - fixed]) : nullptr;
    return addends_[value] =
               inner != nullptr ? emit(value->op, Kind::i32, {inner, value->inputs[fixed]}) : nullptr;
  }

  Node* emit(Op op, Kind kind, std::initializer_list<Node*> inputs) {
    return insert_simplified(graph_, block_, graph_.new_node(op, kind, inputs));
  }

  Node* widened(Node* value) { return emit(Op::convert, Kind::i64, {value}); }
  Node* sum(Node* wide, Node* narrow) { return emit(Op::add, Kind::i64, {wide, widened(narrow)}); }

  // The furthest value that the counter can have within the body, as a long.
  Node* last_value() {
    return sum(widened(limit_), graph_.int_constant(!is_strict() ? 0 : rises() ? -1 : 1));
  }

  // A check in front of the loop. If it fails, the interpreter runs the loop from its start.
  void require(Condition condition, Node* left, Node* right) {
    Node* guard = graph_.new_node(Op::guard, left->kind, {left, right});
    guard->condition = condition;
    if (decide(*guard) == true) return;
    if (entry_state_ == nullptr) entry_state_ = graph_.state_on_entry(loop_);
    guard->state = entry_state_;
    guard->site_kind = SiteKind::failed_speculation;
    Graph::insert_before_end(block_, guard);
  }

  bool cannot_overflow() const {
    if (!step_->is_constant()) return false;
    const int64_t furthest = (limit_->is_constant() ? limit_->value
                              : rises()             ? INT32_MAX
                                                    : INT32_MIN) +
                             (!is_strict() ? 0
                              : rises()    ? -1
                                           : 1) +
                             step_->value;
    return furthest == static_cast<int32_t>(furthest);
  }

  void rule_out_overflow() {
    if (std::exchange(has_ruled_out_overflow_, true) || cannot_overflow()) return;
    if (rises()) require(Condition::greater, step_, graph_.int_constant(0));
    require(rises() ? Condition::at_most : Condition::at_least, sum(last_value(), step_),
            graph_.long_constant(rises() ? INT32_MAX : INT32_MIN));
  }

  // If the first and the last index are in range, so are all between. The sums are longs, and cannot wrap.
  void remove_range_check(Node* guard) {
    Node *addend = addend_of(guard->inputs[0]), *length = guard->inputs[1], *first = counter_->inputs[0];
    if (addend == nullptr || loop_.contains(length)) return;
    const bool ends_in_range =
        addend->is_constant(0) && condition_ == Condition::less && origin_of(length) == origin_of(limit_);
    const bool is_certain = ends_in_range && first->is_constant() && first->value >= 0;
    if (!is_certain && !header_->may_speculate) return;
    rule_out_overflow();
    require(Condition::at_least, sum(rises() ? widened(first) : last_value(), addend),
            graph_.long_constant(0));
    if (!ends_in_range)
      require(Condition::less, sum(rises() ? last_value() : widened(first), addend), widened(length));
    guard->replacement = guard->inputs[0];
    if (length->is_constant() && length->value >= 0)
      shortest_array_ = std::min(shortest_array_, length->value);
  }

  // Empty if a round may take any time, or polls anyway.
  std::optional<int64_t> cost_of_round() {
    constexpr int64_t slow = 25;  // A division, a fence, or a likely miss in the first cache.
    int64_t cost = 0;
    for (const Block* block : loop_.blocks) {
      if (block->loop != &loop_) return {};
      for (const Node* node : block->nodes) {
        if (node->order == MemoryOrder::publication) continue;
        if (node->is(trait::calls | trait::calls_leaf) || node->op == Op::runtime_call ||
            node->op == Op::new_array)
          return {};
        // An access that does not walk through one array in order.
        const bool may_miss = (node->op == Op::load || node->op == Op::store) &&
                              (loop_.contains(origin_of(node->inputs[0])) ||
                               (loop_.contains(node->inputs[1]) && addend_of(node->inputs[1]) == nullptr));
        const bool is_slow = node->op == Op::divide || node->op == Op::remainder ||
                             node->op == Op::square_root || node->op == Op::new_object;
        cost += may_miss || is_slow || node->is(trait::clobbers_memory) ? slow : 1;
        if (node->synchronizes() && !node->is(trait::clobbers_memory)) cost += slow;
      }
    }
    return cost;
  }

  void new_test(Block* block, Node* bound, Block* stays, Block* leaves) {
    Node* test = Graph::append(block, graph_.new_node(Op::branch, Kind::none, {counter_, bound}));
    test->condition = condition_;
    Graph::connect(block, stays);
    Graph::connect(block, leaves);
  }

  // `strip` is how far the counter goes in each. Gives the limit of one strip.
  Node* mine_strips(Node* strip) {
    Block* preheader = loop_.preheader();
    constexpr float usual_rounds = 500;
    const float repeats = header_->frequency / usual_rounds;
    Block *outer = graph_.new_block(preheader->frequency + repeats),
          *after_strip = graph_.new_block(outer->frequency), *outer_latch = graph_.new_block(repeats);
    const size_t body_position = loop_.contains(header_->successors[0]) ? 0 : 1;
    Block *body = header_->successors[body_position], *exit = header_->successors[1 - body_position];

    // The outer loop carries each value from the end of one strip to the start of the next.
    for (Node* phi : header_->phis) {
      Node* outer_phi = graph_.new_phi(outer, phi->kind);
      outer_phi->inputs = {std::exchange(phi->inputs[0], outer_phi), phi};
    }
    preheader->successors[0] = header_->predecessors[0] = outer;
    outer->predecessors.push_back(preheader);
    outer->successors.push_back(header_);
    Graph::append(outer, graph_.new_node(Op::jump, Kind::none));

    Node* wide_limit = widened(limit_);
    block_ = outer;
    Node* strip_end = emit(Op::add, Kind::i64, {widened(counter_->inputs[0]), strip});
    strip_end = emit(Op::convert, Kind::i32,
                     {emit(rises() ? Op::minimum : Op::maximum, Kind::i64, {strip_end, wide_limit})});

    // The header now tests for the end of the strip, and a new block for the end of the loop.
    header_->nodes.pop_back();
    header_->successors.clear();
    body->predecessors.clear();
    exit->predecessors.clear();
    new_test(header_, strip_end, body, after_strip);
    new_test(after_strip, limit_, outer_latch, exit);
    Graph::append(outer_latch, graph_.new_node(Op::poll, Kind::none))->state = header_->header_state;
    graph_.end_with_jump(outer_latch, outer);
    return strip_end;
  }

  std::optional<VectorPlan> plan_vectors(float rounds_per_entry) {
    if (!graph_.has_frequencies || !options.vectorizes || !step_->is_constant(1)) return {};
    std::optional<VectorPlan> plan =
        jit::plan_vectors(graph_, loop_, counter_, [this](Node* value) { return addend_of(value); });
    // Starting the vectors costs as much as several rounds.
    constexpr float least_rounds = 12;
    return rounds_per_entry >= least_rounds ? plan : std::nullopt;
  }

  bool may_unroll() const {
    return graph_.has_frequencies && step_->is_constant() && std::abs(step_->value) <= longest_unrolled_step;
  }

  Graph& graph_;
  const Loop& loop_;
  Block *header_, *block_;
  Condition condition_{};
  Node *counter_ = nullptr, *limit_ = nullptr, *step_ = nullptr;
  std::unordered_map<const Node*, Node*> addends_;
  FrameState* entry_state_ = nullptr;
  int64_t shortest_array_ = INT64_MAX;  // Of those that every index is known to be in. It bounds the rounds.
  bool has_ruled_out_overflow_ = false;
};

}  // namespace

void optimize_counted_loops(Graph& graph) {
  std::vector<CountedLoop> counted;
  for (const Loop* loop : graph.loops) {
    if (!counted.emplace_back(graph, *loop).recognize()) counted.pop_back();
  }
  if (counted.empty()) return;
  for (CountedLoop& loop : counted) loop.remove_range_checks();
  graph.apply_replacements();
  // Only innermost loops are mined, so the new blocks are in no loop that is looked at again.
  bool has_new_blocks = false;
  for (CountedLoop& loop : counted) has_new_blocks |= loop.thin_polls_and_speed_up();
  if (has_new_blocks) analyze_control_flow(graph);
}

}  // namespace fermata::vm::jit
