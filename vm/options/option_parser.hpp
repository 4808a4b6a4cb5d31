// Filling in `options` from the command line and the environment.
#pragma once

#include <map>

#include "logging/log_setup.hpp"
#include "options/flags.hpp"
#include "options/options.hpp"

namespace fermata::vm {

// By SafepointPoll.
constexpr std::string_view poll_names[] = {"word", "thread-page", "global-page"};

// Two ways to ask for the same.
struct ShareOfMemory {
  size_t fraction;  // 4 is a quarter.
  double percentage = 100.0 / static_cast<double>(fraction);
};

// What the heap's sizes follow from, where they are not given.
struct HeapRequest {
  size_t max_memory = 128 * gib;
  ShareOfMemory max{4}, small_max{2}, initial{64};
  size_t most_by_default = 0;
  size_t old_per_young = 2;
};

// The first values of the flags that tools can change.
struct WriteableFlags {
  bool dumps_on_out_of_memory = false, dumps_before_full_collection = false,
       dumps_after_full_collection = false;
  std::string dump_path;
  int32_t gzip_level = 0;
  bool quit_prints_histogram = false, quit_prints_locks = false;
  bool explains_null_pointers = true;
  // The collector heeds none of these.
  size_t least_free_percent = 40, most_free_percent = 70, soft_max_heap_size = 0, periodic_milliseconds = 0;
  double periodic_load = 0;
};

// What has been read so far. Sizes are 0 until given.
struct OptionDraft {
  Options options;
  std::vector<LogOutput> logs = default_log_outputs();
  std::vector<std::string> ignored;
  std::vector<std::string> silent_log_selections;  // Of -Xlog options that are honoured otherwise.
  std::string answer;  // To an option that asks a question. It is printed in place of starting.
  std::map<std::string_view, int> numbered_properties;  // How many of each kind.

  std::map<std::string, Flag, std::less<>>
      given_flags;          // By name, each with the last value that it was given.
  std::vector<Flag> flags;  // All, once every option has been read.

  HeapRequest heap;
  WriteableFlags writeable;
  size_t stack_kilobytes = Options().thread_stack_size / kib, max_direct_memory = 0;
  int32_t processor_count = -1, box_cache_max = 128, stack_trace_depth = 1024;
  std::string error_file, native_memory_tracking = "off";
  bool aligns_direct_memory = false, compiles_in_background = true, omits_stack_traces = true;
  bool raises_file_limit = true, omits_null_checks = true;
  bool has_recorder = false;  // As on HotSpot, only an explicit false turns it off.
  bool verifies_local = false, verifies_remote = true;
  bool prints_stopped_time = false, prints_application_time = false, prints_safepoint_table = false;
  bool prints_gc = false, prints_gc_details = false, prints_changed_flags = false, prints_warnings = true;

  bool was_given(std::string_view flag) const { return given_flags.contains(flag); }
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
bool apply_advanced_option(OptionDraft& draft, std::string_view text, FlagOrigin origin);
// For another spelling of a flag, such as -Xmx. HotSpot reports those as given on the command line.
void apply_as_flag(OptionDraft& draft, std::string_view text);

// Each is false for an option that is not its own. The second takes what follows "-XX:".
bool apply_execution_mode(OptionDraft& draft, std::string_view option);
bool apply_compiler_setting(OptionDraft& draft, std::string_view text);

// Works out the sizes of memory and the processor count. Throws StartupError.
void fit_to_machine(OptionDraft& draft);

}  // namespace fermata::vm
