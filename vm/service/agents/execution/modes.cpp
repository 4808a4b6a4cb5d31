#include "service/agents/execution/modes.hpp"

#include "frames/compiler.hpp"
#include "frames/frame_walk.hpp"
#include "safepoints/dispatch_table.hpp"
#include "safepoints/safepoints.hpp"
#include "service/agents/core/posting.hpp"
#include "threads/events.hpp"

namespace fermata::vm::jvmti {
namespace {

constexpr EventSet of_tracing =
    bit_of(JVMTI_EVENT_SINGLE_STEP) | bit_of(JVMTI_EVENT_METHOD_ENTRY) | bit_of(JVMTI_EVENT_METHOD_EXIT);
constexpr EventSet of_exceptions = bit_of(JVMTI_EVENT_EXCEPTION) | bit_of(JVMTI_EVENT_EXCEPTION_CATCH);
constexpr EventSet of_monitors = bit_of(JVMTI_EVENT_MONITOR_WAIT) | bit_of(JVMTI_EVENT_MONITOR_WAITED) |
                                 bit_of(JVMTI_EVENT_MONITOR_CONTENDED_ENTER) |
                                 bit_of(JVMTI_EVENT_MONITOR_CONTENDED_ENTERED);
constexpr EventSet of_samples = bit_of(JVMTI_EVENT_SAMPLED_OBJECT_ALLOC);

bool is_anyone_traced = false;  // Only for stops.

// The lock keeps an older answer from overwriting a newer one.
bool update_mode(std::atomic<bool>& mode, EventSet events) {
  const std::lock_guard lock(settings_lock);
  return mode = (wanted_events() & events) != 0;
}

// Code that was compiled without handlers meanwhile would stay slow at exceptions.
void update_exception_reports(JavaThread& thread) {
  if (((wanted_events() & of_exceptions) != 0) == reports_exceptions) return;
  pause_compiler(thread, [] {
    const bool is_on = update_mode(reports_exceptions, of_exceptions);
    if (compiler == nullptr) return;
    compiler->discard_code(
        [&](const CompiledMethod& code) { return is_on ? code.handles_exceptions : !code.has_handlers; });
  });
}

}  // namespace

void update_modes(JavaThread& thread, EventSet changed) {
  if ((changed & of_tracing) != 0) update_tracing(thread);
  if ((changed & of_exceptions) != 0) update_exception_reports(thread);
  if ((changed & of_monitors) != 0) update_mode(reports_monitors, of_monitors);
  if ((changed & of_samples) != 0) update_mode(samples_allocations, of_samples);
}

void update_tracing(JavaThread& thread) {
  stop_the_world(thread, "ChangeSingleStep", [] {
    bool is_needed = (wanted_events() & of_tracing) != 0;
    for_each_thread([&](JavaThread& each) {
      adopt_tracing(each, each.current_object);
      is_needed |= each.stack.must_interpret;
      if (each.stack.must_interpret || has_recipient(each.object, of_tracing))
        for_each_compiled_frame(each.stack,
                                [](const CompiledFrame& frame) { frame.mark_for_deoptimization(); });
    });
    if (std::exchange(is_anyone_traced, is_needed) != is_needed)
      (is_needed ? request_safepoint_dispatch : withdraw_safepoint_dispatch)();
  });
}

void adopt_tracing(JavaThread& thread, Ref object) {
  thread.stack.must_interpret = thread.debugging.early_exit || has_recipient(object, of_tracing);
}

void turn_on(std::atomic<bool>& mode) {
  if (phase == JVMTI_PHASE_ONLOAD) mode = true;  // No other thread exists.
  if (!mode) enter_vm([&](JavaThread& thread) { turn_on(thread, mode); });
}

void turn_on(JavaThread& thread, std::atomic<bool>& mode) {
  if (mode) return;
  pause_compiler(thread, [&] {
    discard_code_of([](const Method*) { return true; });
    stop_the_world(thread, "ChangeAgentCapabilities", [&] { mode = true; });
  });
}

}  // namespace fermata::vm::jvmti
