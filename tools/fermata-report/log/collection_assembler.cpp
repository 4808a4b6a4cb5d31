// Under -Xlog a pause is one line, with details before and after it. Up to JDK 8 it is a bracket, with
// details inside and after it.
#include "log/collection_assembler.hpp"

#include <utility>

namespace fermata::report {
namespace {

using Kind = Record::Kind;

bool is_plausible(const CpuTimes& cpu) {
  return is_pause(cpu.real) && is_pause(cpu.user) && is_pause(cpu.system);
}

// Before JDK 8 no cause is logged by default, but the sizes can show that the heap was not the reason.
bool only_permanent_is_full(const SizeChange& permanent, const SizeChange& heap) {
  return ratio(permanent.before, permanent.capacity) >= 0.99 && heap.before != unknown &&
         ratio(heap.before, heap.capacity) < 0.5;
}

}  // namespace

void CollectionAssembler::add(const Record& record, Place place) {
  if (record.kind == Kind::pause && (record.traits & trait::unnamed) != 0)
    add_whole_bracket(record, place);
  else if (record.kind == Kind::pause || record.kind == Kind::cycle)
    add_whole(record, place);
  else if (record.kind == Kind::pause_begin)
    begin(record, place);
  else if (!record.belongs_to_event_before())
    add_to_next(record);
  else if (open_)
    add_to_open(record);
  else
    add_to_last(record, place);
}

void CollectionAssembler::finish() {
  abandon();
  if (has_last_) pass_on();
}

void CollectionAssembler::add_to_next(const Record& record) {
  const auto growth = [&](Bytes unit) {
    return std::max<Bytes>(0, record.sizes.after - record.sizes.before) * unit;
  };
  const Bytes region_size = jvm_.facts.runtime.region_size;
  switch (record.kind) {
    case Kind::trigger:
      triggers_[record.traits == trait::minor_cycle ? 1 : 0] = {record.id, jvm_.names.cause(record.name)};
      break;
    case Kind::failure: pending_.traits |= record.traits; break;
    case Kind::old_sizes: pending_.promoted = growth(1); break;
    case Kind::old_regions:
      pending_.promoted = region_size > 0 && region_size <= 1024 * megabyte ? growth(region_size) : unknown;
      break;
    case Kind::metadata_sizes: pending_.metadata = record.sizes.after; break;
    case Kind::live: pending_.live = record.sizes.after; break;
    case Kind::young_live: young_live_ = record.sizes.after; break;
    case Kind::old_live: pending_.live = record.sizes.after + young_live_; break;
    case Kind::promoted:
      pending_.promoted = std::min(max_size, std::max<Bytes>(pending_.promoted, 0) + record.sizes.after);
      break;
    case Kind::allocated:
      pending_.allocated = std::min(max_size, std::max<Bytes>(pending_.allocated, 0) + record.sizes.after);
      break;
    case Kind::sweep_end: has_swept_ = true; break;
    default: break;
  }
}

uint16_t CollectionAssembler::cause_of_cycle(int64_t id) const {
  if (id != unknown && triggers_[1].id == id) return triggers_[1].cause;
  return triggers_[0].id == id || triggers_[0].id == unknown ? triggers_[0].cause : Names::no_cause;
}

// Two -Xlog outputs that share a stream write each line twice, and a log shipper may send one again.
bool CollectionAssembler::is_repeated(const Record& record) const {
  return has_last_ && record.id != unknown && record.id == last_.id && record.duration == last_.duration &&
         record.sizes.before == last_.heap.before && record.sizes.after == last_.heap.after;
}

// Up to JDK 12, a young pause that turns into a full one is logged around it. So is CMS's remark around a
// young pause. The inner one has the later number, and ends first.
bool CollectionAssembler::encloses_last(const Record& record) const {
  if (!has_last_ || record.id >= last_.id || record.id == unknown || record.duration < last_.duration)
    return false;
  const CollectionKind inner = type_of(last_).kind;
  if (inner == CollectionKind::full)
    return record.id + 1 == last_.id && record.name.starts_with("Pause Young");
  const bool began_before =
      record.time.uptime != unknown &&
      record.time.uptime - record.duration <= last_.time.uptime - last_.duration + millisecond;
  return jvm_.facts.runtime.collector == Collector::cms && inner == CollectionKind::young && began_before &&
         record.name.starts_with("Pause Remark");
}

void CollectionAssembler::make_last(const Record& record, Place place) {
  static constexpr Collection blank;  // Copying is several times faster than the fill that constructs one.
  last_ = blank;
  last_.time = record.time;
  last_.place = place;
  last_.duration = record.duration;
  last_.id = record.id;
  last_.heap = record.sizes;
  last_young_ = {};
}

void CollectionAssembler::add_whole(const Record& record, Place place) {
  const bool is_pause = record.kind == Kind::pause;
  uint16_t traits = std::exchange(pending_.traits, 0);
  const uint16_t cycle_cause = cause_of_cycle(record.id);
  if (is_repeated(record) && type_of(last_).name.starts_with(record.name.substr(0, record.name.find(" (")))) {
    ++jvm_.log.duplicates;
    return;
  }
  if (is_pause && encloses_last(record)) {
    if (type_of(last_).kind == CollectionKind::full) traits |= trait::full;
    has_last_ = false;
  }
  if (has_last_) pass_on();
  make_last(record, place);
  last_.type = jvm_.names.collection_type(record.name, traits, cycle_cause);
  last_.moment = jvm_.clock.place(record.time, is_pause ? record.duration : 0, unknown, record.id == 0);
  last_since_start_ = record.id == 0 && record.time.uptime != unknown
                          ? std::max<Nanos>(0, record.time.uptime - record.duration)
                          : unknown;
  has_last_ = true;
  if (last_.heap.after != unknown) {
    last_.promoted = pending_.promoted;
    last_.live = pending_.live;
    last_.allocated_meanwhile = pending_.allocated;
    last_.metadata = pending_.metadata;
    last_.follows_sweep = std::exchange(has_swept_, false);
    pending_ = {};
  }

  const CollectionType& type = type_of(last_);
  if (type.begins_cycle && type.collector != Collector::shenandoah)
    triggers_[0] = {unknown, jvm_.names.cause(type.cause)};
  if (type.kind != CollectionKind::young || record.id == unknown) return;
  // Fermata's threads may write neighbouring lines in either order.
  const bool is_out_of_turn = record.id == last_young_id_ || record.id + 64 < last_young_id_;
  jvm_.facts.signs_of_mixing += is_out_of_turn && last_.moment.run == last_young_run_ && record.id > 0;
  last_young_id_ = record.id;
  last_young_run_ = last_.moment.run;
}

bool CollectionAssembler::is_within_remark() const {
  return open_ && !open_->has_held_pause && !open_->has_stop_line &&
         (open_->traits & (trait::remark | trait::g1)) == trait::remark;
}

void CollectionAssembler::add_whole_bracket(const Record& record, Place place) {
  if (is_within_remark()) {
    open_->has_held_pause = true;
    return;
  }
  finish();
  make_last(record, place);
  last_.promoted = record.promoted;
  place_bracket(record.name, record.traits);
}

void CollectionAssembler::begin(const Record& record, Place place) {
  const bool shares_line = open_ && !open_->has_held_pause && open_->collection.place.line == place.line;
  if ((is_within_remark() || shares_line) && (record.traits & trait::full) == 0) {
    open_->holds_pause = open_->has_held_pause = true;
    return;
  }
  finish();
  open_.emplace();
  open_->collection.time = record.time;
  open_->collection.place = place;
  open_->cause = jvm_.names.cause(record.name);
  open_->traits = record.traits | trait::unnamed;
  if (record.name == "CMS Final Remark") open_->traits |= trait::remark;
}

void CollectionAssembler::add_to_open(const Record& record) {
  OpenPause& open = *open_;
  Collection& collection = open.collection;
  open.traits |= record.traits;
  switch (record.kind) {
    case Kind::pause_detail:
      if (!record.name.empty()) open.cause = jvm_.names.cause(record.name);
      break;
    case Kind::generation_sizes:
      if (open.young.after == unknown) open.young = record.sizes;
      break;
    case Kind::permanent_sizes: open.permanent = record.sizes; break;
    case Kind::heap_sizes: collection.heap = record.sizes; break;
    case Kind::heap_level:
      (collection.heap.before == unknown ? collection.heap.before : collection.heap.after) =
          record.sizes.after;
      collection.heap.capacity = record.sizes.capacity;
      break;
    case Kind::part_begin: ++open.open_parts; break;
    case Kind::part_end: open.open_parts = std::max(0, open.open_parts - 1); break;
    case Kind::bracket_end:
      if (open.open_parts > 0) {
        --open.open_parts;
        open.last_part = record.duration;
        break;
      }
      [[fallthrough]];
    case Kind::pause_end:
      open.open_parts = 0;
      if (!std::exchange(open.holds_pause, false)) close(record.duration);
      break;
    case Kind::cpu_times:
      if ((open.traits & trait::openj9) != 0 && is_plausible(record.cpu)) collection.cpu = record.cpu;
      // The pause is over, so the part that seemed open was closed on a line that was not looked at.
      if ((open.traits & trait::g1) != 0 && open.last_part != unknown) close(open.last_part);
      break;
    default: break;
  }
}

void CollectionAssembler::close(Nanos duration) {
  OpenPause& open = *open_;
  last_ = open.collection;
  last_.duration = duration;
  last_.metadata = open.permanent.after;
  if (last_.heap.after == unknown) last_.heap = {};
  if (only_permanent_is_full(open.permanent, last_.heap)) open.traits |= trait::full_permanent_generation;
  // Without details, CMS's marking pauses differ from young ones only in having no change of size.
  constexpr uint16_t named = trait::full | trait::g1 | trait::initial_mark;
  if (last_.heap.after == unknown && open.young.after == unknown && (open.traits & named) == 0)
    open.traits |= trait::remark;
  last_young_ = open.young;
  place_bracket(jvm_.names.text_of(open.cause), open.traits);
  open_.reset();
}

// Its stamps say when it began.
void CollectionAssembler::place_bracket(std::string_view cause, uint16_t traits) {
  last_.type = jvm_.names.collection_type(cause, traits, Names::no_cause);
  if (last_.heap.after != unknown) last_.follows_sweep = std::exchange(has_swept_, false);
  Timestamp end = last_.time;
  if (end.uptime != unknown) end.uptime += last_.duration;
  if (end.wall != unknown) end.wall += last_.duration;
  last_.moment = jvm_.clock.place(end, last_.duration);
  // No number says that a pause is the JVM's first, but one this early cannot be far from it.
  last_since_start_ = last_.time.uptime < minute ? last_.time.uptime : unknown;
  has_last_ = true;
}

void CollectionAssembler::abandon() {
  if (!open_) return;
  jvm_.log.unreadable_lines += !open_->has_stop_line;
  jvm_.facts.unfinished_full_collections += (open_->traits & trait::full) != 0;
  open_.reset();
}

void CollectionAssembler::add_to_last(const Record& record, Place place) {
  if (record.kind == Kind::pause_end && (!has_last_ || place.line != last_.place.line)) {
    // The opening of this pause is lost.
    if (has_last_) pass_on();
    ++jvm_.log.unreadable_lines;
  }
  if (!has_last_) return;
  // G1 gives its sizes after the bracket.
  const bool lacks_sizes = last_.heap.after == unknown && type_of(last_).collector == Collector::g1;
  if (record.kind == Kind::generation_sizes && lacks_sizes) last_young_ = record.sizes;
  if (record.kind == Kind::heap_sizes && lacks_sizes) last_.heap = record.sizes;
  if (record.kind == Kind::cpu_times && last_.cpu.real == unknown && is_plausible(record.cpu) &&
      (record.id == unknown || record.id == last_.id))
    last_.cpu = record.cpu;
}

void CollectionAssembler::pass_on() {
  has_last_ = false;
  const CollectionType& type = type_of(last_);
  if (last_young_.after != unknown) last_.promoted = promoted_between(last_young_, last_.heap);
  jvm_.sink.add(last_, type);
  if (!type.is_pause() || last_.duration == unknown) return;
  Stop& pause = joiner_.add_pause();
  pause.time = last_.time;
  pause.total = last_.duration;
  pause.since_last = last_since_start_;
  pause.moment = last_.moment;
  pause.place = last_.place;
  pause.operation = type.operation;
}

}  // namespace fermata::report
