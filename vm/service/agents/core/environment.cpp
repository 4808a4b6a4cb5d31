#include "service/agents/core/environment.hpp"

#include <algorithm>
#include <cstdlib>
#include <deque>

#include "objects/core_classes.hpp"
#include "runtime/continuations/stack_pictures.hpp"
#include "runtime/lifecycle/threads.hpp"
#include "runtime/loading/class_loading.hpp"
#include "threads/virtual_thread_fields.hpp"

namespace fermata::vm::jvmti {

Mutex<LockRank::agent_settings> settings_lock;
std::vector<Environment*>& environments = immortal<std::vector<Environment*>>();

namespace {

// Those that have been disposed, the oldest first. Under settings_lock.
auto& retired = immortal<std::deque<Environment*>>();

Environment* vacant_environment() {
  constexpr size_t quarantined = 1024;
  if (retired.size() <= quarantined) return new Environment{};
  Environment* oldest = retired.front();
  retired.pop_front();
  return oldest;
}

// Compares addresses and reads nothing, because the field may be that of an unloaded class.
bool declares(const Class& klass, const Field* field) {
  return std::ranges::any_of(klass.fields, [&](const Field& each) { return &each == field; });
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

Environment& open_environment(const jvmtiInterface_1_& functions) {
  Environment& environment = *environments.emplace_back(vacant_environment());
  environment.functions = &functions;
  environment.is_disposed = false;
  return environment;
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

void give_text(std::string_view text, char** result) {
  if (result != nullptr) *result = text.empty() ? nullptr : copy_text(text);
}

Ref checked_object(jobject reference) {
  require(jni::object_of(reference) != nullptr, JVMTI_ERROR_INVALID_OBJECT);
  return jni::object_of(reference);
}

Field& checked_field(jclass reference, jfieldID id) {
  const Class& klass = checked_class(reference);
  require(!klass.is_primitive(), JVMTI_ERROR_INVALID_CLASS);
  Field* field = jni::field_of(id);
  bool is_member = std::ranges::any_of(
      klass.interface_tables, [&](const InterfaceTable& table) { return declares(*table.interface, field); });
  for (const Class* each = &klass; each != nullptr && !is_member; each = each->super)
    is_member = declares(*each, field);
  require(is_member && field->info != nullptr, JVMTI_ERROR_INVALID_FIELDID);
  return *field;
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

Handle named_thread(JavaThread& thread, jthread reference) {
  require(reference != nullptr, JVMTI_ERROR_INVALID_THREAD);
  return checked_thread(thread, reference);
}

bool is_virtual_thread_alive(Ref target) {
  // Pairs with the JDK's stores.
  const VirtualThreadState state = virtual_thread_fields::state.atomic(target);
  return state >= VirtualThreadState::started && state != VirtualThreadState::terminated;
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
