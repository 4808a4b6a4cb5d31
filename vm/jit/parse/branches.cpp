// Conditional branches and switches. The second tier leaves out the ways that the first has never seen taken.
#include <algorithm>

#include "jit/ir/simplify.hpp"
#include "jit/parse/parser.hpp"

namespace fermata::vm::jit {

void Parser::parse_branch() {
  uint32_t target = 0;
  for_each_branch_target(bytecode_, bci_, [&](uint32_t bci) { target = bci; });
  if (!is_conditional_branch(opcode_)) return go_to(target);
  // From ifeq on, the opcodes come in groups with the order of Condition: a group that compares an int with
  // 0, one for two ints, and the start of one for two references. ifnull starts a group of its own.
  constexpr int group_size = 6;
  const bool tests_null = opcode_ >= Opcode::ifnull;
  const int position = distance(tests_null ? Opcode::ifnull : Opcode::ifeq, opcode_);
  const auto condition = static_cast<Condition>(position % group_size);
  const Kind kind = opcode_ >= Opcode::if_acmpeq ? Kind::reference : Kind::i32;
  Node* right = position < group_size ? graph_.constant(kind, 0) : pop(kind);
  Node* left = pop(kind);
  const uint32_t next = bci_ + instruction_length(bytecode_, bci_);

  const std::span<Counter> counters = outcomes(2);
  const float taken = is_optimizing() ? value_of(counters[0]) : 0,
              passed = is_optimizing() ? value_of(counters[1]) : 0;
  const bool is_one_way =
      (taken == 0 || passed == 0) && may_rely_on(taken + passed) && !may_leave_loop_at_top();
  if (is_one_way && !decide(*simplify(graph_, new_conditional(Op::branch, condition, left, right)))) {
    assume(taken != 0 ? condition : opposite(condition), left, right);
    return go_to(taken != 0 ? target : next);
  }
  const auto [if_true, if_false] = branch(condition, left, right, nullptr, share_of_first(counters));
  if (if_true != nullptr && if_false != nullptr)
    if_true->predecessors[0]->end()->is_measured = taken + passed != 0;
  const auto go = [&](Block* from, size_t outcome, uint32_t to) {
    block_ = from;
    if (block_ != nullptr && is_profiling()) count(counters[outcome]);
    go_to(to);
  };
  go(if_true, 0, target);
  go(if_false, 1, next);
}

// A loop is only counted if its test stays a branch, even while it has never ended.
bool Parser::may_leave_loop_at_top() const {
  return outline_->blocks()[block_index_ - 1].is_loop_header && block_ == targets_[block_index_ - 1].header;
}

// A branch may look through the comparison that it tests, which a guard whose result is used must not.
void Parser::assume(Condition condition, Node* left, Node* right) {
  Node* node = simplify(graph_, new_conditional(Op::branch, condition, left, right));
  node->op = Op::guard;
  node->kind = node->inputs[0]->kind;
  if ((left->op == Op::compare || left->op == Op::test) && node->kind != Kind::i32) {
    // The state would keep the comparison or test alive, and the interpreter needs only some operand that
    // fails. Such a state serves no other guard, which is why it is not for ints: see merge_range_checks.
    constexpr int32_t failing_by_condition[] = {1, 0, 0, -1, 0, 1};
    Values values = values_;
    values.operands[depth_] = graph_.int_constant(failing_by_condition[static_cast<int>(condition)]);
    node->state = make_state(bci_, values, depth_before_);
  } else {
    node->state = state_before();
  }
  node->site_kind = SiteKind::unexpected;
  node->is_measured = true;
  learn_from_condition(*node);
  Graph::append(block_, node);
}

struct Parser::Case {
  int32_t key;
  uint32_t target;
};

void Parser::parse_switch() {
  const Switch table(bytecode_, bci_);
  const uint32_t fallback = bci_ + table.default_offset();
  std::vector<Case> cases;
  std::vector<uint32_t> targets{fallback};
  for (uint32_t index = 0; index < table.case_count(); ++index) {
    if (table.offset(index) == table.default_offset()) continue;
    cases.push_back({table.key(index), bci_ + table.offset(index)});
    targets.push_back(cases.back().target);
  }
  std::ranges::sort(targets);
  targets.erase(std::unique(targets.begin(), targets.end()), targets.end());

  const std::span<Counter> counters = outcomes(targets.size());
  float runs = 0;
  for (const Counter& counter : counters) runs += value_of(counter);
  const float frequency = block_->frequency;
  Node* key = pop(Kind::i32);
  switch_among(key, cases, fallback, [&](uint32_t target) {
    if (block_ == nullptr) return;
    const size_t outcome = std::ranges::lower_bound(targets, target) - targets.begin();
    if (is_profiling()) count(counters[outcome]);
    if (is_optimizing() && !key->is_constant() && runs != 0) {
      const float times = value_of(counters[outcome]);
      block_->frequency = frequency * (times + 0.5F) / (runs + 1);
      if (times == 0 && may_rely_on(runs)) return trap(SiteKind::unexpected);
    }
    go_to(target);
  });
}

// A few cases are tried in turn, dense ones get a table, and the rest are halved.
void Parser::switch_among(Node* key, std::span<const Case> cases, uint32_t fallback,
                          FunctionRef<void(uint32_t)> leave) {
  constexpr size_t few = 4, most_holes_per_case = 6;
  constexpr float likely = 0.9F;
  if (block_ == nullptr) return;
  if (cases.size() <= few || key->is_constant()) {
    for (auto next = cases.begin(); next != cases.end() && block_ != nullptr; ++next) {
      const auto [equal, other] = branch(Condition::equal, key, graph_.int_constant(next->key));
      block_ = equal;
      leave(next->target);
      block_ = other;
    }
    return leave(fallback);
  }
  const int32_t low = cases.front().key;
  const size_t span = int64_t{cases.back().key} - low + 1;
  if (span > cases.size() * most_holes_per_case) {
    const size_t half = cases.size() / 2;
    const auto [lower, upper] = branch(Condition::less, key, graph_.int_constant(cases[half].key));
    block_ = lower;
    switch_among(key, cases.first(half), fallback, leave);
    block_ = upper;
    return switch_among(key, cases.subspan(half), fallback, leave);
  }
  Node* index = compute(Op::subtract, key, graph_.int_constant(low));
  const auto [inside, outside] =
      branch(Condition::below, index, graph_.int_constant(static_cast<int32_t>(span)), nullptr,
             is_optimizing() ? likely : 0.5F);
  block_ = outside;
  leave(fallback);
  if (inside == nullptr) return;
  Graph::append(inside, graph_.new_node(Op::table_switch, Kind::none, {index}));
  std::vector<uint32_t> target_by_index(span, fallback);
  for (const Case& each : cases) target_by_index[int64_t{each.key} - low] = each.target;
  std::unordered_map<uint32_t, uint32_t> successor_by_target;
  for (const uint32_t target : target_by_index) {
    const auto [entry, is_new] = successor_by_target.try_emplace(target, inside->successors.size());
    inside->cases.push_back(entry->second);
    if (!is_new) continue;
    Graph::connect(inside, block_ = graph_.new_block(inside->frequency / static_cast<float>(cases.size())));
    leave(target);
  }
}

}  // namespace fermata::vm::jit
