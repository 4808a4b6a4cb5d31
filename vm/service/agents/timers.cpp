// JVMTI's clocks.
#include "runtime/continuations/stack_pictures.hpp"
#include "safepoints/safepoints.hpp"
#include "service/agents/core/environment.hpp"
#include "support/clocks.hpp"

namespace fermata::vm::jvmti {
namespace {

template <jvmtiTimerKind kind>
void describe_timer(Environment& environment, jvmtiTimerInfo* info) {
  const jvmtiCapabilities can = capabilities_of(environment);
  if (kind != JVMTI_TIMER_ELAPSED)
    require_capability(can.can_get_current_thread_cpu_time || can.can_get_thread_cpu_time);
  checked(info) = {.max_value = -1, .kind = kind};  // All 64 bits count, and neither clock skips.
}

void get_time(Environment&, jlong* nanoseconds) { checked(nanoseconds) = monotonic_nanoseconds(); }

void get_thread_time(JavaThread& thread, Environment& environment, jthread reference, jlong* nanoseconds) {
  require_capability(capabilities_of(environment).can_get_thread_cpu_time);
  const Handle target = checked_thread(thread, reference);
  require(!is_virtual_thread(target), unsupported_operation_error);
  const JavaThread* record = attached_record_of(thread, target);
  require(record != nullptr, JVMTI_ERROR_THREAD_NOT_ALIVE);
  checked(nanoseconds) = read_clock(record->carrier.cpu_clock);
  // Look again, or the clock might be that of the next thread to use the record.
  require(record_of(target) == record, JVMTI_ERROR_THREAD_NOT_ALIVE);
}

void get_own_time(JavaThread& thread, Environment& environment, jlong* nanoseconds) {
  require_capability(capabilities_of(environment).can_get_current_thread_cpu_time);
  require(thread.current_object == thread.object, unsupported_operation_error);
  checked(nanoseconds) = read_clock(CLOCK_THREAD_CPUTIME_ID);
}

}  // namespace

void add_timer_functions(jvmtiInterface_1_& table) {
  table.GetTime = entry<get_time>;
  table.GetTimerInfo = entry<describe_timer<JVMTI_TIMER_ELAPSED>>;
  table.GetThreadCpuTime = entry<get_thread_time, Phases::live>;
  table.GetThreadCpuTimerInfo = entry<describe_timer<JVMTI_TIMER_TOTAL_CPU>, Phases::live>;
  table.GetCurrentThreadCpuTime = entry<get_own_time, Phases::start_or_live>;
  table.GetCurrentThreadCpuTimerInfo = entry<describe_timer<JVMTI_TIMER_TOTAL_CPU>, Phases::start_or_live>;
}

}  // namespace fermata::vm::jvmti
