#include "options/flag_bindings.hpp"

#include <algorithm>

namespace fermata::vm {
namespace {

constexpr FlagRange any_size{0, SIZE_MAX}, not_negative{0, INT32_MAX}, positive{1, INT32_MAX},
    percentage{0, 100};

std::vector<FlagBinding> memory_flags(OptionDraft& draft) {
  Options& chosen = draft.options;
  HeapRequest& heap = draft.heap;
  return {
      {"bool", "AlwaysPreTouch", &chosen.touches_initial_heap},
      {"intx", "AutoBoxCacheMax", &draft.box_cache_max, not_negative},
      {"size_t", "CollectEvery", &chosen.collect_every},
      {"size_t", "CompressedClassSpaceSize", &chosen.max_class_space_size, {mib, 3 * gib}},
      {"uint", "ConcGCThreads", &chosen.marking_threads, {0, 1024}},
      {"bool", "DisableExplicitGC", &chosen.disable_explicit_gc},
      {"size_t", "ErgoHeapSizeLimit", &heap.most_by_default},
      {"bool", "ExplicitGCInvokesConcurrent", &chosen.is_explicit_gc_concurrent},
      {"bool", "FlightRecorder", &draft.has_recorder},
      {"size_t", "InitialHeapSize", &chosen.initial_heap_size},
      {"uintx", "InitialRAMFraction", &heap.initial.fraction, positive},
      {"double", "InitialRAMPercentage", &heap.initial.percentage, percentage},
      {"uintx", "InitiatingHeapOccupancyPercent", &chosen.marking_start_percent, percentage},
      {"bool", "MarkALot", &chosen.mark_a_lot},
      {"uint64_t", "MaxDirectMemorySize", &draft.max_direct_memory},
      {"uintx", "MaxGCPauseMillis", &chosen.pause_goal_milliseconds, positive},
      {"size_t", "MaxHeapSize", &chosen.max_heap_size, {1}},
      {"size_t", "MaxMetaspaceSize", &chosen.max_metaspace_size, any_size},
      {"size_t", "MaxNewSize", &chosen.young_size, any_size},
      {"uint64_t", "MaxRAM", &heap.max_memory},
      {"uintx", "MaxRAMFraction", &heap.max.fraction, positive},
      {"double", "MaxRAMPercentage", &heap.max.percentage, percentage},
      {"size_t", "MetaspaceSize", &chosen.metaspace_size},
      {"size_t", "MinHeapSize", &chosen.least_heap_size},
      {"uintx", "MinRAMFraction", &heap.small_max.fraction, positive},
      {"double", "MinRAMPercentage", &heap.small_max.percentage, percentage},
      {"uintx", "NewRatio", &heap.old_per_young, positive},
      {"size_t", "NewSize", &chosen.initial_young_size},
      {"bool", "PageAlignDirectMemory", &draft.aligns_direct_memory},
      {"uint", "ParallelGCThreads", &chosen.collector_threads, {0, 1024}},
      {"bool", "ScrambleReferences", &chosen.scramble_references},
      {"intx", "ThreadStackSize", &draft.stack_kilobytes},
      {"bool", "UseCompressedOops", &chosen.compress_references},
      {"bool", "UseTransparentHugePages", &chosen.uses_huge_pages},
      {"bool", "VerifyHeap", &chosen.verify_heap},
  };
}

std::vector<FlagBinding> compiler_flags(OptionDraft& draft) {
  Options& chosen = draft.options;
  return {
      {"bool", "BackgroundCompilation", &draft.compiles_in_background},
      {"intx", "CompileThreshold", &chosen.compile_threshold, {0, 100'000'000}},
      {"bool", "DeoptimizeALot", &chosen.deoptimize_a_lot},
      {"bool", "DoEscapeAnalysis", &chosen.removes_allocations},
      {"bool", "DumpPerfMapAtExit", &chosen.write_perf_map},
      {"bool", "EmitFences", &chosen.emits_fences},
      {"bool", "EmitPolls", &chosen.emits_polls},
      {"bool", "ImplicitNullChecks", &draft.omits_null_checks},
      {"bool", "Inline", &chosen.inline_calls},
      {"uintx", "LoopStripMiningIter", &chosen.strip_rounds, not_negative},
      {"bool", "OmitStackTraceInFastThrow", &draft.omits_stack_traces},
      {"bool", "PreserveFramePointer", &chosen.preserves_frame_pointer},
      {"bool", "PrintAssembly", &chosen.print_assembly},
      {"bool", "PrintCompilation", &chosen.print_compilation},
      {"bool", "PrintIR", &chosen.print_ir},
      {"uintx", "ReservedCodeCacheSize", &chosen.code_cache_size, {16 * kib, 2 * gib}},  // Calls reach 2 GiB.
      {"intx", "Tier4InvocationThreshold", &chosen.second_tier_threshold, {0, 100'000'000}},
      {"bool", "UseCompiler", &chosen.compile},
      {"bool", "UseCountedLoopSafepoints", &chosen.counted_loop_polls},
      {"bool", "UseSuperWord", &chosen.vectorizes},
      {"bool", "VerifyIR", &chosen.verify_ir},
      {"bool", "WritePerfMap", &chosen.write_perf_map},
  };
}

std::vector<FlagBinding> safepoint_flags(OptionDraft& draft) {
  Options& chosen = draft.options;
  return {
      {"intx", "BiasedLockingBulkRebiasThreshold", &chosen.bulk_rebias_threshold, {1, UINT16_MAX}},
      {"intx", "BiasedLockingBulkRevokeThreshold", &chosen.bulk_revoke_threshold, {1, UINT16_MAX}},
      {"intx", "GuaranteedSafepointInterval", &chosen.guaranteed_safepoint_milliseconds, not_negative},
      {"bool", "PrintGCApplicationConcurrentTime", &draft.prints_application_time},
      {"bool", "PrintGCApplicationStoppedTime", &draft.prints_stopped_time},
      {"bool", "PrintSafepointStatistics", &draft.prints_safepoint_table},
      {"bool", "SafepointALot", &chosen.safepoint_a_lot},
      {"intx", "SafepointBudgetMicros", &chosen.safepoint_budget_microseconds, not_negative},
      {"bool", "SafepointTimeout", &chosen.safepoint_timeout},
      {"intx", "SafepointTimeoutDelay", &chosen.safepoint_timeout_milliseconds, not_negative},
      {"intx", "SlowSafepointMicros", &chosen.slow_safepoint_microseconds, not_negative},
      {"bool", "UseBiasedLocking", &chosen.use_biased_locking},
  };
}

std::vector<FlagBinding> runtime_flags(OptionDraft& draft) {
  Options& chosen = draft.options;
  return {
      {"int", "ActiveProcessorCount", &draft.processor_count, {-1, INT32_MAX}},
      {"bool", "BytecodeVerificationLocal", &draft.verifies_local},
      {"bool", "BytecodeVerificationRemote", &draft.verifies_remote},
      {"bool", "CrashOnOutOfMemoryError", &chosen.crash_on_out_of_memory},
      {"bool", "CreateCoredumpOnCrash", &chosen.dumps_core},
      {"bool", "DisableAttachMechanism", &chosen.disable_attach},
      {"bool", "EnableDynamicAgentLoading", &chosen.enable_dynamic_agents},
      {"ccstr", "ErrorFile", &draft.error_file},
      {"bool", "ErrorFileToStderr", &chosen.reports_crash_to_stderr},
      {"bool", "ErrorFileToStdout", &chosen.reports_crash_to_stdout},
      {"bool", "ExitOnOutOfMemoryError", &chosen.exit_on_out_of_memory},
      {"bool", "MaxFDLimit", &draft.raises_file_limit},
      {"intx", "MaxJavaStackTraceDepth", &draft.stack_trace_depth, {-1, INT32_MAX}},
      {"ccstr", "NativeMemoryTracking", &draft.native_memory_tracking},
      {"ccstrlist", "OnError", &chosen.crash_commands},
      {"ccstrlist", "OnOutOfMemoryError", &chosen.out_of_memory_commands},
      {"bool", "PerfDisableSharedMem", &chosen.disable_shared_perf_data},
      {"bool", "PrintCommandLineFlags", &draft.prints_changed_flags},
      {"bool", "PrintFlagsFinal", &chosen.print_flags},
      {"bool", "PrintGC", &draft.prints_gc},
      {"bool", "PrintGCDetails", &draft.prints_gc_details},
      {"bool", "PrintNMTStatistics", &chosen.prints_native_memory},
      {"bool", "PrintWarnings", &draft.prints_warnings},
      {"bool", "ReduceSignalUsage", &chosen.reduce_signal_usage},
      {"bool", "StartAttachListener", &chosen.start_attach_listener},
      {"bool", "UseContainerSupport", &chosen.use_container_support},
      {"bool", "UsePerfData", &chosen.use_perf_data},
  };
}

std::vector<FlagBinding> writeable_flags(WriteableFlags& initial) {
  std::vector<FlagBinding> bindings{
      {"uintx", "G1PeriodicGCInterval", &initial.periodic_milliseconds},
      {"double", "G1PeriodicGCSystemLoadThreshold", &initial.periodic_load},
      {"bool", "HeapDumpAfterFullGC", &initial.dumps_after_full_collection},
      {"bool", "HeapDumpBeforeFullGC", &initial.dumps_before_full_collection},
      {"intx", "HeapDumpGzipLevel", &initial.gzip_level, {0, 9}},
      {"bool", "HeapDumpOnOutOfMemoryError", &initial.dumps_on_out_of_memory},
      {"ccstr", "HeapDumpPath", &initial.dump_path},
      {"uintx", "MaxHeapFreeRatio", &initial.most_free_percent, percentage},
      {"uintx", "MinHeapFreeRatio", &initial.least_free_percent, percentage},
      {"bool", "PrintClassHistogram", &initial.quit_prints_histogram},
      {"bool", "PrintConcurrentLocks", &initial.quit_prints_locks},
      {"bool", "ShowCodeDetailsInExceptionMessages", &initial.explains_null_pointers},
      {"size_t", "SoftMaxHeapSize", &initial.soft_max_heap_size},
  };
  for (FlagBinding& binding : bindings) binding.is_writeable = true;
  return bindings;
}

// No option changes these, or several change one variable.
std::vector<Flag> facts_about(const Options& chosen) {
  return {
      {"bool", "CompactStrings", true},
      {"intx", "ObjectAlignmentInBytes", size_t{8}},
      {"ccstr", "SafepointPoll", std::string(poll_names[static_cast<size_t>(chosen.safepoint_poll)])},
      {"bool", "UseCompressedClassPointers", true},
      {"bool", "UseG1GC", false},
      {"bool", "UseParallelGC", false},
      {"bool", "UseSerialGC", false},
      {"bool", "UseSharedSpaces", false},
      {"bool", "UseShenandoahGC", false},
      {"bool", "UseSystemMemoryBarrier", chosen.state_visibility == StateVisibility::membarrier},
      {"bool", "UseZGC", false},
  };
}

// Libraries ask about these too. Like any flag without a binding, one that is given is reported as given.
std::vector<Flag> unbound_defaults() {
  return {
      {"intx", "CICompilerCount", size_t{1}},
      {"bool", "ClassUnloading", true},
      {"ccstrlist", "CompileCommand", std::string()},
      {"size_t", "G1HeapRegionSize", size_t{0}},
      {"bool", "IgnoreUnrecognizedVMOptions", false},
      {"uintx", "SurvivorRatio", size_t{6}},
      {"bool", "TieredCompilation", true},
      {"bool", "UseLargePages", false},
      {"bool", "UseNUMA", false},
      {"bool", "UseStringDeduplication", false},
      {"bool", "UseTLAB", true},
  };
}

}  // namespace

Flag FlagBinding::flag() const {
  return {type, std::string(name), std::visit([](auto* held) { return FlagValue(*held); }, variable), range,
          is_writeable};
}

void FlagBinding::store(const FlagValue& value) const {
  std::visit([&]<typename T>(T* held) { *held = std::get<T>(value); }, variable);
}

std::vector<FlagBinding> bind_flags(OptionDraft& draft) {
  std::vector<FlagBinding> all = writeable_flags(draft.writeable);
  for (const auto group : {memory_flags, compiler_flags, safepoint_flags, runtime_flags})
    std::ranges::copy(group(draft), std::back_inserter(all));
  return all;
}

std::vector<Flag> describe_flags(OptionDraft& draft) {
  std::vector<Flag> flags = facts_about(draft.options);
  for (const FlagBinding& binding : bind_flags(draft)) flags.push_back(binding.flag());
  std::ranges::copy_if(unbound_defaults(), std::back_inserter(flags),
                       [&](const Flag& flag) { return !draft.was_given(flag.name); });
  for (const auto& [name, given] : draft.given_flags) {
    const auto known = std::ranges::find(flags, name, &Flag::name);
    Flag& flag = known != flags.end() ? *known : flags.emplace_back(given);
    flag.origin = flag.value == given.value ? given.origin : FlagOrigin::ergonomic;
    flag.was_given = given.origin == FlagOrigin::command_line;
  }
  std::ranges::sort(flags, {}, &Flag::name);
  return flags;
}

}  // namespace fermata::vm
