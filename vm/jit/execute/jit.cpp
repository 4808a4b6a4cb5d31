// Decides what is compiled and when, and takes the interpreter into compiled code.
#include "jit/execute/jit.hpp"

#include <algorithm>
#include <cstring>

#include "frames/compiler.hpp"
#include "interpreter/interpreter.hpp"
#include "interpreter/translator.hpp"
#include "jit/callbacks/deoptimization.hpp"
#include "jit/callbacks/transitions.hpp"
#include "jit/execute/compile_queue.hpp"
#include "jit/execute/faults.hpp"
#include "jit/execute/listing.hpp"
#include "options/options.hpp"
#include "runtime/exceptions/exceptions.hpp"
#include "support/console.hpp"

namespace fermata::vm::jit {
namespace {

// How much longer a method waits before it asks again, if it is not to be compiled now.
constexpr uint64_t unwanted_delay = 16;
// Traps are counted in batches, so that few take the lock. Their size follows the threshold for compiling.
constexpr int32_t calls_per_trap = 32, largest_trap_batch = 16;

// A method that is still interpreted loses more by waiting, so it counts with its calls.
constexpr uint32_t second_tier_urgency = 64;

Task first_task(Method* method, int32_t entry_bci, size_t lock_count) {
  return {method, entry_bci, static_cast<uint16_t>(lock_count),
          options.has_second_tier ? Tier::profiling : Tier::plain};
}

bool is_wanted(const Method& method, const History& history, int32_t entry_bci) {
  return history.code_for(entry_bci) == nullptr &&
         std::ranges::count(history.refused_entries, entry_bci) == 0 && can_compile(method) &&
         (options.compile_only.empty() || is_named_by(options.compile_only, method));
}

// Where the interpreter looks for a loop's code.
bool is_loop_header(const Method& method, uint32_t bci) {
  return std::ranges::count(translation_of(method).loops, bci, &LoopExtent::first_bci) != 0;
}

Slot enter_compiled_method(JavaThread& thread, Method* method, Slot* arguments) {
  const Slot result = compiler->call(thread, method, arguments);
  if (thread.exceptions.pending != nullptr) throw JavaException();
  return result;
}

class Jit final : public Compiler {
 public:
  bool start() {
    if (!registry_.cache.reserve(options.code_cache_size)) return false;
    uint8_t* memory = registry_.cache.allocate(stub_bytes, nullptr);
    stubs_ = generate_stubs({memory, stub_bytes});
    if (options.write_perf_map) add_to_perf_map(memory, stub_bytes, "stubs");
    code_space.segment_end = stubs_.segment_end;
    code_space.deoptimize = stubs_.deoptimize;
    code_space.unseal = stubs_.unseal;
    Method::uncompiled_entry = stubs_.uncompiled;
    compiled_entry = enter_compiled_method;
    install_fault_handlers();
    return true;
  }

  void note_hot_method(JavaThread& thread, Method* method) override {
    if (method->is_obsolete()) return;  // It may be freed, so the registry must not hear of it.
    std::unique_lock held(registry_.lock);
    History& history = registry_.history_of(method);
    const bool wanted = is_wanted(*method, history, CompiledMethod::whole_method);
    const uint64_t calls = history.backoffs[CompiledMethod::whole_method].times(
        (wanted ? 1 : unwanted_delay) * options.compile_threshold);
    // Races with the interpreter's count, which only guides a choice.
    method->countdown.store(static_cast<int32_t>(std::min<uint64_t>(calls, INT32_MAX)),
                            std::memory_order_relaxed);
    if (!wanted) return;
    queue_.request(first_task(method, CompiledMethod::whole_method, 0), options.compile_threshold);
    held.unlock();
    if (options.waits_for_compiler) queue_.await_all(thread);
  }

  CompiledMethod* note_hot_loop(JavaThread& thread, uint32_t rounds) override {
    const Frame& frame = *thread.stack.top_frame;
    Method* method = frame.method;
    if (method->is_obsolete()) return nullptr;
    method->countdown.store(std::max(0, method->countdown.load(std::memory_order_relaxed) -
                                            int32_t{rounds_per_report / rounds_per_call}),
                            std::memory_order_relaxed);
    if (rounds < uint64_t{rounds_per_call} * options.compile_threshold || !can_replace_top_frame(thread))
      return nullptr;
    const auto bci = static_cast<int32_t>(frame.bci());
    const size_t lock_count = locks_of_top_frame(thread).size();
    std::unique_lock held(registry_.lock);
    if (is_wanted(*method, registry_.history_of(method), bci)) {
      queue_.request(first_task(method, bci, lock_count), rounds_per_report / rounds_per_call);
      if (!options.waits_for_compiler) return nullptr;
      held.unlock();
      queue_.await_all(thread);
      if (frame.method != method) return nullptr;  // An agent has redefined it.
      held.lock();
    }
    InstalledCode* code = registry_.history_of(method).code_for(bci);
    return code != nullptr && code->lock_count == lock_count && can_replace_top_frame(thread) ? code
                                                                                              : nullptr;
  }

