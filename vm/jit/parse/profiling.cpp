// The first tier's counters, and what the second tier concludes from them.
#include <algorithm>

#include "jit/parse/parser.hpp"
#include "options/options.hpp"

namespace fermata::vm::jit {

bool Parser::may_rely_on(float runs) const {
  constexpr int32_t enough = 200;
  return is_optimizing() && runs > static_cast<float>(std::min(enough, options.second_tier_threshold / 4)) &&
         !has_trapped();
}

void Parser::count(Counter& counter) {
  add(Op::count, Kind::none)->value = reinterpret_cast<intptr_t>(&counter);
}

std::span<Counter> Parser::outcomes(size_t count) {
  return is_profiling() || is_optimizing() ? profile_.outcomes(bci_, count) : std::span<Counter>();
}

float Parser::share_of_first(std::span<const Counter> counters) const {
  if (!is_optimizing()) return 0.5F;
  const float first = value_of(counters[0]), second = value_of(counters[1]);
  return (first + 0.5F) / (first + second + 1);
}

void Parser::count_down(int32_t amount, FrameState* state) {
  Node* node = add(Op::count_down, Kind::none, {graph_.int_constant(amount)});
  node->value = reinterpret_cast<intptr_t>(&parsing_.countdown);
  node->state = state;
}

// How often the header runs for each entry. Without counts that is twice, which suits an exit taken half the
// time.
float Parser::rounds_of_loop(uint32_t header_bci) {
  if (!is_optimizing()) return 2;
  const Profile::LoopCounts& counts = profile_.loop(header_bci);
  return 1 + (value_of(counts.repeats) + 1) / (value_of(counts.entries) + 1);
}

Parser::LikelyClasses Parser::likely_classes(Node* object, const Class* expected) {
  if (is_profiling())
    add(Op::count_class, Kind::none, {object})->value = reinterpret_cast<intptr_t>(&profile_.classes(bci_));
  if (!is_optimizing()) return {};
  const ClassCounts& counts = profile_.classes(bci_);
  float runs = value_of(counts.others) + value_of(counts.nulls);
  bool omits_some = runs != 0;
  std::vector<LikelyClass> classes;
  for (const ClassCounts::Entry& entry : counts.entries) {
    const float times = value_of(entry.count);
    if (times == 0) continue;
    runs += times;
    Class* klass = heap_.profiled_class(entry.id.load(std::memory_order_relaxed), expected);
    // The profile is of all callers, and this one may rule the class out.
    if (klass != nullptr && (object->known_class == nullptr || klass->is_subtype_of(object->known_class))) {
      classes.push_back({klass, times});
    } else {
      omits_some = true;
    }
  }
  for (LikelyClass& each : classes) each.share /= runs;
  std::ranges::sort(classes, std::greater(), &LikelyClass::share);
  const bool is_complete = !classes.empty() && !omits_some && may_rely_on(runs);
  return {std::move(classes), is_complete};
}

Node* Parser::guess_class(Node* object, const Class* expected) {
  if (object->is_exact || object->is_constant()) return object;
  const auto [classes, is_complete] = likely_classes(object, expected);
  if (classes.size() != 1 || !is_complete) return object;
  object = guard(Condition::not_equal, object, graph_.null(), nullptr, SiteKind::unexpected);
  return guard(Condition::exactly, object, nullptr, classes[0].klass, SiteKind::unexpected);
}

}  // namespace fermata::vm::jit
