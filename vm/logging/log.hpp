// -Xlog: lines in HotSpot's unified format.
#pragma once

#include <cstdint>
#include <string_view>

namespace fermata::vm {

// A set of tags at one level. See log_topics in log_setup.hpp.
enum class LogTopic : uint8_t {
  safepoint,
  safepoint_warning,
  safepoint_debug,
  safepoint_trace,
  safepoint_stats,
  safepoint_cleanup,
  handshake,
  handshake_task,
  gc,
  class_load,
  class_unload,
  class_redefinition,
  biased_locking,
  recorder,
  recorder_warning,
  recorder_system,
  recorder_startup,
  // JDK 8's lines, which have no tags and no decorations.
  stopped_time,
  application_time,
  safepoint_table,
  count
};

bool is_logged(LogTopic topic);
// Whether any topic has something to say after each stop.
bool are_stops_logged();
// Writes one decorated line to every output of the topic. It may wait for the disk, so call it in the
// blocked state and never during a stop.
void write_log(LogTopic topic, std::string_view line);

}  // namespace fermata::vm
