// Each thread flushes its own events, so a chunk is in no order. They are gathered by the id of their
// collection or safepoint, and then sorted by time.
#include "formats/jfr_events.hpp"

#include <algorithm>
#include <map>

#include "formats/jfr_chunk.hpp"
#include "text/search.hpp"
#include "text/sorting.hpp"

namespace fermata::report {
namespace {

using Kind = Record::Kind;
using Fields = JfrChunk::Fields;

struct Span {
  Nanos end = unknown;
  Nanos duration = 0;

  Nanos begin() const { return end - duration; }
};

struct RecordedCollection {
  Span span;
  std::string collector, cause;
  SizeChange heap;
  CpuTimes cpu;
  Bytes metadata = unknown;
  bool is_mixed = false, begins_cycle = false, evacuation_failed = false;
  std::vector<std::pair<Span, std::string>> pauses;

  bool is_full() const {
    return collector == "G1Full" || collector == "SerialOld" || collector == "ParallelOld";
  }
  bool is_concurrent() const { return collector.starts_with('Z') || collector == "Shenandoah"; }
};

struct RecordedSafepoint {
  Span reaching, operation;
  std::string name;
};

Bytes checked_size(int64_t size) { return size >= 0 && size <= max_size ? size : unknown; }

class RecordingParser {
 public:
  RecordingParser(std::string_view chunk, std::vector<Record>& records, std::deque<std::string>& names)
      : chunk_(chunk), records_(records), names_(names) {}

  void parse() {
    chunk_.for_each_event({"jdk.JVMInformation", "jdk.GCConfiguration", "jdk.GCHeapConfiguration"},
                          [&](auto type, auto& fields) { read_setup(type, fields); });
    chunk_.for_each_event(
        {"jdk.GarbageCollection", "jdk.GCPhasePause", "jdk.GCHeapSummary", "jdk.MetaspaceSummary",
         "jdk.GCCPUTime", "jdk.G1GarbageCollection", "jdk.EvacuationFailed"},
        [&](auto type, auto& fields) { read_collection(type, fields); });
    chunk_.for_each_event({"jdk.SafepointBegin", "jdk.ExecuteVMOperation", "jdk.ZAllocationStall"},
                          [&](auto type, auto& fields) { read_wait(type, fields); });
    for (const auto& [id, collection] : collections_) add_collection(id, collection);
    std::ranges::sort(pause_ends_);
    for (const auto& [id, safepoint] : safepoints_) add_safepoint(safepoint);
    sort_stably(records_, std::less(), [](const Record& record) { return record.time.wall; });
  }

 private:
  // A record that goes with an event takes the event's time, which keeps them together in the sort.
  Record& add(Kind kind, Nanos time, std::string_view name = {}) {
    Record& record = add_record(records_, kind);
    record.time.wall = time;
    if (!name.empty()) record.name = names_.emplace_back(name);
    return record;
  }

  Span span_of(const Fields& fields) const {
    const Nanos duration = std::clamp<Nanos>(chunk_.duration_of(fields.number("duration")), 0, max_pause);
    return {chunk_.wall_clock_at(fields.number("startTime")) + duration, duration};
  }

  void read_setup(std::string_view type, const Fields& fields) {
    if (type == "jdk.GCConfiguration") {
      add(Kind::collector, unknown, fields.text("oldCollector"));
    } else if (type == "jdk.GCHeapConfiguration") {
      add(Kind::heap_limit, unknown).sizes = {.after = checked_size(fields.number("maxSize"))};
    } else {
      add(Kind::flags, unknown, fields.text("jvmArguments"));
      const std::string_view banner = fields.text("jvmVersion");
      if (const size_t at = banner.find("JRE ("); at != banner.npos)
        add(Kind::version, unknown, banner.substr(at + 5, banner.find(')', at) - at - 5));
    }
  }

  void read_collection(std::string_view type, const Fields& fields) {
    RecordedCollection& collection = collections_[static_cast<int32_t>(fields.number("gcId") & INT32_MAX)];
    const bool is_before = fields.text("when") == "Before GC";
    if (type == "jdk.GarbageCollection") {
      collection.span = span_of(fields);
      collection.collector = fields.text("name");
      collection.cause = fields.text("cause");
    } else if (type == "jdk.GCPhasePause") {
      collection.pauses.emplace_back(span_of(fields), fields.text("name"));
    } else if (type == "jdk.GCHeapSummary") {
      (is_before ? collection.heap.before : collection.heap.after) = checked_size(fields.number("heapUsed"));
      if (!is_before) collection.heap.capacity = checked_size(fields.number("committedSize"));
    } else if (type == "jdk.MetaspaceSummary") {
      if (!is_before) collection.metadata = checked_size(fields.number("used"));
    } else if (type == "jdk.GCCPUTime") {
      collection.cpu = {fields.number("userTime"), fields.number("systemTime"), fields.number("realTime")};
    } else if (type == "jdk.G1GarbageCollection") {
      collection.is_mixed = fields.text("type") == "Mixed";
      collection.begins_cycle = contains_any(fields.text("type"), {"Concurrent Start", "Initial Mark"});
    } else {
      collection.evacuation_failed = true;
    }
  }

