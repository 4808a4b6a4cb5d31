// What the user asked for, with every default filled in. Read-only once the VM starts. The flags that
// tools can change are in flags.hpp.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "support/basics.hpp"

namespace fermata::vm {

enum class Verification : uint8_t { none, remote, all };

// How compiled code polls. The interpreter swaps its dispatch table under global_page.
enum class SafepointPoll : uint8_t { word, thread_page, global_page };
// How a stop learns that a thread has entered or left native code.
enum class StateVisibility : uint8_t { membarrier, fence, serialize_page };

struct AssertionRule {
  std::string name;  // A class or a package with dots; empty for the unnamed package.
  bool is_package, enabled;
};

// A native agent, from -agentlib or -agentpath. -javaagent is the JDK's library "instrument".
struct AgentOption {
  std::string library;
  std::optional<std::string> options;  // An agent can tell none from empty ones.
  bool is_path;
};

struct Options {
  std::string java_home;
  std::vector<std::string> arguments;  // As RuntimeMXBean.getInputArguments reports them.
  std::vector<std::pair<std::string, std::string>> properties;      // A later entry overrides an earlier.
  std::vector<std::string> boot_class_path;                         // From -Xbootclasspath/a.
  std::vector<std::pair<std::string, std::string>> module_patches;  // One (module, directory or jar) each.

  // Tools and agents.
  std::vector<AgentOption> agents;
  std::vector<std::string> recordings;  // The arguments of each -XX:StartFlightRecording.
  std::string recorder_settings;        // Those of -XX:FlightRecorderOptions.
  bool use_perf_data = true, disable_shared_perf_data = false;
  bool disable_attach = false, start_attach_listener = false, enable_dynamic_agents = true;
  std::string error_file = "hs_err_pid%p.log";  // For the report of a crash.
  bool reports_crash_to_stderr = false, reports_crash_to_stdout = false, dumps_core = true;
  std::string crash_commands;  // For the shell, with semicolons or newlines between.
  bool tracks_native_memory = false, prints_native_memory = false;
  size_t guaranteed_safepoint_milliseconds = 1000;  // 0 is never.
  bool use_biased_locking = false;
  size_t bulk_rebias_threshold = 20, bulk_revoke_threshold = 40;  // In revocations for one class.

  size_t max_heap_size = 0, initial_heap_size = 0, least_heap_size = 0;
  bool touches_initial_heap = false, uses_huge_pages = true;
  static constexpr size_t least_young_size = 512 * kib;
  size_t young_size = 0, initial_young_size = 0;  // It grows and shrinks between the two.
  size_t max_metaspace_size = SIZE_MAX, max_class_space_size = gib;
  size_t metaspace_size = 4 * mib;     // Up to here, class metadata is no reason to collect.
  size_t pause_goal_milliseconds = 0;  // 0 lets the collector choose.
  size_t collector_threads = 0;        // That share a young collection; 0 is one for each processor.
  size_t marking_threads = 0;          // 0 is one for every four processors.
  size_t marking_start_percent = 0;    // Of the heap; 0 lets the collector choose.
  size_t thread_stack_size = mib;
  int processor_count = 1;
  bool use_container_support = true;

  Verification verification = Verification::remote;
  bool enable_preview = false, finalizes = true;
  bool warns_of_late_agents = true;  // Unless -XX:+EnableDynamicAgentLoading is given.
  bool user_assertions = false, system_assertions = false;
  std::vector<AssertionRule> assertion_rules;  // In the order given.

  bool disable_explicit_gc = false;
  bool compress_references = true;  // See objects/heap_slot.hpp.
  bool is_explicit_gc_concurrent = true;
  bool exit_on_out_of_memory = false, crash_on_out_of_memory = false;
  std::string out_of_memory_commands;  // For the shell, with semicolons or newlines between.
  bool print_flags = false;
  bool reduce_signal_usage = false;
  size_t max_stack_trace_depth = 1024;  // 0 means no limit.

  bool compile = true;
  bool waits_for_compiler = false;
  int32_t compile_threshold = 600;  // In calls. A loop needs some times as many rounds.
  bool has_second_tier = true;
  int32_t second_tier_threshold = 5000;  // In calls of the first tier's code.
  bool removes_allocations = true, vectorizes = true, preserves_frame_pointer = false;
  size_t code_cache_size = 240 * mib;
  std::vector<std::string> compile_only, compile_exclusions;  // Patterns such as java.lang.String::index*.
  bool inline_calls = true;
  bool emits_polls = true;   // Off only to measure what they cost.
  bool emits_fences = true;  // Off only to show that the litmus tests notice.
  bool counted_loop_polls = true;
  int32_t strip_rounds = 0;  // Of a counted loop between two polls; 0 goes by the cost of its body.
  bool print_compilation = false, print_ir = false, print_assembly = false, write_perf_map = false;
  bool verify_ir = debug_build;
  bool deoptimize_a_lot = false;

  SafepointPoll safepoint_poll = SafepointPoll::word;
  StateVisibility state_visibility = StateVisibility::membarrier;
  bool safepoint_timeout = false;
  size_t safepoint_timeout_milliseconds = 10'000;
  size_t slow_safepoint_microseconds = 100;  // From here on, the log names the last thread to arrive.
  size_t safepoint_budget_microseconds = 0;  // Reports longer stretches without a poll; 0 is off.

  // Stress modes.
  bool mark_a_lot = false;  // Runs one concurrent cycle after another, and each defragments.
  bool safepoint_a_lot = false;
  bool verify_heap = false;
  bool scramble_references = debug_build;  // See objects/heap_slot.hpp.
  size_t collect_every = 0;                // Collects at every n-th allocation; 0 is off.

  // Null if it is not set.
  const std::string* property(std::string_view name) const;
};

extern Options& options;

}  // namespace fermata::vm