  bool note_hot_code(JavaThread& thread, const CompiledFrame& frame) override {
    auto& code = static_cast<InstalledCode&>(frame.code());
    code.countdown.store(options.second_tier_threshold * rounds_per_call, std::memory_order_relaxed);
    const Scope& scope = code.scopes[frame.site().scope];
    std::unique_lock held(registry_.lock);
    if (code.is_invalid.load(std::memory_order_relaxed)) return false;  // The lock orders it.
    Task task{code.method, code.entry_bci, code.lock_count, Tier::optimizing};
    History& history = registry_.history_of(code.method);
    if (!code.is_linked) {
      // This frame has outlasted its code by a whole countdown, so its loop is worth compiling by itself.
      if (scope.caller >= 0 || scope.operand_count != 0 || !is_loop_header(*code.method, scope.bci))
        return false;
      if (history.code_for(scope.bci) != nullptr) {
        mark_loops_as_hot(*code.method, scope.bci);
        return true;
      }
      task.entry_bci = scope.bci;
      task.lock_count = scope.lock_count;
    }
    if (std::ranges::count(history.refused_entries, task.entry_bci) != 0) return false;
    queue_.request(task, second_tier_urgency);
    held.unlock();
    if (options.waits_for_compiler) queue_.await_all(thread);
    return false;
  }

  void note_trap(CompiledMethod& compiled, const Site& site) override {
    auto& code = static_cast<InstalledCode&>(compiled);
    const uint32_t traps = code.traps.fetch_add(1, std::memory_order_relaxed) + 1;
    const bool is_speculation = site.kind == SiteKind::failed_speculation;
    const uint32_t batch = std::clamp(options.compile_threshold / calls_per_trap, 1, largest_trap_batch);
    if (traps % batch != 0 && !is_speculation) return;
    const std::lock_guard held(registry_.lock);
    if (!code.is_linked) return;
    History& history = registry_.history_of(code.method);
    const LoopHeader loop{code.scopes[site.scope].method, code.scopes[site.scope].bci};
    // In the second tier the check may only stand for a branch that had never been taken, so it gets another
    // try.
    if (is_speculation && (!std::exchange(code.has_failed_speculation, true) ||
                           std::ranges::count(history.failed_speculations, loop) == 0))
      history.failed_speculations.insert(history.failed_speculations.end(),
                                         code.tier == Tier::optimizing ? 1 : 2, loop);
    // The factor makes up for this code's own compilation, so a method's first code waits for one batch.
    if (2 * uint64_t{traps} < history.backoffs[code.entry_bci].times(batch) ||
        std::ranges::count(history.refused_entries, code.entry_bci) != 0)
      return;
    // Back to the first tier, since the counts know nothing of what the program does now.
    if (!options.waits_for_compiler)
      return queue_.request(first_task(code.method, code.entry_bci, code.lock_count),
                            batch * rounds_per_call);
    // There is no waiting here, so the next call must do it.
    print_event(code, "retired");
    registry_.retire(code);
    code.method->countdown.store(0, std::memory_order_relaxed);
  }

  Slot call(JavaThread& thread, Method* method, Slot* arguments) override {
    if (thread.stack.must_interpret) [[unlikely]]
      return interpret_leaving_exception(thread, method, arguments);
    Frame* const caller = thread.stack.top_frame;
    push_segment(thread, caller, arguments, method->argument_slots, nullptr);
    // Pairs with the stores that link and retire code.
    const Slot result = stubs_.enter(thread, method->compiled_entry.load(std::memory_order_acquire), method);
    note_possible_safepoint();
    thread.stack.top_frame = caller;
    return result;
  }

  Slot* replace_frame(JavaThread& thread, CompiledMethod& code, Slot& result) override {
    const Frame frame = *thread.stack.top_frame;
    Replacement replacement{frame.flags & Frame::returns_to_cpp};
    const std::span locks = locks_of_top_frame(thread);
    // The code's one argument is the address of the locals and locks, which follow it.
    Slot* const values = frame.locals + segment_slots + 1;
    std::memmove(values, frame.locals, frame.method->max_locals * sizeof(Slot));
    std::ranges::transform(locks, values + frame.method->max_locals,
                           [](const HeldMonitor& held) { return Slot::of(held.object); });
    thread.stack.held_monitors.resize(thread.stack.held_monitors.size() - locks.size());
    push_segment(thread, frame.caller, frame.locals, 0, &replacement);
    values[-1] = {reinterpret_cast<uintptr_t>(values)};
    result = stubs_.enter(thread, code.start, frame.method);
    note_possible_safepoint();
    if (replacement.top == nullptr) thread.stack.top_frame = frame.caller;
    return replacement.top;
  }

