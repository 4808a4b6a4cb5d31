// What a collector logs: its pauses, the ends of its concurrent cycles, and the threads that waited for it.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "model/runtime.hpp"
#include "model/stop.hpp"

namespace fermata::report {

struct SizeChange {
  Bytes before = unknown;
  Bytes after = unknown;
  Bytes capacity = unknown;
};

// What left the young generation and did not leave the heap.
inline Bytes promoted_between(const SizeChange& young, const SizeChange& heap) {
  if (young.after == unknown || heap.after == unknown) return unknown;
  return std::max<Bytes>(0, (young.before - young.after) - (heap.before - heap.after));
}

struct CpuTimes {
  Nanos user = unknown;
  Nanos system = unknown;
  Nanos real = unknown;
};

enum class CollectionKind : uint8_t {
  young,
  mixed,  // G1: young, and a part of the old generation.
  full,
  degenerated,  // Shenandoah: the rest of a cycle, done in a pause.
  cycle_pause,  // A pause within a concurrent cycle, such as a remark.
  // These two are no pauses.
  cycle,    // A whole cycle of ZGC.
  reclaim,  // The phase in which a cycle of Shenandoah or Fermata frees memory.
};

// Why a collection ran, as far as a diagnosis tells causes apart.
enum class Reason : uint8_t { allocation, explicit_call, tool, metadata, large_object };

// What all collections of one name and cause have in common.
struct CollectionType {
  std::string name;   // Such as "Pause Young (Normal)".
  std::string cause;  // Empty where the log does not say.
  CollectionKind kind = CollectionKind::young;
  Reason reason = Reason::allocation;
  Collector collector = Collector::unidentified;  // Known if no other collector logs this.
  bool is_young_only = false;                     // Of a cycle: it leaves the old generation alone.
  bool begins_cycle = false;
  bool ends_marking = false;
  bool ran_out_of_room = false;  // An evacuation, promotion or concurrent mode failure.
  bool is_jdk8_form = false;
  uint16_t operation = unnamed_operation;  // What its pause is called as a stop.

  bool operator==(const CollectionType&) const = default;
  bool is_pause() const { return kind != CollectionKind::cycle && kind != CollectionKind::reclaim; }
};

struct Collection {
  Timestamp time;
  Moment moment;
  Place place;
  Nanos duration = unknown;
  int64_t id = unknown;
  SizeChange heap;
  Bytes promoted = unknown;
  Bytes live = unknown;                 // ZGC reports what it marked,
  Bytes allocated_meanwhile = unknown;  // and what the program allocated during a cycle.
  Bytes metadata = unknown;             // In use afterwards.
  CpuTimes cpu;
  uint16_t type = 0;           // An index into LogFacts::collection_types.
  bool follows_sweep = false;  // CMS has swept the old generation since the collection before.
};

enum class StallKind : uint8_t { allocation, relocation, assist, pacing };
constexpr size_t stall_kind_count = 4;

// One thread waited for the collector, while others may have run on.
struct Stall {
  Timestamp time;
  Moment moment;
  Place place;
  Nanos duration = 0;  // Of pacing, the sum over one cycle.
  StallKind kind = StallKind::allocation;
};

}  // namespace fermata::report
