// What differs between the releases of the JDK that the VM runs. release.cpp has a table for each.
//
// Code elsewhere asks for a difference by its name, and never compares release numbers. A native method that
// only some releases declare needs no field here: a built-in binds where its method exists.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace fermata::vm {

struct Release {
  int number;
  int jni_version;  // The newest, as the release that brought it.
  int64_t main_thread_id;

  // A Thread keeps its group, priority, status and so on in its `holder`, and no group lists its threads.
  bool has_thread_holder;
  bool has_thread_stop;
  bool has_security_manager;
  // MethodHandleNatives is told the constant pool index of what it links.
  bool passes_constant_index;
  // A Class has its modifiers, and whether it is primitive, in fields.
  bool mirrors_modifiers;
  // ClassLoader.findNative is told which method asks, to check its module's native access.
  bool checks_native_access;
  bool has_long_buffer_capacity;  // In the constructor of DirectByteBuffer that JNI uses.
  bool has_virtual_threads;
  // JEP 491. Otherwise the carrier owns them, and a virtual thread that holds one cannot unmount.
  bool virtual_threads_own_monitors;

  bool has_recorder_views;  // jcmd JFR.view. service/recorder/dialect.hpp has the recorder's other
                            // differences.
  // To JVMTI, a thread in Object.wait is not among those that wait to own the monitor.
  bool tells_waiters_from_entrants;
  bool hides_yield_from_agents;  // The frames of Continuation.yield, in an unmounted thread.

  // A NoSuchFieldError names the class and the type too.
  bool describes_missing_field;
  bool has_reworded_supertype_errors;

  // Of the log line of a stop.
  bool logs_cleanup_time, logs_leaving_time, logs_thread_counts;
  // A thread dump has the kernel's id for a thread in decimal, and twice.
  bool dumps_decimal_thread_ids;

  // What HotSpot takes on its command line beyond support/hotspot_names.hpp, and in that form.
  std::string_view long_options, switches, settings, log_tags;

  uint16_t class_file_version() const { return major_version_of_release_0 + number; }
  static constexpr int major_version_of_release_0 = 44;
};

// Null if the VM does not run that release.
const Release* find_release(int number);
// "17, 21 or 25".
std::string supported_releases();

// Start-up chooses, before it reads any option. Until then it is the oldest.
void choose_release(const Release& release);
inline const Release& jdk_release() {
  extern const Release* chosen_release;
  return *chosen_release;
}

}  // namespace fermata::vm
