// Sending events to the agents that have asked for them.
#pragma once

#include "service/agents/environment.hpp"

namespace fermata::vm::jvmti {

// Cheap. False if the phase has no events, or no agent wants this one from any thread.
bool is_wanted(jvmtiEvent event);

struct Recipient {
  Environment* environment;
  jvmtiEventCallbacks callbacks;
  bool can_retransform;
};

// Those that want the event from this thread, which is the caller or stands still.
std::vector<Recipient> recipients_of(const JavaThread& thread, jvmtiEvent event);

// Drops a thread's or an environment's settings. True if single steps were among them.
bool forget_thread(const JavaThread& thread);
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

// `callback` is a member of jvmtiEventCallbacks, and `arguments` follow its JNIEnv.
template <auto callback, typename... Arguments>
void post(JavaThread& thread, jvmtiEvent event, Arguments... arguments) {
  for (const Recipient& recipient : recipients_of(thread, event)) {
    const CallOut call_out(thread);
    if (const auto function = recipient.callbacks.*callback)
      function(recipient.environment, jni::env_of(thread), arguments...);
  }
}

}  // namespace fermata::vm::jvmti
