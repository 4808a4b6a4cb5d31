#include "service/agents/core/posting.hpp"

#include <algorithm>

#include "interpreter/translator.hpp"
#include "platform/float_mode.hpp"
#include "threads/thread_fields.hpp"

namespace fermata::vm::jvmti {
namespace {

constexpr EventSet before_live = bit_of(JVMTI_EVENT_VM_START) | bit_of(JVMTI_EVENT_THREAD_START) |
                                 bit_of(JVMTI_EVENT_THREAD_END) | bit_of(JVMTI_EVENT_CLASS_FILE_LOAD_HOOK) |
                                 bit_of(JVMTI_EVENT_CLASS_LOAD) | bit_of(JVMTI_EVENT_CLASS_PREPARE);

// All that any environment wants from any thread. Relaxed: for_each_recipient looks again under the lock.
std::atomic<EventSet> wanted{0};

EventSet all_events_of(const Environment& environment) {
  EventSet all = environment.events;
  for (const auto& [id, settings] : environment.threads) all |= settings.events;
  return all;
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
      return (before_live & bit_of(event)) != 0;
    case JVMTI_PHASE_PRIMORDIAL:
      return event == JVMTI_EVENT_CLASS_FILE_LOAD_HOOK && possessed.can_generate_early_class_hook_events &&
             possessed.can_generate_all_class_hook_events;
    default: return false;
  }
}

// Under settings_lock. A thread that is attaching has no java.lang.Thread yet.
EventSet events_of(const Environment& environment, Ref thread) {
  const auto own =
      thread != nullptr ? environment.threads.find(thread_fields::id.get(thread)) : environment.threads.end();
  return environment.events | (own != environment.threads.end() ? own->second.events : 0);
}

}  // namespace

EventSet wanted_events() { return wanted.load(std::memory_order_relaxed); }

void gather_wanted_events() {
  EventSet all = 0;
  for (const Environment* environment : environments) all |= all_events_of(*environment);
  wanted.store(all, std::memory_order_relaxed);
}

bool has_recipient(Ref thread, EventSet events) {
  if ((wanted_events() & events) == 0 || phase != JVMTI_PHASE_LIVE) return false;
  const std::lock_guard lock(settings_lock);
  return std::ranges::any_of(
      environments, [&](const Environment* each) { return (events_of(*each, thread) & events) != 0; });
}

void for_each_recipient(JavaThread& thread, jvmtiEvent event, FunctionRef<void(const Recipient&)> send) {
  if (!is_wanted(event)) return;
  std::unique_lock lock(settings_lock);
  for (Environment* environment : std::vector(environments)) {
    if ((events_of(*environment, thread.current_object) & bit_of(event)) == 0 ||
        !is_sent_now(*environment, event))
      continue;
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

EventSet forget_thread(Ref thread) {
  const std::lock_guard lock(settings_lock);
  EventSet dropped = 0;
  for (Environment* environment : environments) {
    if (const auto own = environment->threads.extract(thread_fields::id.get(thread)))
      dropped |= own.mapped().events;
  }
  if (dropped != 0) gather_wanted_events();
  return dropped;
}

EventSet forget_environment(Environment& environment) {
  const std::lock_guard lock(settings_lock);
  const EventSet dropped = all_events_of(environment);
  retire(environment);
  gather_wanted_events();
  return dropped;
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

jvmtiFrameInfo place_of(Method* method, uint32_t bci) {
  return {jni::id_of(method), method->is_native() ? jlocation{-1} : origin_of_instruction(*method, bci).bci};
}

// Each narrow member of the union lies at its start, as that value does in a slot.
jvalue agent_value(JavaThread& thread, Type type, Slot number, Handle object) {
  return type == Type::reference ? jvalue{.l = jni::new_local(thread, object)}
                                 : jvalue{.j = number.as<jlong>()};
}

}  // namespace fermata::vm::jvmti
