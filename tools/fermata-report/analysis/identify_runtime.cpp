// Rotation, grep and -Xlog:safepoint all leave a log without its header.
#include "analysis/identify_runtime.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/operations.hpp"

namespace fermata::report {
namespace {

void narrow_release(Runtime& runtime, int earliest, int latest = Runtime::any_later_release) {
  if (earliest > runtime.latest_release || latest < runtime.earliest_release) return;
  runtime.earliest_release = std::max(runtime.earliest_release, earliest);
  runtime.latest_release = std::min(runtime.latest_release, latest);
}

void suggest_collector(Runtime& runtime, Collector collector) {
  // CMS can use the serial collector's young generation.
  const bool is_cms = runtime.collector == Collector::serial && collector == Collector::cms;
  if (runtime.collector == Collector::unidentified || is_cms) runtime.collector = collector;
}

}  // namespace

void identify_runtime(Summary& summary) {
  Runtime& runtime = summary.jvm.runtime;
  if (std::ranges::any_of(summary.culprits, &Culprit::has_state) ||
      summary.collector.stalls[static_cast<size_t>(StallKind::assist)].duration.count() > 0)
    runtime.collector = Collector::fermata;
  for (const OperationTimes& operation : summary.operations) {
    suggest_collector(runtime, collector_of_operation(operation.name));
    runtime.is_generational |=
        operation.name.starts_with('Z') && contains_any(operation.name, {"Young", "Old"});
    if (operation.name.starts_with("XMark")) narrow_release(runtime, 21, 23);
  }
  for (size_t index = 0; index < summary.collector.by_type.size(); ++index) {
    if (summary.collector.by_type[index].count == 0) continue;
    const CollectionType& type = summary.log.collection_types[index];
    suggest_collector(runtime, type.collector);
    runtime.is_generational |= type.is_young_only || contains(type.name, "Major");
    if (type.is_jdk8_form) narrow_release(runtime, 7, 8);
    // Shenandoah's port to JDK 8 uses the same names, and a recording has no such forms.
    if (!type.is_jdk8_form && runtime.collector != Collector::shenandoah &&
        runtime.collector != Collector::openj9 && !summary.log.has_recording)
      narrow_release(runtime, 9);
  }
  if (runtime.collector == Collector::fermata) return narrow_release(runtime, 17);
  if (summary.count(Form::one_line) + summary.count(Form::nanosecond_table) > 0) narrow_release(runtime, 13);
  if (summary.count(Form::stopped_line) + summary.count(Form::millisecond_table) > 0)
    narrow_release(runtime, 7, 12);
  if (runtime.collector == Collector::cms) narrow_release(runtime, 7, 13);
  if (runtime.collector == Collector::z) narrow_release(runtime, runtime.is_generational ? 21 : 11);
}

std::string describe_runtime(const Runtime& runtime) {
  std::string text(name_of(runtime.collector));
  if (runtime.is_generational && !text.empty()) text = "generational " + text;
  if (runtime.version.empty()) return text;
  return fmt::format("{}{}JDK {}", text, text.empty() ? "" : " on ", runtime.version);
}

}  // namespace fermata::report
