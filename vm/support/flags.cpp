#include "support/flags.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "support/options.hpp"

namespace fermata::vm {
namespace {

std::mutex writeable_lock;  // Guards the options that are writeable, which are read only through here.

std::string poll_name(SafepointPoll poll) {
  constexpr const char* names[] = {"word", "thread-page", "global-page"};
  return names[static_cast<size_t>(poll)];
}

std::vector<Flag> flags_of(const Options& chosen) {
  return {
      {"BiasedLockingBulkRebiasThreshold", chosen.bulk_rebias_threshold},
      {"BiasedLockingBulkRevokeThreshold", chosen.bulk_revoke_threshold},
      {"CompactStrings", true},
      {"CrashOnOutOfMemoryError", chosen.crash_on_out_of_memory},
      {"DisableAttachMechanism", chosen.disable_attach},
      {"DisableExplicitGC", chosen.disable_explicit_gc},
      {"EnableDynamicAgentLoading", chosen.enable_dynamic_agents},
      {"ExitOnOutOfMemoryError", chosen.exit_on_out_of_memory},
      {"ExplicitGCInvokesConcurrent", chosen.is_explicit_gc_concurrent},
      {"GuaranteedSafepointInterval", chosen.guaranteed_safepoint_milliseconds},
      {"HeapDumpOnOutOfMemoryError", chosen.heap_dump_on_out_of_memory, true},
      {"HeapDumpPath", chosen.heap_dump_path, true},
      {"InitialHeapSize", chosen.initial_heap_size},
      {"MaxGCPauseMillis", chosen.pause_goal_milliseconds},
      {"MaxHeapSize", chosen.max_heap_size},
      {"MaxJavaStackTraceDepth", chosen.max_stack_trace_depth},
      {"MaxNewSize", chosen.young_size},
      {"NewSize", chosen.young_size},
      {"ObjectAlignmentInBytes", size_t{8}},
      {"PerfDisableSharedMem", chosen.disable_shared_perf_data},
      {"SafepointPoll", poll_name(chosen.safepoint_poll)},
      {"SafepointTimeout", chosen.safepoint_timeout},
      {"SafepointTimeoutDelay", chosen.safepoint_timeout_milliseconds},
      {"ShowCodeDetailsInExceptionMessages", chosen.helpful_null_pointer_messages},
      {"SlowSafepointMicros", chosen.slow_safepoint_microseconds},
      {"ThreadStackSize", chosen.thread_stack_size / kib},
      {"UseBiasedLocking", chosen.use_biased_locking},
      {"UseCompiler", chosen.compile},
      {"UseCompressedClassPointers", true},
      {"UseCompressedOops", false},
      {"UseContainerSupport", chosen.use_container_support},
      {"UseG1GC", false},
      {"UseParallelGC", false},
      {"UsePerfData", chosen.use_perf_data},
      {"UseSerialGC", false},
      {"UseShenandoahGC", false},
      {"UseSystemMemoryBarrier", chosen.state_visibility == StateVisibility::membarrier},
      {"UseZGC", false},
  };
}

bool was_given(const Flag& flag) {
  constexpr std::pair<std::string_view, std::string_view> short_forms[] = {{"InitialHeapSize", "-Xms"},
                                                                           {"MaxHeapSize", "-Xmx"},
                                                                           {"MaxNewSize", "-Xmn"},
                                                                           {"NewSize", "-Xmn"},
                                                                           {"ThreadStackSize", "-Xss"}};
  return std::ranges::any_of(options.arguments, [&](std::string_view argument) {
    return argument == flag.as_option() || argument.starts_with(fmt::format("-XX:{}=", flag.name)) ||
           std::ranges::count(short_forms, std::pair(flag.name, argument.substr(0, 4))) != 0;
  });
}

std::string_view describe_origin(const Flag& flag, const Flag& by_default) {
  if (was_given(flag)) return "{command line}";
  if (flag.value == by_default.value) return "{default}";
  return flag.is_writeable ? "{management}" : "{ergonomic}";
}

}  // namespace

std::string Flag::as_option() const {
  if (const bool* is_on = std::get_if<bool>(&value)) return fmt::format("-XX:{}{}", *is_on ? '+' : '-', name);
  return std::visit([&](const auto& held) { return fmt::format("-XX:{}={}", name, held); }, value);
}

std::vector<Flag> all_flags() {
  const std::lock_guard lock(writeable_lock);
  return flags_of(options);
}

std::string flag_table() {
  constexpr const char* types[] = {"bool", "size_t", "ccstr"};
  std::string text = "[Global flags]\n";
  const std::vector<Flag> flags = all_flags(), defaults = flags_of({});
  for (size_t index = 0; index < flags.size(); ++index) {
    const Flag& flag = flags[index];
    text +=
        fmt::format("{:>9} {:<40} = {:<30} {:>12} {}\n", types[flag.value.index()], flag.name,
                    std::visit([](const auto& held) { return fmt::format("{}", held); }, flag.value),
                    flag.is_writeable ? "{manageable}" : "{product}", describe_origin(flag, defaults[index]));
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
