#include "service/recorder/periodic_events.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "options/flags.hpp"
#include "options/options.hpp"
#include "platform/release.hpp"
#include "references/java_heap.hpp"
#include "runtime/loading/class_loading.hpp"
#include "service/facts/vm_identity.hpp"
#include "service/recorder/descriptions.hpp"
#include "service/recorder/system_events.hpp"
#include "threads/thread_registry.hpp"

namespace fermata::vm::recorder {
namespace {

void vm_information(const PeriodicRequest& request) {
  using service::initial_property;
  const std::string name = initial_property("java.vm.name");
  const std::string version =
      fmt::format("{} ({}) for linux-amd64 JRE ({})", name, initial_property("java.vm.version"),
                  service::java_version(request.thread));
  request.answer({{"jvmName", name},
                  {"jvmVersion", version},
                  {"jvmArguments", service::vm_arguments()},
                  {"javaArguments", initial_property("sun.java.command")},
                  {"jvmStartTime", start_time_milliseconds()},
                  {"pid", getpid()}});
}

void initial_properties(const PeriodicRequest& request) {
  const BlockedScope blocked(request.thread);
  for (const auto& [key, value] : options.properties) {
    const bool is_overridden = options.property(key) != &value;
    if (!is_overridden && !key.starts_with("jdk.module.")) request.answer({{"key", key}, {"value", value}});
  }
}

template <typename T>
void flags_holding(const PeriodicRequest& request) {
  // By FlagOrigin, in HotSpot's words.
  constexpr std::string_view origins[] = {
      "Default",     "Command line", "Management",       "Environment variable",
      "Config file", "Ergonomic",    "Attach on demand", "JImage resource"};
  const BlockedScope blocked(request.thread);
  for (const Flag& flag : all_flags()) {
    if (const T* value = std::get_if<T>(&flag.value))
      request.answer(
          {{"name", flag.name}, {"value", *value}, {"origin", origins[static_cast<size_t>(flag.origin)]}});
  }
}

void thread_statistics(const PeriodicRequest& request) {
  const ThreadCounts counts = thread_counts();
  request.answer({{"activeCount", counts.live},
                  {"daemonCount", counts.daemons},
                  {"accumulatedCount", counts.started},
                  {"peakCount", counts.peak}});
}

void thread_allocations(const PeriodicRequest& request) {
  survey_listed_threads(request.thread, [&](const JavaThread& each) {
    if (!each.listing.is_counted) return;
    request.answer({{"allocated", each.carrier.allocation_buffer.sample_bytes_allocated()},
                    {"thread", describe_thread(each.object)}});
  });
}

void class_statistics(const PeriodicRequest& request) {
  request.answer({{"loadedClassCount", class_counts.loaded.load()},
                  {"unloadedClassCount", class_counts.unloaded.load()}});
}

void collector_configuration(const PeriodicRequest& request) {
  const size_t processors = options.processor_count, goal = options.pause_goal_milliseconds;
  request.answer(
      {{"youngCollector", collector_names[0]},
       {"oldCollector", collector_names[1]},
       {"parallelGCThreads", options.collector_threads != 0 ? options.collector_threads : processors},
       {"concurrentGCThreads",
        options.marking_threads != 0 ? options.marking_threads : std::max<size_t>(processors / 4, 1)},
       {"isExplicitGCConcurrent", options.is_explicit_gc_concurrent},
       {"isExplicitGCDisabled", options.disable_explicit_gc},
       {"pauseTarget", goal != 0 ? static_cast<int64_t>(goal) : INT64_MIN}});
}

void heap_configuration(const PeriodicRequest& request) {
  request.answer({{"minSize", options.least_heap_size},
                  {"maxSize", options.max_heap_size},
                  {"initialSize", options.initial_heap_size},
                  {"usesCompressedOops", options.compress_references},
                  {"objectAlignment", Object::alignment},
                  {"heapAddressBits", options.compress_references ? 32 : 64}});
}

void heap_usage(const PeriodicRequest& request) {
  const SpaceUsage usage = java_heap->statistics().whole();
  request.answer({{"used", usage.used}, {"committed", usage.committed}, {"max", options.max_heap_size}});
}

constexpr std::pair<std::string_view, void (*)(const PeriodicRequest&)> answers[] = {
    {"jdk.JVMInformation", vm_information},
    {"jdk.InitialSystemProperty", initial_properties},
    {"jdk.BooleanFlag", flags_holding<bool>},
    {"jdk.IntFlag", flags_holding<int32_t>},
    {"jdk.UnsignedLongFlag", flags_holding<size_t>},
    {"jdk.DoubleFlag", flags_holding<double>},
    {"jdk.StringFlag", flags_holding<std::string>},
    {"jdk.JavaThreadStatistics", thread_statistics},
    {"jdk.ThreadAllocationStatistics", thread_allocations},
    {"jdk.ClassLoadingStatistics", class_statistics},
    {"jdk.GCConfiguration", collector_configuration},
    {"jdk.GCHeapConfiguration", heap_configuration},
    {"jdk.GCHeapMemoryUsage", heap_usage},
    {"jdk.OSInformation", system_information},
    {"jdk.CPUInformation", processor_information},
    {"jdk.InitialEnvironmentVariable", environment_variables},
    {"jdk.PhysicalMemory", physical_memory_usage},
    {"jdk.ResidentSetSize", resident_size},
    {"jdk.CPULoad", processor_load},
    {"jdk.ThreadCPULoad", thread_processor_load},
};

}  // namespace

bool emit_periodic_event(JavaThread& thread, int64_t type_id, int64_t ticks, int64_t /*occasion*/) {
  const RecordType* type = settings.is_recording ? find_vm_type(type_id) : nullptr;
  if (type == nullptr) return false;
  const auto* found =
      std::ranges::find_if(answers, [&](const auto& each) { return each.first == type->name; });
  if (found == std::end(answers)) return false;
  found->second({thread, type->id, vm_loaded_at + ticks});
  return true;
}

}  // namespace fermata::vm::recorder
