// The table of JVMTI's functions, and the environments that agents get for it.
#include "platform/release.hpp"
#include "service/agents/agents.hpp"
#include "service/agents/core/environment.hpp"

namespace fermata::vm::jvmti {
namespace {

jvmtiError JNICALL not_available() { return JVMTI_ERROR_NOT_AVAILABLE; }

jvmtiInterface_1_ make_table() {
  std::array<jvmtiError (*)(), sizeof(jvmtiInterface_1_) / sizeof(void*)> refusals{};
  refusals.fill(not_available);
  auto table = std::bit_cast<jvmtiInterface_1_>(refusals);
  for (const auto add :
       {add_class_functions, add_event_functions, add_frame_exit_functions, add_general_functions,
        add_heap_iteration_functions, add_local_functions, add_module_functions, add_monitor_functions,
        add_raw_monitor_functions, add_redefinition_functions, add_sampling_functions, add_tag_functions,
        add_thread_functions, add_thread_control_functions, add_thread_group_functions, add_timer_functions,
        add_virtual_thread_functions, add_watch_functions}) {
    add(table);
  }
  return table;
}

bool is_known_version(jint version) {
  const jint major = (version & JVMTI_VERSION_MASK_MAJOR) >> JVMTI_VERSION_SHIFT_MAJOR;
  const jint minor = (version & JVMTI_VERSION_MASK_MINOR) >> JVMTI_VERSION_SHIFT_MINOR;
  if (major == 1) return minor <= 2;
  // From 13 on, each release of Java is a version.
  return major == 9 || major == 11 ? minor == 0 : major >= 13 && major <= jdk_release().number;
}

}  // namespace

jint new_environment(void** result, jint version) {
  if (!is_known_version(version)) return JNI_EVERSION;
  if (phase != JVMTI_PHASE_ONLOAD && (phase != JVMTI_PHASE_LIVE || JavaThread::current == nullptr))
    return JNI_EDETACHED;
  static const jvmtiInterface_1_ table = make_table();
  const std::lock_guard lock(settings_lock);
  *result = static_cast<jvmtiEnv*>(&open_environment(table));
  return JNI_OK;
}

}  // namespace fermata::vm::jvmti
