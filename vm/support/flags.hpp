// The -XX flags as tools see them: jinfo, jcmd and HotSpotDiagnosticMXBean. Besides the VM's own, these are
// the flags of HotSpot that libraries ask about, with the values that describe this VM.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace fermata::vm {

struct Flag {
  std::string_view name;
  std::variant<bool, size_t, std::string> value;
  bool is_writeable = false;

  // As on the command line, such as "-XX:+UsePerfData".
  std::string as_option() const;
};

// Sorted by name.
std::vector<Flag> all_flags();
// A line for each, in the columns of HotSpot's -XX:+PrintFlagsFinal.
std::string flag_table();
std::optional<Flag> find_flag(std::string_view name);
// Returns why it cannot be done, or empty text.
std::string set_flag(std::string_view name, std::string_view value);

}  // namespace fermata::vm
