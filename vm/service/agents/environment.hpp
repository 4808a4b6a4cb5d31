// One agent's view of the VM through JVMTI, and the way from its calls into the VM.
#pragma once

#include <jvmti.h>

#include <mutex>
#include <unordered_map>
#include <vector>

#include "natives/jni/entry.hpp"

namespace fermata::vm::jvmti {

using EventSet = uint64_t;
constexpr EventSet bit_of(jvmtiEvent event) { return EventSet{1} << (event - JVMTI_MIN_EVENT_TYPE_VAL); }

struct ThreadSettings {
  EventSet events = 0;
  const void* storage = nullptr;
};

// Never freed, so that an event on its way may still look at a disposed one.
struct Environment : jvmtiEnv {
  // Under settings_lock.
  bool is_disposed = false;
  jvmtiCapabilities capabilities{};
  jvmtiEventCallbacks callbacks{};
  EventSet events = 0;                                  // For every thread.
  std::unordered_map<int64_t, ThreadSettings> threads;  // By Thread.getId.
  const void* storage = nullptr;
  std::vector<std::string> native_prefixes;
};

// Taken in any state. Its holder reaches no safepoint and calls no agent.
extern std::mutex settings_lock;
extern std::vector<Environment*>& environments;  // The oldest first.

// Sequentially consistent; its accesses pair with each other.
inline constinit std::atomic<jvmtiPhase> phase{JVMTI_PHASE_ONLOAD};

// Ends a function with an error.
struct Refusal {
  jvmtiError error;
};

inline void require(bool condition, jvmtiError otherwise) {
  if (!condition) throw Refusal{otherwise};
}

// What a pointer of the agent's points to.
template <typename T>
T& checked(T* pointer) {
  require(pointer != nullptr, JVMTI_ERROR_NULL_POINTER);
  return *pointer;
}

jvmtiCapabilities capabilities_of(const Environment& environment);
inline void require_capability(unsigned is_possessed) {
  require(is_possessed != 0, JVMTI_ERROR_MUST_POSSESS_CAPABILITY);
}

// Memory that the agent frees with Deallocate.
void* allocate(size_t size);
char* copy_text(std::string_view text);

template <typename T>
void give_list(const std::vector<T>& list, jint* count, T** elements) {
  checked(count) = static_cast<jint>(list.size());
  T*& result = checked(elements);
  result = static_cast<T*>(allocate(list.size() * sizeof(T)));  // NOLINT(bugprone-sizeof-expression)
  std::ranges::copy(list, result);
}

// These refuse what is not of the kind. A null thread is the caller.
Class& checked_class(jclass reference);
Method& checked_method(jmethodID id);
Handle checked_thread(JavaThread& thread, jthread reference);

// Runs `body` in the calling thread's running state.
void enter_vm(FunctionRef<void(JavaThread&)> body);

jvmtiError call(jvmtiEnv* environment, FunctionRef<void(Environment&)> body);

template <auto function>
struct Entry;

// A function that takes no JavaThread stays in the native state, and serves unattached threads too.
template <typename... Parameters, void (*function)(Environment&, Parameters...)>
struct Entry<function> {
  static jvmtiError JNICALL run(jvmtiEnv* self, Parameters... arguments) {
    return call(self, [&](Environment& environment) { function(environment, arguments...); });
  }
};

template <typename... Parameters, void (*function)(JavaThread&, Environment&, Parameters...)>
struct Entry<function> {
  static jvmtiError JNICALL run(jvmtiEnv* self, Parameters... arguments) {
    return call(self, [&](Environment& environment) {
      enter_vm([&](JavaThread& thread) { function(thread, environment, arguments...); });
    });
  }
};

template <auto function>
constexpr auto entry = &Entry<function>::run;

// Each topic fills in its part of the table.
void add_class_functions(jvmtiInterface_1_& table);
void add_event_functions(jvmtiInterface_1_& table);
void add_general_functions(jvmtiInterface_1_& table);
void add_raw_monitor_functions(jvmtiInterface_1_& table);
void add_redefinition_functions(jvmtiInterface_1_& table);
void add_stepping_functions(jvmtiInterface_1_& table);
void add_thread_functions(jvmtiInterface_1_& table);

}  // namespace fermata::vm::jvmti
