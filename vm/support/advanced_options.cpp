// The -XX options, apart from the compiler's.
#include <fmt/core.h>

#include <algorithm>

#include "support/hotspot_names.hpp"
#include "support/option_parser.hpp"
#include "support/plain_text.hpp"

namespace fermata::vm {
namespace {

bool* switch_named(OptionDraft& draft, std::string_view name) {
  const std::pair<std::string_view, bool*> switches[] = {
      {"BytecodeVerificationLocal", &draft.verifies_local},
      {"BytecodeVerificationRemote", &draft.verifies_remote},
      {"DisableAttachMechanism", &draft.options.disable_attach},
      {"EnableDynamicAgentLoading", &draft.options.enable_dynamic_agents},
      {"HeapDumpOnOutOfMemoryError", &draft.options.heap_dump_on_out_of_memory},
      {"PerfDisableSharedMem", &draft.options.disable_shared_perf_data},
      {"PrintGCApplicationConcurrentTime", &draft.prints_application_time},
      {"PrintGCApplicationStoppedTime", &draft.prints_stopped_time},
      {"PrintSafepointStatistics", &draft.prints_safepoint_table},
      {"StartAttachListener", &draft.options.start_attach_listener},
      {"UseBiasedLocking", &draft.options.use_biased_locking},
      {"UsePerfData", &draft.options.use_perf_data},
      {"CrashOnOutOfMemoryError", &draft.options.crash_on_out_of_memory},
      {"DisableExplicitGC", &draft.options.disable_explicit_gc},
      {"ExitOnOutOfMemoryError", &draft.options.exit_on_out_of_memory},
      {"ExplicitGCInvokesConcurrent", &draft.options.is_explicit_gc_concurrent},
      {"MarkALot", &draft.options.mark_a_lot},
      {"PrintFlagsFinal", &draft.options.print_flags},
      {"PrintGC", &draft.prints_gc},
      {"PrintGCDetails", &draft.prints_gc},
      {"PrintWarnings", &draft.prints_warnings},
      {"ReduceSignalUsage", &draft.options.reduce_signal_usage},
      {"SafepointALot", &draft.options.safepoint_a_lot},
      {"SafepointTimeout", &draft.options.safepoint_timeout},
      {"ShowCodeDetailsInExceptionMessages", &draft.options.helpful_null_pointer_messages},
      {"UseContainerSupport", &draft.options.use_container_support},
      {"VerifyHeap", &draft.options.verify_heap},
  };
  for (const auto& [known, value] : switches) {
    if (known == name) return value;
  }
  return nullptr;
}

// Whether the switch asks for what this VM does anyway.
bool is_satisfied(std::string_view name, bool is_on) {
  constexpr std::string_view either_way =
      " IgnoreUnrecognizedVMOptions UnlockDiagnosticVMOptions UnlockExperimentalVMOptions UseSharedSpaces ";
  constexpr std::string_view always_off = " OmitStackTraceInFastThrow UseCompressedOops ";
  return hotspot::lists(either_way, name) || (!is_on && hotspot::lists(always_off, name));
}

bool apply_switch(OptionDraft& draft, std::string_view name, bool is_on) {
  if (bool* value = switch_named(draft, name)) {
    *value = is_on;
  } else if (name == "UseMembar") {
    draft.options.state_visibility = is_on ? StateVisibility::fence : StateVisibility::serialize_page;
  } else if (name == "UseSystemMemoryBarrier") {
    draft.options.state_visibility = is_on ? StateVisibility::membarrier : StateVisibility::fence;
  } else if (name == "ThreadLocalHandshakes") {
    draft.options.safepoint_poll = is_on ? SafepointPoll::thread_page : SafepointPoll::global_page;
  } else if (name == "PageAlignDirectMemory") {
    draft.set_property("sun.nio.PageAlignDirectMemory", is_on ? "true" : "false");
  } else {
    return is_satisfied(name, is_on);
  }
  return true;
}

class Setting {
 public:
  explicit Setting(std::string_view flag) : flag_(flag), value_(flag), name_(take_until(value_, '=')) {}

  std::string_view name() const { return name_; }
  std::string_view text() const { return value_; }
  size_t size() const { return checked(parse_size(value_)); }

  template <typename Number>
  Number number(Number least, Number most) const {
    const Number number = checked(parse_number<Number>(value_));
    if (number >= least && number <= most) return number;
    throw StartupError{
        fmt::format("Improperly specified VM option '{}': it must be from {} to {}", flag_, least, most)};
  }
  SafepointPoll poll() const {
    if (value_ == "word") return SafepointPoll::word;
    if (value_ == "thread-page") return SafepointPoll::thread_page;
    if (value_ == "global-page") return SafepointPoll::global_page;
    throw StartupError{fmt::format(
        "Improperly specified VM option '{}': it must be word, thread-page or global-page", flag_)};
  }
  double percentage() const { return number(0.0, 100.0); }
  double fraction_as_percentage() const { return 100.0 / number(1, INT32_MAX); }

 private:
  template <typename Number>
  Number checked(std::optional<Number> number) const {
    if (!number) throw StartupError{fmt::format("Improperly specified VM option '{}'", flag_)};
    return *number;
  }

