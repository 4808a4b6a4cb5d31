// Sending events to the agents that have asked for them.
#pragma once

#include "service/agents/environment.hpp"

namespace fermata::vm::jvmti {

// Cheap. False if no agent wants this event from any thread.
bool is_wanted(jvmtiEvent event);

struct Recipient {
  Environment* environment;
  Callbacks callbacks;
  bool can_retransform;
};

// Whether any agent wants the event from this java.lang.Thread.
bool has_recipient(Ref thread, jvmtiEvent event);
// The oldest environment comes first. Each is asked only when its turn has come, as an earlier one may have
// changed its mind. Local references that `send` makes end with it.
void for_each_recipient(JavaThread& thread, jvmtiEvent event, FunctionRef<void(const Recipient&)> send);

// Drops a thread's or an environment's settings. True if single steps were among them.
bool forget_thread(Ref thread);
bool forget_environment(Environment& environment);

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

}  // namespace fermata::vm::jvmti
