// Turning -Xlog options into the outputs that log.hpp writes to.
#pragma once

#include <array>
#include <bitset>
#include <string>
#include <string_view>
#include <vector>

#include "logging/log.hpp"
#include "support/basics.hpp"

namespace fermata::vm {

enum class LogLevel : uint8_t { trace, debug, info, warning, error, off };
constexpr std::array<std::string_view, 6> log_level_names{"trace",   "debug", "info",
                                                          "warning", "error", "off"};

struct TopicName {
  std::string_view tags{};  // As HotSpot has them.
  LogLevel level = LogLevel::info;
};

// By LogTopic.
constexpr std::array<TopicName, static_cast<size_t>(LogTopic::count)> log_topics{{
    {"safepoint"},
    {"safepoint", LogLevel::warning},
    {"safepoint", LogLevel::debug},
    {"safepoint", LogLevel::trace},
    {"safepoint,stats"},
    {"safepoint,cleanup"},
    {"handshake"},
    {"handshake,task", LogLevel::debug},
    {"gc"},
    {"class,load"},
    {"class,unload"},
    {"redefine,class,load"},
    {"biasedlocking"},
    {"jfr"},
    {"jfr", LogLevel::warning},
    {"jfr,system"},
    {"jfr,startup"},
}};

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
  std::bitset<log_topics.size()> topics{};
  Decorators decorators{};
  size_t file_count = 5, file_size = 20 * mib;  // No rotation if either is 0.
};

// Standard output, with the warnings, and standard error.
std::vector<LogOutput> default_log_outputs();

// What an -Xlog option asks for that this VM never logs.
struct SilentSelections {
  std::vector<std::string> selections;
  bool are_all = false;  // Then the option has no effect.
};

// Applies what follows "-Xlog:". Throws StartupError.
SilentSelections configure_log(std::vector<LogOutput>& outputs, std::string_view specification);

// Sends one of JDK 8's topics to standard output, or to the file that has the collector's log.
void add_untagged_topic(std::vector<LogOutput>& outputs, LogTopic topic, bool follows_gc);
// The arguments of -Xlog that would set the output up, with spaces between them.
std::string describe_log_output(const LogOutput& output);

// These four are for start-up and for the blocked state.

// Replaces the outputs. One that is open already stays so. Throws StartupError, and then changes nothing.
void open_logs(const std::vector<LogOutput>& outputs);
std::vector<LogOutput> open_log_outputs();
void rotate_logs();
// As -verbose:gc or -verbose:class, by the topic gc or class_load.
void switch_verbose_log(LogTopic topic, bool is_on);

}  // namespace fermata::vm