  std::string_view flag_, value_, name_;
};

size_t* size_named(OptionDraft& draft, std::string_view name) {
  if (name == "MaxHeapSize") return &draft.options.max_heap_size;
  if (name == "InitialHeapSize") return &draft.options.initial_heap_size;
  if (name == "NewSize" || name == "MaxNewSize") return &draft.options.young_size;
  if (name == "MaxRAM") return &draft.max_memory;
  return name == "CollectEvery" ? &draft.options.collect_every : nullptr;
}

bool apply_setting(OptionDraft& draft, const Setting& setting) {
  const std::string_view name = setting.name();
  if (size_t* size = size_named(draft, name)) {
    *size = setting.size();
  } else if (name == "SafepointPoll") {
    draft.options.safepoint_poll = setting.poll();
  } else if (name == "SafepointTimeoutDelay") {
    draft.options.safepoint_timeout_milliseconds = setting.number(0, INT32_MAX);
  } else if (name == "SlowSafepointMicros") {
    draft.options.slow_safepoint_microseconds = setting.number(0, INT32_MAX);
  } else if (name == "SafepointBudgetMicros") {
    draft.options.safepoint_budget_microseconds = setting.number(0, INT32_MAX);
  } else if (name == "MaxGCPauseMillis") {
    draft.options.pause_goal_milliseconds = setting.number(1, INT32_MAX);
  } else if (name == "ParallelGCThreads") {
    draft.options.collector_threads = setting.number(0, 1024);
  } else if (name == "InitiatingHeapOccupancyPercent") {
    draft.options.marking_start_percent = std::max(1, setting.number(0, 100));
  } else if (name == "GuaranteedSafepointInterval") {
    draft.options.guaranteed_safepoint_milliseconds = setting.number(0, INT32_MAX);
  } else if (name == "BiasedLockingBulkRebiasThreshold") {
    draft.options.bulk_rebias_threshold = setting.number(1, UINT16_MAX);
  } else if (name == "BiasedLockingBulkRevokeThreshold") {
    draft.options.bulk_revoke_threshold = setting.number(1, UINT16_MAX);
  } else if (name == "BiasedLockingStartupDelay" || name == "PrintSafepointStatisticsCount") {
    setting.number(0, INT32_MAX);  // Biasing starts at once, and each row is printed at once.
  } else if (name == "HeapDumpPath") {
    draft.options.heap_dump_path = setting.text();
  } else if (name == "OnOutOfMemoryError") {
    draft.options.out_of_memory_commands += fmt::format("{};", setting.text());
  } else if (name == "ErrorFile") {
    draft.options.error_file = setting.text();
  } else if (name == "ThreadStackSize") {
    draft.options.thread_stack_size = std::min(setting.size(), gib) * kib;
  } else if (name == "MaxDirectMemorySize") {
    draft.set_property("sun.nio.MaxDirectMemorySize", std::to_string(setting.size()));
  } else if (name == "AutoBoxCacheMax") {
    draft.set_property("java.lang.Integer.IntegerCache.high", std::to_string(setting.number(0, INT32_MAX)));
  } else if (name == "MaxJavaStackTraceDepth") {
    draft.options.max_stack_trace_depth = std::max(0, setting.number(-1, INT32_MAX));
  } else if (name == "ActiveProcessorCount") {
    draft.processor_count = setting.number(-1, INT32_MAX);
  } else if (name == "MaxRAMPercentage") {
    draft.max_heap_percentage = setting.percentage();
  } else if (name == "MinRAMPercentage") {
    draft.small_heap_percentage = setting.percentage();
  } else if (name == "InitialRAMPercentage") {
    draft.initial_heap_percentage = setting.percentage();
  } else if (name == "MaxRAMFraction" || name == "DefaultMaxRAMFraction") {
    draft.max_heap_percentage = setting.fraction_as_percentage();
  } else if (name == "MinRAMFraction") {
    draft.small_heap_percentage = setting.fraction_as_percentage();
  } else if (name == "InitialRAMFraction") {
    draft.initial_heap_percentage = setting.fraction_as_percentage();
  } else {
    return false;
  }
  return true;
}

}  // namespace

bool apply_advanced_option(OptionDraft& draft, std::string_view flag) {
  const bool is_switch = flag.starts_with('+') || flag.starts_with('-');
  const std::string_view name = is_switch ? flag.substr(1) : Setting(flag).name();
  if (is_switch ? apply_switch(draft, name, flag[0] == '+') : apply_setting(draft, Setting(flag)))
    return true;
  const bool names_switch = hotspot::lists(hotspot::switches, name) || switch_named(draft, name) != nullptr;
  if (!names_switch && !hotspot::lists(hotspot::settings, name) && size_named(draft, name) == nullptr)
    return false;
  if (names_switch && !is_switch)
    throw StartupError{fmt::format("Missing +/- setting for VM option '{}'", flag)};
  if (is_switch && !names_switch)
    throw StartupError{fmt::format("Unexpected +/- setting in VM option '{}'", name)};
  if (flag == name)
    throw StartupError{fmt::format("Improperly specified VM option '{}': it needs a value", flag)};
  draft.ignored.push_back(fmt::format("-XX:{}", flag));
  return true;
}

}  // namespace fermata::vm
