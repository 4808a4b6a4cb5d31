// What one message of a log says, taken on its own.
//
// No record depends on an earlier line, so chunks can be parsed side by side. log/ puts them together.
#pragma once

#include <string_view>
#include <vector>

#include "model/collection.hpp"
#include "model/stop.hpp"

namespace fermata::report {

// What a pause's lines say of it apart from its name. Up to JDK 8, and on OpenJ9, they are all there is.
namespace trait {
enum Trait : uint16_t {
  full = 1 << 0,
  mixed = 1 << 1,
  initial_mark = 1 << 2,
  remark = 1 << 3,
  cleanup = 1 << 4,
  evacuation_failure = 1 << 5,
  promotion_failure = 1 << 6,
  concurrent_mode_failure = 1 << 7,
  serial = 1 << 8,
  parallel = 1 << 9,
  cms = 1 << 10,
  g1 = 1 << 11,
  openj9 = 1 << 12,
  unnamed = 1 << 13,  // The record's `name` is only the cause, and the traits make the name.
  full_permanent_generation = 1 << 14,
  minor_cycle = 1 << 15,
};
}  // namespace trait

struct Record {
  enum class Kind : uint8_t {
    // Events. They have a time if their line has one.
    stop,
    pause,        // A collector's whole pause, with `name`, `duration` and `sizes`.
    pause_begin,  // The opening of a pause that further records describe.
    cycle,        // Concurrent work that changed the heap's `sizes`.
    stall,        // `name` is the thread.
    timeout,

    // These belong to the next event.
    entering,          // `name` is the operation of the next stopped line.
    application_time,  // `since_last` belongs to the next stopped line.
    trigger,           // `name` is the cause of the cycle `id`, or of the next one.
    failure,           // `traits` says how the next pause failed.
    old_sizes,
    old_regions,
    metadata_sizes,
    // ZGC's statistics, each in `sizes.after`.
    live,
    young_live,
    old_live,
    promoted,
    allocated,
    sweep_end,

    // These describe the JVM.
    start,      // It has just started, with the collector `name`.
    collector,  // The same without the start.
    generational,
    version,
    flags,
    heap_limit,
    region_size,

    // These belong to the event before.
    late_thread,  // `name` is a thread that a timeout warning lists.
    timeout_end,
    last_running,  // `name` and `location` are Fermata's culprit, and `duration` is how late it was.
    last_off_cpu,
    table_end,
    pause_detail,  // `traits`, and the cause in `name` if it was not known.
    part_begin,    // A bracket within the pause stays open at the end of its line.
    part_end,
    bracket_end,  // Closes a part if one is open, and the pause if not.
    pause_end,
    generation_sizes,
    permanent_sizes,  // The permanent generation's or Metaspace's.
    heap_sizes,
    heap_level,  // OpenJ9 gives the sizes before and after a pause apart, each in `sizes.after`.
    cpu_times,
    out_of_memory,
    unreadable,
  };

  // What holds the line, and so has escaped its names: unknown JSON, or -XX:+LogVMOutput's XML.
  enum class Wrapping : uint8_t { none, json, csv, xml };

  bool is_event() const { return kind <= Kind::timeout; }
  bool describes_jvm() const { return kind >= Kind::start && kind <= Kind::region_size; }
  bool belongs_to_event_before() const { return kind >= Kind::late_thread; }

  Timestamp time;
  Nanos duration = unknown;
  // In both unions, the kind says which.
  union {
    Nanos since_last = unknown;
    Bytes promoted;  // Of a whole pause in JDK 8's form.
  };
  union {
    Phases phases{unknown, unknown, unknown, unknown};
    SizeChange sizes;
    CpuTimes cpu;
  };
  std::string_view name;
  std::string_view location;
  std::string_view source;  // What tells this JVM's lines from another's, if anything does.
  int32_t id = unknown;     // The number in "GC(12)".
  uint32_t line = 0;        // Within its chunk, from 1.
  uint16_t traits = 0;
  uint16_t prefix_length = 0;
  Kind kind = Kind::stop;
  Form form = Form::one_line;
  StallKind stall_kind = StallKind::allocation;
  Wrapping wrapping = Wrapping::none;
  bool source_may_be_thread = false;  // It is a lone number among the decorators: a pid or a tid.
};

inline Record& add_record(std::vector<Record>& records, Record::Kind kind) {
  static constexpr Record blank{};  // Copying is several times faster than the fill that constructs one.
  Record& record = records.emplace_back(blank);
  record.kind = kind;
  return record;
}

}  // namespace fermata::report
