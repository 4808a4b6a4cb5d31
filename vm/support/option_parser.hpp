// Filling in `options` from the command line and the environment.
#pragma once

#include <map>
#include <optional>

#include "support/log_setup.hpp"
#include "support/options.hpp"

namespace fermata::vm {

// What has been read so far. Sizes are 0 until given.
struct OptionDraft {
  Options options;
  std::vector<LogOutput> logs = default_log_outputs();
  std::vector<std::string> ignored;
  std::vector<std::string> silent_log_selections;  // Of -Xlog options that are honoured otherwise.
  const char* answer = nullptr;  // To an option that asks a question. It is printed in place of starting.
  std::map<std::string_view, int> numbered_properties;  // How many of each kind.

  size_t max_memory = 0;
  std::optional<double> max_heap_percentage, small_heap_percentage, initial_heap_percentage;
  int processor_count = 0;
  bool verifies_local = false, verifies_remote = true;
  bool prints_stopped_time = false, prints_application_time = false, prints_safepoint_table = false;
  bool prints_gc = false, prints_warnings = true;

  void set_property(std::string_view key, std::string_view value) {
    options.properties.emplace_back(key, value);
  }
};

// Reads `image_options`, JAVA_TOOL_OPTIONS, `arguments` and _JAVA_OPTIONS in this order. Throws StartupError.
OptionDraft read_options(const std::string& java_home, const std::vector<std::string>& arguments,
                         bool ignore_unrecognized, std::string_view image_options = {});

// Opens the logs, and warns once of all that is ignored. Throws StartupError, and then leaves `options` as it
// was.
void adopt_options(OptionDraft draft);

// Applies what follows "-XX:". False if no such flag exists. Throws StartupError.
bool apply_advanced_option(OptionDraft& draft, std::string_view flag);

// False if the option is not the compiler's. Throws StartupError.
bool apply_compiler_option(Options& chosen, std::string_view option);

// Works out the heap's sizes and the processor count. Throws StartupError.
void fit_to_machine(OptionDraft& draft);

}  // namespace fermata::vm
