// JVMTI's functions that start, interrupt and stop threads.
#include "runtime/continuations/stack_pictures.hpp"
#include "runtime/invoke/calls.hpp"
#include "runtime/lifecycle/threads.hpp"
#include "safepoints/safepoints.hpp"
#include "service/agents/core/posting.hpp"
#include "service/agents/execution/stack_access.hpp"
#include "threads/waiting.hpp"

namespace fermata::vm::jvmti {
namespace {

struct AgentThread {
  Environment* environment;
  jvmtiStartFunction function;
  const void* argument;
};

// By Thread.getId, until each has begun to run. Under settings_lock.
auto& starting = immortal<std::unordered_map<int64_t, AgentThread>>();

AgentThread take_start(Ref object) {
  const std::lock_guard lock(settings_lock);
  return starting.extract(thread_fields::id.get(object)).mapped();
}

void run_agent_thread(JavaThread& thread, Environment& environment, jthread reference,
                      jvmtiStartFunction function, const void* argument, jint priority) {
  const Handle object = named_thread(thread, reference);
  require(!is_virtual_thread(object), unsupported_operation_error);
  require_pointers(function);
  require(priority >= JVMTI_THREAD_MIN_PRIORITY && priority <= JVMTI_THREAD_MAX_PRIORITY,
          JVMTI_ERROR_INVALID_PRIORITY);
  {
    const std::lock_guard lock(settings_lock);
    require(thread_fields::status.get(object) == ThreadStatus::fresh &&
                starting.emplace(thread_fields::id.get(object), AgentThread{&environment, function, argument})
                    .second,
            JVMTI_ERROR_INVALID_THREAD);
  }
  thread_fields::daemon.set(object, true);
  thread_fields::priority.set(object, priority);
  try {
    launch_thread(thread, object, [](JavaThread& self) {
      const AgentThread start = take_start(self.object);
      const CallOut call_out(self);
      start.function(start.environment, jni::env_of(self), const_cast<void*>(start.argument));
    });
  } catch (const JavaException&) {
    take_start(object);
    throw;
  }
}

void interrupt_platform_thread(Ref target) {
  thread_fields::interrupted.atomic(target).store(true);  // Pairs with the load of a waiting thread.
  wake_interrupted_thread(target);
}

void interrupt(JavaThread& thread, Environment& environment, jthread reference) {
  static constinit KnownMethod interrupt_method{"java/lang/Thread", "interrupt", "()V"};
  require_capability(capabilities_of(environment).can_signal_thread);
  const Handle target = require_alive(named_thread(thread, reference));
  is_virtual_thread(target) ? interrupt_method.call_virtual(thread, target)
                            : interrupt_platform_thread(target);
}

void stop(JavaThread& thread, Environment& environment, jthread reference, jobject exception) {
  require_capability(capabilities_of(environment).can_signal_thread);
  const Handle target = require_alive(named_thread(thread, reference));
  require(is_instance_of(checked_object(exception), "java/lang/Throwable"), JVMTI_ERROR_INVALID_OBJECT);
  if (is_virtual_thread(target)) require_suspended(thread, target);
  with_stack(thread, target, [&](const HeldFrame& frame) {
    require(frame.owner() != nullptr && frame.owner()->current_object == target.get(),
            JVMTI_ERROR_OPAQUE_FRAME);
    throw_asynchronously(*frame.owner(), jni::object_of(exception));
    interrupt_platform_thread(frame.owner()->object);
  });
}

}  // namespace

void add_thread_control_functions(jvmtiInterface_1_& table) {
  table.RunAgentThread = entry<run_agent_thread, Phases::live>;
  table.InterruptThread = entry<interrupt, Phases::live>;
  table.StopThread = entry<stop, Phases::live>;
}

}  // namespace fermata::vm::jvmti
