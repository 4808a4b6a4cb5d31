#include "service/agents/environment.hpp"

#include <cstdlib>
#include <deque>

#include "objects/core_classes.hpp"
#include "platform/release.hpp"
#include "runtime/continuations/stack_pictures.hpp"
#include "runtime/lifecycle/threads.hpp"
#include "runtime/loading/class_loading.hpp"
#include "service/agents/agents.hpp"
#include "service/agents/virtual_threads.hpp"

namespace fermata::vm::jvmti {

Mutex<LockRank::agent_settings> settings_lock;
std::vector<Environment*>& environments = immortal<std::vector<Environment*>>();

namespace {

jvmtiError JNICALL not_available() { return JVMTI_ERROR_NOT_AVAILABLE; }

jvmtiInterface_1_ make_table() {
  std::array<jvmtiError (*)(), sizeof(jvmtiInterface_1_) / sizeof(void*)> refusals{};
  refusals.fill(not_available);
  auto table = std::bit_cast<jvmtiInterface_1_>(refusals);
  for (const auto add : {add_class_functions, add_event_functions, add_general_functions,
                         add_raw_monitor_functions, add_redefinition_functions, add_stepping_functions,
                         add_thread_functions, add_virtual_thread_functions}) {
    add(table);
  }
  return table;
}

// Those that have been disposed, the oldest first. Under settings_lock.
auto& retired = immortal<std::deque<Environment*>>();

Environment* vacant_environment() {
  constexpr size_t quarantined = 1024;
  if (retired.size() <= quarantined) return new Environment{};
  Environment* oldest = retired.front();
  retired.pop_front();
  return oldest;
}

bool is_known_version(jint version) {
  const jint major = (version & JVMTI_VERSION_MASK_MAJOR) >> JVMTI_VERSION_SHIFT_MAJOR;
  const jint minor = (version & JVMTI_VERSION_MASK_MINOR) >> JVMTI_VERSION_SHIFT_MINOR;
  if (major == 1) return minor <= 2;
  // From 13 on, each release of Java is a version.
  return major == 9 || major == 11 ? minor == 0 : major >= 13 && major <= jdk_release().number;
}

bool includes(Phases phases, jvmtiPhase now) {
  switch (now) {
    case JVMTI_PHASE_LIVE: return phases != Phases::on_load;
    case JVMTI_PHASE_ONLOAD: return phases != Phases::start_or_live && phases != Phases::live;
    case JVMTI_PHASE_START: return phases == Phases::any || phases == Phases::start_or_live;
    default: return phases == Phases::any;
  }
}

}  // namespace

jint new_environment(void** result, jint version) {
  if (!is_known_version(version)) return JNI_EVERSION;
  if (phase != JVMTI_PHASE_ONLOAD && (phase != JVMTI_PHASE_LIVE || JavaThread::current == nullptr))
    return JNI_EDETACHED;
  static const jvmtiInterface_1_ table = make_table();
  const std::lock_guard lock(settings_lock);
  Environment& environment = *environments.emplace_back(vacant_environment());
  environment.functions = &table;
  environment.is_disposed = false;
  *result = static_cast<jvmtiEnv*>(&environment);
  return JNI_OK;
}

void retire(Environment& environment) {
  if (environment.is_disposed) return;
  environment = {{environment.functions}, true};
  std::erase(environments, &environment);
  retired.push_back(&environment);
}

jvmtiPhase phase_for(const Environment& environment) {
  const jvmtiPhase now = phase;
  const bool is_early = now == JVMTI_PHASE_PRIMORDIAL && has_started_early &&
                        environment.capabilities.can_generate_early_vmstart;
  return is_early ? JVMTI_PHASE_START : now;
}

jvmtiCapabilities capabilities_of(const Environment& environment) {
  const std::lock_guard lock(settings_lock);
  return environment.capabilities;
}

void* allocate(size_t size) {
  void* memory = size != 0 ? std::malloc(size) : nullptr;
  require(memory != nullptr || size == 0, JVMTI_ERROR_OUT_OF_MEMORY);
  return memory;
}

char* copy_text(std::string_view text) {
  auto* copy = static_cast<char*>(allocate(text.size() + 1));
  copy[text.copy(copy, text.size())] = '\0';
  return copy;
}

Class& checked_class(jclass reference) {
  const Ref mirror = jni::object_of(reference);
  require(mirror != nullptr && mirror->klass() == core.klass, JVMTI_ERROR_INVALID_CLASS);
  return *class_of_mirror(mirror);
}

Method& checked_method(jmethodID id) {
  Method* method = jni::method_of(id);
  require(method != nullptr, JVMTI_ERROR_INVALID_METHODID);
  return *method;
}

Handle checked_thread(JavaThread& thread, jthread reference) {
  const Handle object = reference != nullptr ? jni::handle_of(reference) : Handle(&thread.current_object);
  require(is_instance_of(object, "java/lang/Thread"), JVMTI_ERROR_INVALID_THREAD);
  return object;
}

Handle require_alive(Handle thread) {
  require(is_virtual_thread(thread) ? is_virtual_thread_alive(thread) : record_of(thread) != nullptr,
          JVMTI_ERROR_THREAD_NOT_ALIVE);
  return thread;
}

void enter_vm(FunctionRef<void(JavaThread&)> body) {
  require(has_started_early && phase != JVMTI_PHASE_DEAD, JVMTI_ERROR_WRONG_PHASE);
  require(JavaThread::current != nullptr, JVMTI_ERROR_UNATTACHED_THREAD);
  JavaThread& thread = *JavaThread::current;
  const jni::VmScope scope(thread);
  try {
    body(thread);
  } catch (const JavaException&) {
    const bool is_out_of_memory = is_instance_of(take_pending_exception(thread), errors::out_of_memory);
    throw Refusal{is_out_of_memory ? JVMTI_ERROR_OUT_OF_MEMORY : JVMTI_ERROR_INTERNAL};
  }
}

jvmtiError call(jvmtiEnv* environment, Phases phases, FunctionRef<void(Environment&)> body) {
  auto& own = static_cast<Environment&>(*environment);
  {
    const std::lock_guard lock(settings_lock);
    if (!includes(phases, phase_for(own))) return JVMTI_ERROR_WRONG_PHASE;
    if (own.is_disposed) return JVMTI_ERROR_INVALID_ENVIRONMENT;
  }
  try {
    body(own);
    return JVMTI_ERROR_NONE;
  } catch (const Refusal& refusal) {
    return refusal.error;
  }
}

}  // namespace fermata::vm::jvmti