  void read_wait(std::string_view type, const Fields& fields) {
    const Span span = span_of(fields);
    if (type == "jdk.ZAllocationStall") {
      add(Kind::stall, span.end, fields.text("eventThread")).duration = span.duration;
    } else if (type == "jdk.SafepointBegin") {
      safepoints_[fields.number("safepointId")].reaching = span;
    } else if (fields.number("safepoint") == 1) {
      RecordedSafepoint& safepoint = safepoints_[fields.number("safepointId")];
      // Operations may nest or share a safepoint.
      if (span.duration >= safepoint.operation.duration) safepoint.name = fields.text("operation");
      const Span before = safepoint.operation.end == unknown ? span : safepoint.operation;
      const Nanos end = std::max(span.end, before.end);
      safepoint.operation = {end, end - std::min(span.begin(), before.begin())};
    }
  }

  static std::string label_of(const RecordedCollection& collection, const std::string& phase) {
    std::string label = phase;
    if (collection.is_full())
      label = "Pause Full";
    else if (!phase.starts_with("Pause "))
      label = contains_any(collection.collector, {"New", "Scavenge"}) ? "Pause Young" : "Pause Mark";
    if (collection.is_mixed) label += " (Mixed)";
    if (collection.begins_cycle) label += " (Concurrent Start)";
    if (!collection.cause.empty()) label += " (" + collection.cause + ")";
    return collection.evacuation_failed ? label + " (Evacuation Failure)" : label;
  }

  void add_collection(int32_t id, const RecordedCollection& collection) {
    const bool has_sizes = collection.heap.before != unknown && collection.heap.after != unknown;
    const auto add_event = [&](Kind kind, Span span, const std::string& label, bool is_whole) {
      if (is_whole) add(Kind::metadata_sizes, span.end).sizes = {.after = collection.metadata};
      Record& record = add(kind, span.end, label);
      record.id = id;
      record.duration = span.duration;
      record.sizes = is_whole && has_sizes ? collection.heap : SizeChange();
    };
    for (const auto& [span, phase] : collection.pauses) {
      const bool is_whole = collection.pauses.size() == 1 && !collection.is_concurrent() &&
                            !contains_any(collection.collector, {"G1Old", "Concurrent"});
      add_event(Kind::pause, span, label_of(collection, phase), is_whole);
      if (is_whole) add(Kind::cpu_times, span.end).cpu = collection.cpu;
      pause_ends_.push_back(span.end);
    }
    if (!collection.is_concurrent() || !has_sizes) return;
    const char* const name = collection.collector == "ZGC Minor"   ? "Minor Collection ("
                             : collection.collector == "ZGC Major" ? "Major Collection ("
                                                                   : "Garbage Collection (";
    add_event(Kind::cycle, collection.span, name + collection.cause + ")", true);
  }

  // Either half may be missing, since each is recorded only above a threshold.
  void add_safepoint(const RecordedSafepoint& safepoint) {
    const bool has_reach = safepoint.reaching.end != unknown,
               has_operation = safepoint.operation.end != unknown;
    const Nanos begin = (has_reach ? safepoint.reaching : safepoint.operation).begin();
    const Nanos end = std::max(safepoint.reaching.end, safepoint.operation.end);
    const auto pause = std::ranges::lower_bound(pause_ends_, begin);
    const bool adds_nothing_to_pause = !has_reach && pause != pause_ends_.end() && *pause <= end;
    if (adds_nothing_to_pause || !is_pause(end - begin)) return;
    Record& record = add(Kind::stop, end, safepoint.name);
    record.form = Form::recorded;
    record.duration = end - begin;
    if (has_reach) record.phases[reaching] = safepoint.reaching.duration;
    if (has_operation) record.phases[operating] = std::min(safepoint.operation.duration, record.duration);
  }

  JfrChunk chunk_;
  std::vector<Record>& records_;
  std::deque<std::string>& names_;
  std::map<int32_t, RecordedCollection> collections_;
  std::map<int64_t, RecordedSafepoint> safepoints_;
  std::vector<Nanos> pause_ends_;
};

}  // namespace

void parse_recording(std::string_view chunk, std::vector<Record>& records, std::deque<std::string>& names) {
  records.clear();
  names.clear();
  RecordingParser(chunk, records, names).parse();
}

}  // namespace fermata::report
