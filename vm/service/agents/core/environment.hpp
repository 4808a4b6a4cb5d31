// One agent's view of the VM through JVMTI, and the way from its calls into the VM.
#pragma once

#include <set>
#include <unordered_map>
#include <vector>

#include "natives/jni/entry.hpp"
#include "service/agents/core/later_versions.hpp"

namespace fermata::vm::jvmti {

using EventSet = uint64_t;
constexpr EventSet bit_of(jvmtiEvent event) { return EventSet{1} << (event - JVMTI_MIN_EVENT_TYPE_VAL); }

struct ThreadSettings {
  EventSet events = 0;
  const void* storage = nullptr;
  std::set<size_t> frame_pops;  // Each frame by the number of its callers.
};

// Never freed, so that an agent is told when it uses a disposed one. A much later one may take its place.
struct Environment : jvmtiEnv {
  // Under settings_lock.
  bool is_disposed = false;
  jvmtiCapabilities capabilities{};
  Callbacks callbacks{};
  // Settled when the environment first enables ClassFileLoadHook.
  std::optional<bool> takes_part_in_retransformation;
  EventSet events = 0;                                  // For every thread.
  std::unordered_map<int64_t, ThreadSettings> threads;  // By Thread.getId.
  const void* storage = nullptr;
  std::vector<std::string> native_prefixes;
};

// Taken in any state. Its holder reaches no safepoint and calls no agent.
extern Mutex<LockRank::agent_settings> settings_lock;
extern std::vector<Environment*>& environments;  // The oldest first.

// Sequentially consistent; its accesses pair with each other.
inline constinit std::atomic<jvmtiPhase> phase{JVMTI_PHASE_ONLOAD};
// The primordial phase has got far enough to be the start phase for those that can_generate_early_vmstart.
inline constinit std::atomic<bool> has_started_early{false};

// Under settings_lock.
jvmtiPhase phase_for(const Environment& environment);

// When a function may be called. JVMTI's own values are not distinct bits.
enum class Phases : uint8_t { any, on_load, on_load_or_live, start_or_live, live };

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

template <typename... Pointers>
void require_pointers(Pointers*... pointers) {
  require(((pointers != nullptr) && ...), JVMTI_ERROR_NULL_POINTER);
}

jvmtiCapabilities capabilities_of(const Environment& environment);
inline void require_capability(unsigned is_possessed) {
  require(is_possessed != 0, JVMTI_ERROR_MUST_POSSESS_CAPABILITY);
}

// Memory that the agent frees with Deallocate.
void* allocate(size_t size);
char* copy_text(std::string_view text);

// For the texts that an agent may decline by passing null. An empty one is given as null.
void give_text(std::string_view text, char** result);

template <typename T>
void give_list(const std::vector<T>& list, jint* count, T** elements) {
  T*& result = checked(elements);
  checked(count) = static_cast<jint>(list.size());
  result = static_cast<T*>(allocate(list.size() * sizeof(T)));  // NOLINT(bugprone-sizeof-expression)
  std::ranges::copy(list, result);
}

// These refuse what is not of the kind. A null thread is the caller, which may be a virtual thread.
Class& checked_class(jclass reference);
Method& checked_method(jmethodID id);  // It may be freed at the next safepoint.
Handle checked_thread(JavaThread& thread, jthread reference);
Handle require_alive(Handle thread);

Handle named_thread(JavaThread& thread, jthread reference);  // Null is no thread here.
Ref checked_object(jobject reference);
Field& checked_field(jclass reference, jfieldID id);

bool is_virtual_thread_alive(Ref target);

// These two put an environment into the list, and take a disposed one out. Under settings_lock.
Environment& open_environment(const jvmtiInterface_1_& functions);
void retire(Environment& environment);

// Runs `body` in the calling thread's running state.
void enter_vm(FunctionRef<void(JavaThread&)> body);

jvmtiError call(jvmtiEnv* environment, Phases phases, FunctionRef<void(Environment&)> body);

template <auto function, Phases phases>
struct Entry;

// A function that takes no JavaThread stays in the native state, and serves unattached threads too.
template <typename... Parameters, void (*function)(Environment&, Parameters...), Phases phases>
struct Entry<function, phases> {
  static jvmtiError JNICALL run(jvmtiEnv* self, Parameters... arguments) {
    return call(self, phases, [&](Environment& environment) { function(environment, arguments...); });
  }
};

template <typename... Parameters, void (*function)(JavaThread&, Environment&, Parameters...), Phases phases>
struct Entry<function, phases> {
  static jvmtiError JNICALL run(jvmtiEnv* self, Parameters... arguments) {
    return call(self, phases, [&](Environment& environment) {
      enter_vm([&](JavaThread& thread) { function(thread, environment, arguments...); });
    });
  }
};

// Whatever `phases` says, a function that takes a JavaThread needs a VM that has started and not died.
template <auto function, Phases phases = Phases::any>
constexpr auto entry = &Entry<function, phases>::run;

// Each topic fills in its part of the table.
void add_class_functions(jvmtiInterface_1_& table);
void add_event_functions(jvmtiInterface_1_& table);
void add_frame_exit_functions(jvmtiInterface_1_& table);
void add_general_functions(jvmtiInterface_1_& table);
void add_heap_iteration_functions(jvmtiInterface_1_& table);
void add_local_functions(jvmtiInterface_1_& table);
void add_module_functions(jvmtiInterface_1_& table);
void add_monitor_functions(jvmtiInterface_1_& table);
void add_raw_monitor_functions(jvmtiInterface_1_& table);
void add_redefinition_functions(jvmtiInterface_1_& table);
void add_sampling_functions(jvmtiInterface_1_& table);
void add_tag_functions(jvmtiInterface_1_& table);
void add_thread_functions(jvmtiInterface_1_& table);
void add_thread_control_functions(jvmtiInterface_1_& table);
void add_thread_group_functions(jvmtiInterface_1_& table);
void add_timer_functions(jvmtiInterface_1_& table);
void add_virtual_thread_functions(jvmtiInterface_1_& table);
void add_watch_functions(jvmtiInterface_1_& table);

}  // namespace fermata::vm::jvmti
