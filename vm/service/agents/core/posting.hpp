// Sending events to the agents that have asked for them.
#pragma once

#include "service/agents/core/environment.hpp"

namespace fermata::vm::jvmti {

// Cheap. All that any agent wants from any thread.
EventSet wanted_events();
// After a change to an environment's events. Under settings_lock.
void gather_wanted_events();
// False if no agent wants this event from any thread.
inline bool is_wanted(jvmtiEvent event) { return (wanted_events() & bit_of(event)) != 0; }

struct Recipient {
  Environment* environment;
  Callbacks callbacks;
  bool can_retransform;
};

// Whether any agent wants any of the events from this java.lang.Thread.
bool has_recipient(Ref thread, EventSet events);
// The oldest environment comes first. Each is asked only when its turn has come, as an earlier one may have
// changed its mind. Local references that `send` makes end with it.
void for_each_recipient(JavaThread& thread, jvmtiEvent event, FunctionRef<void(const Recipient&)> send);

// Drops a thread's or an environment's settings, and gives the events that were among them.
EventSet forget_thread(Ref thread);
EventSet forget_environment(Environment& environment);

// Around a call of an agent. Its local references end with it, and so does any exception that it leaves.
class CallOut {
 public:
  [[nodiscard]] explicit CallOut(JavaThread& thread);
  ~CallOut();
  CallOut(const CallOut&) = delete;
  CallOut& operator=(const CallOut&) = delete;

 private:
  JavaThread& thread_;
  Root earlier_exception_;
  LocalScope references_;
  size_t outer_fixed_scopes_;
};

// Each agent gets references of its own, because it may delete them.
template <typename Argument>
auto for_agent(JavaThread& thread, Argument argument) {
  if constexpr (std::is_same_v<Argument, Handle>) {
    return jni::new_local(thread, argument);
  } else if constexpr (std::is_same_v<Argument, Class*>) {
    return jni::new_local_class(thread, argument);
  } else {
    return argument;
  }
}

// `callback` is a member of Callbacks, and `arguments` follow its JNIEnv.
template <auto callback, typename... Arguments>
void send(JavaThread& thread, const Recipient& recipient, Arguments... arguments) {
  const auto function = recipient.callbacks.*callback;
  if (function == nullptr) return;
  [&](auto... converted) {
    const CallOut call_out(thread);
    function(recipient.environment, jni::env_of(thread), converted...);
  }(for_agent(thread, arguments)...);
}

template <auto callback, typename... Arguments>
void post(JavaThread& thread, jvmtiEvent event, Arguments... arguments) {
  for_each_recipient(thread, event,
                     [&](const Recipient& recipient) { send<callback>(thread, recipient, arguments...); });
}

// For an event whose first argument is the current thread.
template <auto callback, typename... Arguments>
void post_from_thread(JavaThread& thread, jvmtiEvent event, Arguments... arguments) {
  post<callback>(thread, event, Handle(&thread.current_object), arguments...);
}

// Where a frame is, as agents see it.
jvmtiFrameInfo place_of(Method* method, uint32_t bci);

// A value of this type for one agent. `object` stands for a reference, which may have moved since.
jvalue agent_value(JavaThread& thread, Type type, Slot number, Handle object);

}  // namespace fermata::vm::jvmti
