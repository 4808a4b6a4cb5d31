// Which calls are inlined.
#include "interpreter/translator.hpp"
#include "jit/parse/parser.hpp"
#include "objects/core_classes.hpp"
#include "options/options.hpp"

namespace fermata::vm::jit {
namespace {

// In bytes of bytecode.
constexpr size_t trivial_size = 8, small_size = 35;
// Deoptimization rebuilds this many slots at most, and the Java stack's reserve has room for them.
constexpr size_t max_frame_slots = 4'000;

bool is_forced(const Method& method) {
  return method.has_annotation(vm_annotation::force_inline | vm_annotation::compiled_lambda_form);
}

// A switch of continuations copies each frame on the way to it, and the processor mispredicts each one's
// return. Most of the bytecode of these methods is assertions.
bool leads_to_switch(const Method& method) {
  const std::string_view holder = method.holder->name, name = method.name;
  if (holder == "jdk/internal/vm/Continuation") return name == "run" || name == "yield" || name == "yield0";
  return holder == "java/lang/VirtualThread" && name == "yieldContinuation";
}

// Pairs with the store in Registry::link. Relaxed, because it only guides a choice.
size_t compiled_size(const Method& method) { return method.compiled_size.load(std::memory_order_relaxed); }

// Without a profile, a callee is inlined by its size, until the compilation has spent the budget for such
// callees.
bool is_worth_inlining_by_size(const Method& callee, size_t spent, size_t recursions) {
  constexpr size_t hot_size = 150, hot_budget = 600, small_budget = 2'000, large_code = 1'000;
  const size_t size = callee.code->bytecode.size();
  if (compiled_size(callee) > large_code) return false;
  if (size <= small_size) return spent < small_budget;
  // Relaxed, and racing with the interpreter's count: it only guides a choice.
  const bool is_hot = compiled_size(callee) != 0 ||
                      callee.countdown.load(std::memory_order_relaxed) < options.compile_threshold / 2;
  return is_hot && size <= hot_size && spent + size < hot_budget && recursions == 0;
}

// Loops stay in their own methods, so that one which runs long can move to the second tier by itself.
bool is_worth_inlining_while_profiling(const Method& callee, size_t spent) {
  constexpr size_t budget = 400;
  return callee.code->bytecode.size() <= small_size && spent < budget && translation_of(callee).loops.empty();
}

}  // namespace

bool Parser::should_inline(const Method* callee) const {
  constexpr size_t max_depth = 15, max_forced_depth = 40, forced_budget = 12'000;
  if (!options.inline_calls || !can_compile(*callee) || callee->has_annotation(vm_annotation::dont_inline))
    return false;
  // Other compilations take the current thread for a constant.
  if (callee->has_annotation(vm_annotation::changes_current_thread) && !may_change_current_thread())
    return false;
  size_t depth = 0, recursions = 0;
  for (const Parser* outer = this; outer != nullptr; outer = outer->caller_) {
    ++depth;
    if (outer->method_ == callee) ++recursions;
  }
  const size_t spent = parsing_.inlined_bytes;
  if (depth > max_forced_depth || parsing_.frame_slots + callee->frame_slots > max_frame_slots ||
      (spent > forced_budget && !is_optimizing()))
    return false;
  if (constexpr size_t most_nodes = 20'000; graph_.nodes.size() > most_nodes) return false;
  if (is_forced(*callee) || (callee->code->bytecode.size() <= trivial_size && recursions == 0)) return true;
  if (depth > max_depth || recursions > 1) return false;
  if (callee->is_constructor() && callee->holder->is_subtype_of(core.throwable)) return false;
  if (is_optimizing() && recursions == 0 && leads_to_switch(*callee)) return true;
  if (is_profiling()) return recursions == 0 && is_worth_inlining_while_profiling(*callee, spent);
  return is_optimizing() ? is_worth_inlining_by_profile(*callee, recursions)
                         : is_worth_inlining_by_size(*callee, spent, recursions);
}

// The parser meets calls in the order of the code, and cannot take the hottest first. So the larger the graph
// has become, the more often a call must run.
bool Parser::is_worth_inlining_by_profile(const Method& callee, size_t recursions) const {
  constexpr size_t hot_size = 325, recursive_size = 70;
  constexpr size_t large_code =
      2'000;  // In bytes of machine code, which includes what the callee has inlined.
  constexpr float cheap_nodes = 1'000, most_nodes = 6'000;
  constexpr float least_for_small = 0.01F, least_for_hot = 0.1F;
  const size_t size = callee.code->bytecode.size();
  const auto nodes = static_cast<float>(graph_.nodes.size());
  if (size > (recursions == 0 ? hot_size : recursive_size) || compiled_size(callee) > large_code ||
      nodes > most_nodes)
    return false;
  const float crowding = 1 + (nodes / cheap_nodes) * (nodes / cheap_nodes);
  return block_->frequency >= (size <= small_size ? least_for_small : least_for_hot) * crowding;
}

}  // namespace fermata::vm::jit
