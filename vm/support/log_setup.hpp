// Turning -Xlog options into the outputs that log.hpp writes to.
#pragma once

#include <array>
#include <bitset>
#include <string>
#include <string_view>
#include <vector>

#include "support/basics.hpp"

namespace fermata::vm {

// HotSpot's tags for each LogTopic. Every topic is at the level "info".
constexpr std::array<std::string_view, 4> log_topic_tags{"safepoint", "gc", "class,load", "class,unload"};

// In the order in which they are printed.
enum class Decorator : uint8_t {
  time,
  utc_time,
  uptime,
  time_millis,
  uptime_millis,
  time_nanos,
  uptime_nanos,
  hostname,
  pid,
  tid,
  level,
  tags,
  count
};
using Decorators = std::bitset<static_cast<size_t>(Decorator::count)>;

struct LogOutput {
  std::string name;  // "stdout", "stderr", or "file=" and a path that may hold %p and %t.
  std::bitset<log_topic_tags.size()> topics{};
  Decorators decorators{};
  size_t file_count = 5, file_size = 20 * mib;  // No rotation if either is 0.
};

// Applies what follows "-Xlog:". False if it asks for something that this VM never logs. Throws StartupError.
bool configure_log(std::vector<LogOutput>& outputs, std::string_view specification);

// Throws StartupError.
void open_logs(const std::vector<LogOutput>& outputs);

}  // namespace fermata::vm
