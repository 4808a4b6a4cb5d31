#include "service/agents/posting.hpp"

#include <algorithm>
#include <cstring>

#include "platform/float_mode.hpp"
#include "platform/release.hpp"
#include "runtime/continuations/stack_pictures.hpp"
#include "runtime/lifecycle/threads.hpp"
#include "service/agents/stepping.hpp"
#include "service/agents/virtual_threads.hpp"

namespace fermata::vm::jvmti {
namespace {

constexpr EventSet of_whole_vm = bit_of(JVMTI_EVENT_VM_START) | bit_of(JVMTI_EVENT_VM_INIT) |
                                 bit_of(JVMTI_EVENT_VM_DEATH) | bit_of(JVMTI_EVENT_THREAD_START) |
                                 bit_of(JVMTI_EVENT_DATA_DUMP_REQUEST);
constexpr EventSet without_capability = of_whole_vm | bit_of(JVMTI_EVENT_THREAD_END) |
                                        bit_of(JVMTI_EVENT_CLASS_FILE_LOAD_HOOK) |
                                        bit_of(JVMTI_EVENT_CLASS_LOAD) | bit_of(JVMTI_EVENT_CLASS_PREPARE) |
                                        bit_of(JVMTI_EVENT_RESOURCE_EXHAUSTED);
constexpr EventSet of_no_thread =
    of_whole_vm | bit_of(virtual_thread_start_event) | bit_of(JVMTI_EVENT_COMPILED_METHOD_LOAD) |
    bit_of(JVMTI_EVENT_COMPILED_METHOD_UNLOAD) | bit_of(JVMTI_EVENT_DYNAMIC_CODE_GENERATED);
constexpr EventSet only_while_live = bit_of(JVMTI_EVENT_SINGLE_STEP) | bit_of(JVMTI_EVENT_BREAKPOINT) |
                                     bit_of(JVMTI_EVENT_DATA_DUMP_REQUEST) |
                                     bit_of(JVMTI_EVENT_RESOURCE_EXHAUSTED);
constexpr EventSet single_step = bit_of(JVMTI_EVENT_SINGLE_STEP);

// All that any environment wants from any thread. Relaxed: for_each_recipient looks again under the lock.
std::atomic<EventSet> wanted{0};

EventSet all_events_of(const Environment& environment) {
  EventSet all = environment.events;
  for (const auto& [id, settings] : environment.threads) all |= settings.events;
  return all;
}

// Under settings_lock.
void gather_wanted() {
  EventSet all = 0;
  for (const Environment* environment : environments) all |= all_events_of(*environment);
  wanted.store(all, std::memory_order_relaxed);
}

// Under settings_lock.
bool is_sent_now(const Environment& environment, jvmtiEvent event) {
  const jvmtiCapabilities& possessed = environment.capabilities;
  switch (phase_for(environment)) {
    case JVMTI_PHASE_LIVE: return true;
    case JVMTI_PHASE_START:
      // Those that started early have had theirs.
      if (event == JVMTI_EVENT_VM_START)
        return !possessed.can_generate_early_vmstart || phase != JVMTI_PHASE_START;
      return (only_while_live & bit_of(event)) == 0;
    case JVMTI_PHASE_PRIMORDIAL:
      return event == JVMTI_EVENT_CLASS_FILE_LOAD_HOOK && possessed.can_generate_early_class_hook_events &&
             possessed.can_generate_all_class_hook_events;
    default: return false;
  }
}

// Under settings_lock. A thread that is attaching has no java.lang.Thread yet.
bool wants(const Environment& environment, Ref thread, jvmtiEvent event) {
  EventSet events = environment.events;
  if (thread != nullptr) {
    const auto own = environment.threads.find(thread_fields::id.get(thread));
    if (own != environment.threads.end()) events |= own->second.events;
  }
  return (events & bit_of(event)) != 0 && is_sent_now(environment, event);
}

void check_event(const Environment& environment, jvmtiEvent event, bool is_on, bool has_thread) {
  const jvmtiEvent last =
      jdk_release().has_virtual_threads ? virtual_thread_end_event : JVMTI_MAX_EVENT_TYPE_VAL;
  require(event >= JVMTI_MIN_EVENT_TYPE_VAL && event <= last, JVMTI_ERROR_INVALID_EVENT_TYPE);
  require(!has_thread || (of_no_thread & bit_of(event)) == 0, JVMTI_ERROR_ILLEGAL_ARGUMENT);
  if (!is_on || (without_capability & bit_of(event)) != 0) return;
  require(event != JVMTI_EVENT_DYNAMIC_CODE_GENERATED, JVMTI_ERROR_NOT_AVAILABLE);
  const jvmtiCapabilities possessed = capabilities_of(environment);
  require_capability(event == JVMTI_EVENT_SINGLE_STEP ? possessed.can_generate_single_step_events
                     : event == JVMTI_EVENT_BREAKPOINT
                         ? possessed.can_generate_breakpoint_events
                         : event >= virtual_thread_start_event && supports_virtual_threads(possessed));
}

int64_t id_of_live_thread(JavaThread& thread, jthread reference) {
  const Handle target = checked_thread(thread, reference);
  // The settings of a virtual thread are dropped by the hook for its end.
  if (is_virtual_thread(target)) watch_virtual_threads(thread);
  require_alive(target);
  return thread_fields::id.get(target);
}

void set_mode(Environment& environment, jvmtiEventMode mode, jvmtiEvent event, jthread target) {
  require(phase != JVMTI_PHASE_LIVE || JavaThread::current != nullptr, JVMTI_ERROR_UNATTACHED_THREAD);
  int64_t id = 0;
  if (target != nullptr) enter_vm([&](JavaThread& thread) { id = id_of_live_thread(thread, target); });
  require(mode == JVMTI_ENABLE || mode == JVMTI_DISABLE, JVMTI_ERROR_ILLEGAL_ARGUMENT);
  check_event(environment, event, mode == JVMTI_ENABLE, target != nullptr);
  {
    const std::lock_guard lock(settings_lock);
    EventSet& events = target != nullptr ? environment.threads[id].events : environment.events;
    events = mode == JVMTI_ENABLE ? events | bit_of(event) : events & ~bit_of(event);
    auto& takes_part = environment.takes_part_in_retransformation;
    if (event == JVMTI_EVENT_CLASS_FILE_LOAD_HOOK && mode == JVMTI_ENABLE && !takes_part.has_value())
      takes_part = environment.capabilities.can_retransform_classes != 0;
    gather_wanted();
  }
  if (event == JVMTI_EVENT_SINGLE_STEP && phase == JVMTI_PHASE_LIVE)
    enter_vm([](JavaThread& thread) { update_stepping(thread); });
}

jvmtiError JNICALL set_mode_with_reserved(jvmtiEnv* environment, jvmtiEventMode mode, jvmtiEvent event,
                                          jthread target, ...) {
  return entry<set_mode, Phases::on_load_or_live>(environment, mode, event, target);
}

void set_callbacks(Environment& environment, const jvmtiEventCallbacks* callbacks, jint size) {
  require(size >= 0, JVMTI_ERROR_ILLEGAL_ARGUMENT);
  const std::lock_guard lock(settings_lock);
  environment.callbacks = {};
  if (callbacks != nullptr)
    std::memcpy(&environment.callbacks, callbacks, std::min<size_t>(size, sizeof(Callbacks)));
}

void set_thread_storage(JavaThread& thread, Environment& environment, jthread target, const void* storage) {
  const int64_t id = id_of_live_thread(thread, target);
  const std::lock_guard lock(settings_lock);
  environment.threads[id].storage = storage;
}

void get_thread_storage(JavaThread& thread, Environment& environment, jthread target, void** storage) {
  const int64_t id = id_of_live_thread(thread, target);
  const std::lock_guard lock(settings_lock);
  const auto own = environment.threads.find(id);
  checked(storage) = own != environment.threads.end() ? const_cast<void*>(own->second.storage) : nullptr;
}

}  // namespace

bool is_wanted(jvmtiEvent event) { return (wanted.load(std::memory_order_relaxed) & bit_of(event)) != 0; }

bool has_recipient(Ref thread, jvmtiEvent event) {
  if (!is_wanted(event)) return false;
  const std::lock_guard lock(settings_lock);
  return std::ranges::any_of(environments,
                             [&](const Environment* each) { return wants(*each, thread, event); });
}

void for_each_recipient(JavaThread& thread, jvmtiEvent event, FunctionRef<void(const Recipient&)> send) {
  if (!is_wanted(event)) return;
  std::unique_lock lock(settings_lock);
  for (Environment* environment : std::vector(environments)) {
    if (!wants(*environment, thread.current_object, event)) continue;
    const Recipient recipient{environment, environment->callbacks,
                              environment->takes_part_in_retransformation.value_or(false)};
    lock.unlock();
    {
      const LocalScope references(thread);
      send(recipient);
    }
    lock.lock();
  }
}

bool forget_thread(Ref thread) {
  const std::lock_guard lock(settings_lock);
  EventSet dropped = 0;
  for (Environment* environment : environments) {
    if (const auto own = environment->threads.extract(thread_fields::id.get(thread)))
      dropped |= own.mapped().events;
  }
  if (dropped != 0) gather_wanted();
  return (dropped & single_step) != 0;
}

bool forget_environment(Environment& environment) {
  const std::lock_guard lock(settings_lock);
  const bool was_stepping = (all_events_of(environment) & single_step) != 0;
  retire(environment);
  gather_wanted();
  return was_stepping;
}

CallOut::CallOut(JavaThread& thread)
    : thread_(thread),
      earlier_exception_(thread, take_pending_exception(thread)),
      references_(thread),
      outer_fixed_scopes_(std::exchange(jni::fixed_local_scopes, thread.handles.locals.scope_depth())) {
  enter_native(thread);
}

CallOut::~CallOut() {
  leave_native(thread_);
  repair_float_mode();
  jni::fixed_local_scopes = outer_fixed_scopes_;
  thread_.exceptions.pending = earlier_exception_.get();
}

void add_event_functions(jvmtiInterface_1_& table) {
  table.SetEventNotificationMode = set_mode_with_reserved;
  table.SetEventCallbacks = entry<set_callbacks, Phases::on_load_or_live>;
  table.SetThreadLocalStorage = entry<set_thread_storage, Phases::start_or_live>;
  table.GetThreadLocalStorage = entry<get_thread_storage, Phases::start_or_live>;
}

}  // namespace fermata::vm::jvmti
