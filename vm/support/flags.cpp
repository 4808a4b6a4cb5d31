#include "support/flags.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "support/options.hpp"

namespace fermata::vm {
namespace {

std::mutex writeable_lock;  // Guards the options that are writeable, which are read only through here.

std::string poll_name() {
  constexpr const char* names[] = {"word", "thread-page", "global-page"};
  return names[static_cast<size_t>(options.safepoint_poll)];
}

}  // namespace

std::string Flag::as_option() const {
  if (const bool* is_on = std::get_if<bool>(&value)) return fmt::format("-XX:{}{}", *is_on ? '+' : '-', name);
  return std::visit([&](const auto& held) { return fmt::format("-XX:{}={}", name, held); }, value);
}

std::vector<Flag> all_flags() {
  const std::lock_guard lock(writeable_lock);
  return {
      {"BiasedLockingBulkRebiasThreshold", options.bulk_rebias_threshold},
      {"BiasedLockingBulkRevokeThreshold", options.bulk_revoke_threshold},
      {"CompactStrings", true},
      {"CrashOnOutOfMemoryError", options.crash_on_out_of_memory},
      {"DisableAttachMechanism", options.disable_attach},
      {"DisableExplicitGC", options.disable_explicit_gc},
      {"EnableDynamicAgentLoading", options.enable_dynamic_agents},
      {"ExitOnOutOfMemoryError", options.exit_on_out_of_memory},
      {"ExplicitGCInvokesConcurrent", options.is_explicit_gc_concurrent},
      {"GuaranteedSafepointInterval", options.guaranteed_safepoint_milliseconds},
      {"HeapDumpOnOutOfMemoryError", options.heap_dump_on_out_of_memory, true},
      {"HeapDumpPath", options.heap_dump_path, true},
      {"InitialHeapSize", options.initial_heap_size},
      {"MaxGCPauseMillis", options.pause_goal_milliseconds},
      {"MaxHeapSize", options.max_heap_size},
      {"MaxJavaStackTraceDepth", options.max_stack_trace_depth},
      {"MaxNewSize", options.young_size},
      {"NewSize", options.young_size},
      {"ObjectAlignmentInBytes", size_t{8}},
      {"PerfDisableSharedMem", options.disable_shared_perf_data},
      {"SafepointPoll", poll_name()},
      {"SafepointTimeout", options.safepoint_timeout},
      {"SafepointTimeoutDelay", options.safepoint_timeout_milliseconds},
      {"ShowCodeDetailsInExceptionMessages", options.helpful_null_pointer_messages},
      {"SlowSafepointMicros", options.slow_safepoint_microseconds},
      {"ThreadStackSize", options.thread_stack_size / kib},
      {"UseBiasedLocking", options.use_biased_locking},
      {"UseCompiler", options.compile},
      {"UseCompressedClassPointers", true},
      {"UseCompressedOops", false},
      {"UseContainerSupport", options.use_container_support},
      {"UseG1GC", false},
      {"UseParallelGC", false},
      {"UsePerfData", options.use_perf_data},
      {"UseSerialGC", false},
      {"UseShenandoahGC", false},
      {"UseSystemMemoryBarrier", options.state_visibility == StateVisibility::membarrier},
      {"UseZGC", false},
  };
}

std::string flag_table() {
  constexpr const char* types[] = {"bool", "size_t", "ccstr"};
  std::string text = "[Global flags]\n";
  for (const Flag& flag : all_flags()) {
    const bool was_given = std::ranges::count(options.arguments, flag.as_option()) != 0;
    text += fmt::format("{:>9} {:<40} = {:<30} {:>12} {}\n", types[flag.value.index()], flag.name,
                        std::visit([](const auto& held) { return fmt::format("{}", held); }, flag.value),
                        flag.is_writeable ? "{manageable}" : "{product}",
                        was_given ? "{command line}" : "{ergonomic}");
  }
  return text;
}

std::optional<Flag> find_flag(std::string_view name) {
  const std::vector<Flag> flags = all_flags();
  const auto found = std::ranges::find(flags, name, &Flag::name);
  return found != flags.end() ? std::optional(*found) : std::nullopt;
}

std::string set_flag(std::string_view name, std::string_view value) {
  const std::optional<Flag> flag = find_flag(name);
  if (!flag) return fmt::format("flag {} does not exist", name);
  if (!flag->is_writeable) return fmt::format("flag '{}' cannot be changed", name);
  const std::lock_guard lock(writeable_lock);
  if (name == "HeapDumpPath") {
    options.heap_dump_path = value;
  } else if (value == "1" || value == "true" || value == "0" || value == "false") {
    options.heap_dump_on_out_of_memory = value == "1" || value == "true";
  } else {
    return fmt::format("flag value of {} must be a boolean (1/0 or true/false)", name);
  }
  return {};
}

}  // namespace fermata::vm