  Slot resume(JavaThread& thread, const ThawedSegment& segment) override {
    Frame* const caller = thread.stack.top_frame;
    // The interpreter that a loop's code came from is gone, so its frame would come back to this function.
    Replacement replacement{Frame::returns_to_cpp};
    push_segment(thread, caller, thread.stack.top(), 0, segment.replaces_frame ? &replacement : nullptr);
    const Slot result =
        stubs_.enter(thread, segment.ends_in_slow_path ? stubs_.thaw_in_slow_path : stubs_.thaw, &segment);
    note_possible_safepoint();
    if (replacement.top != nullptr) return interpret_rebuilt_frames(thread, replacement.top);
    thread.stack.top_frame = caller;
    return result;
  }

  void note_subclass(JavaThread& thread, std::span<const SubclassFact* const> established) override {
    registry_.note_subclass(thread, established);
  }
  void note_new_target(JavaThread& /*thread*/, Ref call_site) override {
    registry_.note_new_target(call_site);
  }

  void pause(JavaThread& thread, FunctionRef<void()> change) override {
    queue_.pause(thread);
    const ScopeExit resume([&] { queue_.resume(); });
    change();
  }
  void discard_code(FunctionRef<bool(const CompiledMethod&)> is_discarded) override {
    registry_.invalidate_if(is_discarded);
  }

  void visit_young_objects(RootVisitor visit) override { registry_.visit_young_objects(visit); }
  void update_objects(RootVisitor update, bool only_watched) override {
    registry_.update_objects(update, only_watched);
  }
  void forget_classes_of(const ClassGroup& dead) override { registry_.forget_classes_of(dead); }
  void watch_objects(JavaThread& thread, FunctionRef<bool(const Object*)> is_wanted) override {
    registry_.watch_objects(thread, is_wanted);
  }

  Registry& registry() { return registry_; }
  const CompileQueue& queue() const { return queue_; }

 private:
  static std::span<const HeldMonitor> locks_of_top_frame(const JavaThread& thread) {
    const auto& held = thread.stack.held_monitors;
    return {std::find_if(held.rbegin(), held.rend(),
                         [&](const HeldMonitor& each) { return each.frame != thread.stack.top_frame; })
                .base(),
            held.end()};
  }

  // Frames beyond the limit have been rebuilt there, and must not use up the reserve by doing so again. A
  // monitor that JNI has entered may hide some of the frame's own.
  static bool can_replace_top_frame(const JavaThread& thread) {
    const Frame* frame = thread.stack.top_frame;
    const bool has_room =
        thread.stack.top() <= thread.stack.limit &&
        static_cast<const char*>(__builtin_frame_address(0)) > thread.carrier.native_stack_limit;
    return has_room && !thread.stack.must_interpret &&
           (frame->flags & (Frame::guards_caller | Frame::reports_exit)) == 0 &&
           ((frame->flags & Frame::holds_monitors) == 0 ||
            static_cast<size_t>(std::ranges::count(thread.stack.held_monitors, frame, &HeldMonitor::frame)) ==
                locks_of_top_frame(thread).size());
  }

  Registry registry_;
  Stubs stubs_{};
  CompileQueue queue_{registry_, stubs_};
};

int level_of(Tier tier) { return tier == Tier::plain ? 1 : tier == Tier::profiling ? 3 : 4; }

}  // namespace

void start_compiler() {
  if (!options.compile) return;
  Jit& jit = immortal<Jit>();
  const char* obstacle = !processor_suffices() ? "the processor lacks AVX2, BMI2 or FMA"
                         : !jit.start()        ? "the kernel refuses executable memory"
                                               : nullptr;
  if (obstacle == nullptr) {
    compiler = &jit;
    return;
  }
  print_warning(std::string("all code will be interpreted, because ") + obstacle);
  options.compile = false;
  options.properties.emplace_back("java.vm.info", "interpreted mode");
}

void for_each_valid_code(FunctionRef<void(const CompiledMethod&, int level, bool is_linked)> visit) {
  if (compiler == nullptr) return;
  Registry& registry = static_cast<Jit*>(compiler)->registry();
  const std::lock_guard held(registry.lock);
  for (const InstalledCode* code : registry.all()) {
    if (!code->is_invalid) visit(*code, level_of(code->tier), code->is_linked);  // The lock orders the load.
  }
}

void with_valid_code_at(const uint8_t* address, FunctionRef<void(const CompiledMethod&)> use) {
  if (compiler == nullptr) return;
  Registry& registry = static_cast<Jit*>(compiler)->registry();
  const std::lock_guard held(registry.lock);
  auto* code = static_cast<InstalledCode*>(registry.cache.owner_of(address));
  if (registry.all().contains(code) && !code->is_invalid) use(*code);  // The lock orders the load.
}

void for_each_task(FunctionRef<void(const Method&, int32_t entry_bci, int level, bool has_begun)> visit) {
  if (compiler == nullptr) return;
  Jit& jit = *static_cast<Jit*>(compiler);
  const std::lock_guard held(jit.registry().lock);
  jit.queue().for_each_task([&](const Task& task, bool has_begun) {
    visit(*task.method, task.entry_bci, level_of(task.tier), has_begun);
  });
}

}  // namespace fermata::vm::jit
