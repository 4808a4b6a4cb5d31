// Reads the collector, the release and the heap's limit out of names, versions and flags.
#include "log/setup.hpp"

#include "text/cursor.hpp"
#include "text/encoding.hpp"
#include "text/search.hpp"

namespace fermata::report {
namespace {

constexpr size_t max_flags = 1 << 16;
constexpr size_t max_version = 100;

// As -Xlog or Flight Recorder names it.
Collector collector_named(std::string_view name) {
  constexpr std::pair<std::string_view, Collector> names[] = {{"Serial", Collector::serial},
                                                              {"Parallel", Collector::parallel},
                                                              {"Concurrent", Collector::cms},
                                                              {"G1", Collector::g1},
                                                              {"Z", Collector::z},
                                                              {"Shenandoah", Collector::shenandoah},
                                                              {"OpenJ9", Collector::openj9}};
  for (const auto& [part, collector] : names)
    if (contains(name, part)) return collector;
  return Collector::unidentified;
}

void learn_version(std::string_view version, Runtime& runtime) {
  runtime.version = valid_utf8(version.substr(0, max_version));
  Cursor cursor(version);
  cursor.take("1.");
  const int64_t release = cursor.integer();
  if (release > 0 && release < Runtime::any_later_release)
    runtime.earliest_release = runtime.latest_release = static_cast<int>(release);
}

void learn_flags(std::string_view flags, Runtime& runtime) {
  runtime.flags = flags.substr(0, max_flags);
  constexpr std::pair<std::string_view, Collector> choices[] = {{"+UseSerialGC", Collector::serial},
                                                                {"+UseParallelGC", Collector::parallel},
                                                                {"+UseParallelOldGC", Collector::parallel},
                                                                {"+UseConcMarkSweepGC", Collector::cms},
                                                                {"+UseG1GC", Collector::g1},
                                                                {"+UseShenandoahGC", Collector::shenandoah}};
  for (const auto& [flag, collector] : choices)
    if (runtime.has_flag(flag)) runtime.collector = collector;
  constexpr std::string_view limit_flag = "-XX:MaxHeapSize=";
  if (const size_t at = flags.find(limit_flag); at != flags.npos) {
    const Bytes limit = Cursor(flags.substr(at + limit_flag.size())).integer();
    if (limit >= megabyte && limit <= max_size) runtime.heap_limit = limit;
  }
}

}  // namespace

void learn_setup(const Record& record, Runtime& runtime) {
  switch (record.kind) {
    case Record::Kind::start:
    case Record::Kind::collector: runtime.collector = collector_named(record.name); break;
    case Record::Kind::generational: runtime.is_generational = true; break;
    case Record::Kind::version: learn_version(record.name, runtime); break;
    case Record::Kind::flags: learn_flags(record.name, runtime); break;
    case Record::Kind::heap_limit: runtime.heap_limit = record.sizes.after; break;
    default: runtime.region_size = record.sizes.after;
  }
}

}  // namespace fermata::report
