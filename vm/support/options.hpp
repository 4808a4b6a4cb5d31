// What the user asked for, with every default filled in. Read-only once the VM starts.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "support/basics.hpp"

namespace fermata::vm {

enum class Verification : uint8_t { none, remote, all };

struct AssertionRule {
  std::string name;  // A class or a package with dots; empty for the unnamed package.
  bool is_package, enabled;
};

struct Options {
  std::string java_home;
  std::vector<std::string> arguments;  // As RuntimeMXBean.getInputArguments reports them.
  std::vector<std::pair<std::string, std::string>> properties;      // A later entry overrides an earlier.
  std::vector<std::string> boot_class_path;                         // From -Xbootclasspath/a.
  std::vector<std::pair<std::string, std::string>> module_patches;  // One (module, directory or jar) each.

  size_t max_heap_size = 0, initial_heap_size = 0, young_size = 0;
  size_t thread_stack_size = mib;
  int processor_count = 1;
  bool use_container_support = true;

  Verification verification = Verification::remote;
  bool enable_preview = false;
  bool user_assertions = false, system_assertions = false;
  std::vector<AssertionRule> assertion_rules;  // In the order given.

  bool disable_explicit_gc = false;
  bool exit_on_out_of_memory = false;
  bool helpful_null_pointer_messages = true;
  bool reduce_signal_usage = false;
  size_t max_stack_trace_depth = 1024;  // 0 means no limit.

  bool compile = false;

  // Stress modes.
  bool safepoint_a_lot = false;
  bool verify_heap = false;
  size_t collect_every = 0;  // Collects at every n-th allocation; 0 is off.
};

extern Options& options;

}  // namespace fermata::vm
