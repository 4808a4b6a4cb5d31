#include "service/facts/vm_counters.hpp"

#include <fmt/core.h>

#include <cstring>

#include "collector/generational_collector.hpp"
#include "frames/compiler.hpp"
#include "frames/compiler_counts.hpp"
#include "options/options.hpp"
#include "platform/counters.hpp"
#include "references/java_heap.hpp"
#include "runtime/lifecycle/threads.hpp"
#include "runtime/loading/class_loading.hpp"
#include "service/facts/vm_identity.hpp"
#include "service/stops/summary.hpp"
#include "support/clocks.hpp"

namespace fermata::vm::service {
namespace {

using counters::Unit;
using counters::Variability;

constexpr const char* no_collection = "No GC";

// Each sample names the same counters in the same order, and the first makes them.
class Sample {
 public:
  template <typename Number>
  void set(std::string_view prefix, std::string_view name, Unit unit, Number value) {
    if (next_ == values.size())
      values.push_back(counters::add_number(fmt::format("{}.{}", prefix, name), unit, Variability::variable));
    *values[next_++] = static_cast<int64_t>(value);
  }

  void set_space(std::string_view prefix, const SpaceUsage& space) {
    set(prefix, "used", Unit::bytes, space.used);
    set(prefix, "capacity", Unit::bytes, space.committed);
    set(prefix, "minCapacity", Unit::bytes, 0);
    set(prefix, "maxCapacity", Unit::bytes, space.max);
  }

  void set_collector(std::string_view prefix, const CollectorTotals& totals) {
    set(prefix, "invocations", Unit::events, totals.count);
    set(prefix, "time", Unit::ticks, totals.nanoseconds);
  }

  void set_last_cause(const char* cause) {
    constexpr size_t longest = 79;
    static char* const text = counters::add_text("sun.gc.lastCause", Variability::variable, "", longest);
    std::strncpy(text, cause, longest);
  }

 private:
  static inline Mutex<LockRank::counter_sampling> lock;
  static inline std::vector<int64_t*>& values = immortal<std::vector<int64_t*>>();

