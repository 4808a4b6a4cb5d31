// JVMTI's functions with which an agent chooses its events, and keeps a pointer for each thread.
#include <algorithm>
#include <cstring>

#include "platform/release.hpp"
#include "runtime/continuations/stack_pictures.hpp"
#include "service/agents/core/posting.hpp"
#include "service/agents/execution/modes.hpp"
#include "service/agents/execution/virtual_threads.hpp"

namespace fermata::vm::jvmti {
namespace {

constexpr EventSet of_no_thread =
    bit_of(JVMTI_EVENT_VM_START) | bit_of(JVMTI_EVENT_VM_INIT) | bit_of(JVMTI_EVENT_VM_DEATH) |
    bit_of(JVMTI_EVENT_THREAD_START) | bit_of(JVMTI_EVENT_DATA_DUMP_REQUEST) |
    bit_of(virtual_thread_start_event) | bit_of(JVMTI_EVENT_COMPILED_METHOD_LOAD) |
    bit_of(JVMTI_EVENT_COMPILED_METHOD_UNLOAD) | bit_of(JVMTI_EVENT_DYNAMIC_CODE_GENERATED);

bool allows(const jvmtiCapabilities& can, jvmtiEvent event) {
  if (event >= virtual_thread_start_event) return supports_virtual_threads(can);
  switch (event) {
    case JVMTI_EVENT_SINGLE_STEP: return can.can_generate_single_step_events;
    case JVMTI_EVENT_BREAKPOINT: return can.can_generate_breakpoint_events;
    case JVMTI_EVENT_FIELD_ACCESS: return can.can_generate_field_access_events;
    case JVMTI_EVENT_FIELD_MODIFICATION: return can.can_generate_field_modification_events;
    case JVMTI_EVENT_FRAME_POP: return can.can_generate_frame_pop_events;
    case JVMTI_EVENT_METHOD_ENTRY: return can.can_generate_method_entry_events;
    case JVMTI_EVENT_METHOD_EXIT: return can.can_generate_method_exit_events;
    case JVMTI_EVENT_EXCEPTION:
    case JVMTI_EVENT_EXCEPTION_CATCH: return can.can_generate_exception_events;
    case JVMTI_EVENT_MONITOR_WAIT:
    case JVMTI_EVENT_MONITOR_WAITED:
    case JVMTI_EVENT_MONITOR_CONTENDED_ENTER:
    case JVMTI_EVENT_MONITOR_CONTENDED_ENTERED: return can.can_generate_monitor_events;
    case JVMTI_EVENT_GARBAGE_COLLECTION_START:
    case JVMTI_EVENT_GARBAGE_COLLECTION_FINISH: return can.can_generate_garbage_collection_events;
    case JVMTI_EVENT_OBJECT_FREE: return can.can_generate_object_free_events;
    case JVMTI_EVENT_SAMPLED_OBJECT_ALLOC: return can.can_generate_sampled_object_alloc_events;
    case JVMTI_EVENT_VM_OBJECT_ALLOC: return can.can_generate_vm_object_alloc_events;
    case JVMTI_EVENT_NATIVE_METHOD_BIND: return can.can_generate_native_method_bind_events;
    case JVMTI_EVENT_COMPILED_METHOD_LOAD:
    case JVMTI_EVENT_COMPILED_METHOD_UNLOAD: return can.can_generate_compiled_method_load_events;
    default: return true;
  }
}

void check_event(const Environment& environment, jvmtiEvent event, bool is_on, bool has_thread) {
  const jvmtiEvent last =
      jdk_release().has_virtual_threads ? virtual_thread_end_event : JVMTI_MAX_EVENT_TYPE_VAL;
  require(event >= JVMTI_MIN_EVENT_TYPE_VAL && event <= last, JVMTI_ERROR_INVALID_EVENT_TYPE);
  require(!has_thread || (of_no_thread & bit_of(event)) == 0, JVMTI_ERROR_ILLEGAL_ARGUMENT);
  if (!is_on) return;
  require(event != JVMTI_EVENT_DYNAMIC_CODE_GENERATED, JVMTI_ERROR_NOT_AVAILABLE);
  require_capability(allows(capabilities_of(environment), event));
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
    if (((events & bit_of(event)) != 0) == (mode == JVMTI_ENABLE)) return;
    events ^= bit_of(event);
    auto& takes_part = environment.takes_part_in_retransformation;
    if (event == JVMTI_EVENT_CLASS_FILE_LOAD_HOOK && mode == JVMTI_ENABLE && !takes_part.has_value())
      takes_part = environment.capabilities.can_retransform_classes != 0;
    gather_wanted_events();
  }
  if (phase == JVMTI_PHASE_LIVE) enter_vm([&](JavaThread& thread) { update_modes(thread, bit_of(event)); });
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

void add_event_functions(jvmtiInterface_1_& table) {
  table.SetEventNotificationMode = set_mode_with_reserved;
  table.SetEventCallbacks = entry<set_callbacks, Phases::on_load_or_live>;
  table.SetThreadLocalStorage = entry<set_thread_storage, Phases::start_or_live>;
  table.GetThreadLocalStorage = entry<get_thread_storage, Phases::start_or_live>;
}

}  // namespace fermata::vm::jvmti