  std::lock_guard<decltype(lock)> guard_{lock};
  size_t next_ = 0;
};

void sample_heap(Sample& sample, const HeapStatistics& heap) {
  sample.set_space("sun.gc.generation.0", heap.eden);
  sample.set_space("sun.gc.generation.0.space.0", heap.eden);
  // jstat needs the two survivor spaces, which this heap does without.
  sample.set_space("sun.gc.generation.0.space.1", {});
  sample.set_space("sun.gc.generation.0.space.2", {});
  sample.set_space("sun.gc.generation.1", heap.old);
  sample.set_space("sun.gc.generation.1.space.0", heap.old);
  sample.set_collector("sun.gc.collector.0", heap.young);
  sample.set_collector("sun.gc.collector.1", heap.full);
  sample.set_collector("sun.gc.collector.2", heap.concurrent);
}

// The counts are statistics, with no partners.
void sample_classes(Sample& sample) {
  const int64_t loaded = class_counts.loaded, unloaded = class_counts.unloaded;
  const int64_t loaded_bytes = class_counts.loaded_bytes, unloaded_bytes = class_counts.unloaded_bytes;
  sample.set("java.cls", "loadedClasses", Unit::events, loaded);
  sample.set("java.cls", "unloadedClasses", Unit::events, unloaded);
  sample.set("sun.cls", "loadedBytes", Unit::bytes, loaded_bytes);
  sample.set("sun.cls", "unloadedBytes", Unit::bytes, unloaded_bytes);
  sample.set("sun.cls", "time", Unit::ticks, class_counts.nanoseconds.load());
  // There is no shared archive.
  sample.set("java.cls", "sharedLoadedClasses", Unit::events, 0);
  sample.set("java.cls", "sharedUnloadedClasses", Unit::events, 0);
  sample.set("sun.cls", "sharedLoadedBytes", Unit::bytes, 0);
  sample.set("sun.cls", "sharedUnloadedBytes", Unit::bytes, 0);
}

void sample_metaspace(Sample& sample, const PoolUsages& usages) {
  SpaceUsage metaspace = usages[pools::metaspace];
  if (metaspace.max == no_limit) metaspace.max = metaspace.committed;
  sample.set_space("sun.gc.metaspace", metaspace);
  sample.set_space("sun.gc.compressedclassspace", usages[pools::class_space]);
}

void sample_compiler(Sample& sample) {
  sample.set("sun.ci", "totalCompiles", Unit::events, compiler_counts.compiled.load());
  sample.set("sun.ci", "totalBailouts", Unit::events, compiler_counts.failed.load());
  sample.set("java.ci", "totalTime", Unit::ticks, compilation_nanoseconds.load());
}

const char* latest_cause() {
  const CollectionRecord young = java_collector.history().last(Generation::young),
                         old = java_collector.history().last(Generation::old);
  const char* cause = (young.ended_at > old.ended_at ? young : old).cause;
  return cause != nullptr ? cause : no_collection;
}

void sample_stops(Sample& sample) {
  uint64_t stops = 0, reaching = 0, total = 0;
  for (const fermata_statistics& entry : stop_statistics()) {
    stops += entry.stops;
    reaching += entry.reach.total_ns;
    total += entry.reach.total_ns + entry.operation.total_ns + entry.leave.total_ns;
  }
  const int64_t uptime = uptime_nanoseconds();
  sample.set("sun.rt", "safepoints", Unit::events, stops);
  sample.set("sun.rt", "safepointSyncTime", Unit::ticks, reaching);
  sample.set("sun.rt", "safepointTime", Unit::ticks, total);
  sample.set("sun.rt", "applicationTime", Unit::ticks, uptime - total);
  sample.set("sun.os.hrt", "ticks", Unit::ticks, uptime);
}

void add_constant(std::string_view name, std::string_view value) {
  constexpr size_t longest = kib;
  counters::add_text(name, Variability::constant, value, std::min(value.size(), longest));
}

}  // namespace

void publish_counters(JavaThread& thread) {
  if (!options.use_perf_data) return;
  const std::string version = java_version(thread);
  sample_counters(thread);
  const BlockedScope blocked(thread);
  counters::add_number("sun.os.hrt.frequency", Unit::hertz, Variability::constant, 1'000'000'000);
  counters::add_number("sun.rt.createVmBeginTime", Unit::none, Variability::constant,
                       start_time_milliseconds());
  add_constant("sun.rt.javaCommand", initial_property("sun.java.command"));
  add_constant("java.rt.vmArgs", vm_arguments());
  add_constant("java.rt.vmFlags", "");
  add_constant("sun.gc.cause", no_collection);  // No sample is taken during a pause.
  // The first of 64 digits says whether tools may attach.
  add_constant("sun.rt.jvmCapabilities", fmt::format("{:0<64}", options.disable_attach ? 0 : 1));
  add_constant("java.property.java.version", version);
  for (const char* name : {"java.class.path", "java.home", "java.vm.info", "java.vm.name", "java.vm.vendor",
                           "java.vm.version", "java.vm.specification.version"}) {
    add_constant(fmt::format("java.property.{}", name), initial_property(name));
  }
  counters::mark_ready();
}

void sample_counters(JavaThread& thread) {
  if (!options.use_perf_data) return;
  const HeapStatistics heap = java_heap->statistics();
  const PoolUsages usages = java_collector.pools().measure();
  const char* const cause = latest_cause();
  const ThreadCounts threads = thread_counts();
  const BlockedScope blocked(thread);
  Sample sample;
  sample_heap(sample, heap);
  sample.set_last_cause(cause);
  sample_classes(sample);
  sample_metaspace(sample, usages);
  sample_compiler(sample);
  sample_stops(sample);
  sample.set("java.threads", "live", Unit::none, threads.live);
  sample.set("java.threads", "daemon", Unit::none, threads.daemons);
  sample.set("java.threads", "livePeak", Unit::none, threads.peak);
  sample.set("java.threads", "started", Unit::events, threads.started);
}

}  // namespace fermata::vm::service
