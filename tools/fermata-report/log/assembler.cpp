// Carries what one line says over to the stop that it belongs to.
#include "log/assembler.hpp"

#include <algorithm>

#include "log/setup.hpp"

namespace fermata::report {
namespace {

using Kind = Record::Kind;

void add_wait(Culprit& culprit, Nanos wait, Place place) {
  if (wait > culprit.max_wait) culprit.worst_place = place;
  culprit.max_wait = std::max(culprit.max_wait, wait);
  culprit.total_wait = std::min(culprit.total_wait + std::max<Nanos>(wait, 0), INT64_MAX / 2);
}

}  // namespace

void Assembler::add(const Record& record, Place place) {
  has_events_ |= record.is_event();
  switch (record.kind) {
    case Kind::stop: add_stop(record, place); break;
    case Kind::stall: add_stall(record, place); break;
    case Kind::entering: next_operation_ = jvm_.names.operation(record.name, record.wrapping); break;
    case Kind::application_time:
      // This opens a stop, so an operation still waiting was the exit of an earlier JVM.
      next_operation_ = unnamed_operation;
      next_since_last_ = record.since_last;
      break;
    case Kind::timeout:
      ++jvm_.facts.timeouts;
      late_threads_.clear();
      timeout_uptime_ = record.time.uptime;
      listing_late_threads_ = true;
      break;
    case Kind::late_thread:
      if (listing_late_threads_ && late_threads_.size() < Names::max_culprits)
        late_threads_.push_back(count_culprit(record, place));
      break;
    case Kind::timeout_end: listing_late_threads_ = false; break;
    case Kind::last_running:
    case Kind::last_off_cpu: add_last_to_arrive(record, place); break;
    case Kind::table_end: end_table(); break;
    case Kind::out_of_memory:
      collections_.before_stop();
      if (!jvm_.facts.out_of_memory) jvm_.facts.out_of_memory = Citation{place, record.time};
      jvm_.sink.note_out_of_memory();
      break;
    case Kind::unreadable:
      // The lines around it must not be taken to describe some other stop.
      ++jvm_.log.unreadable_lines;
      can_add_to_last_stop_ = false;
      next_operation_ = unnamed_operation;
      next_since_last_ = unknown;
      late_threads_.clear();
      break;
    case Kind::start:
      collections_.finish();
      jvm_.clock.expect_restart();
      [[fallthrough]];
    default:
      if (record.describes_jvm())
        learn_setup(record, jvm_.facts.runtime);
      else
        collections_.add(record, place);
  }
}

void Assembler::begin_file() {
  jvm_.clock.begin_file();
  table_clock_.begin_file();
}

void Assembler::finish() {
  collections_.finish();
  joiner_.finish();
  merger_.finish();
  jvm_.log.duplicates += merger_.duplicates();
  jvm_.facts.clock_steps_back = jvm_.clock.steps_back();
  jvm_.facts.signs_of_mixing += jvm_.clock.jumps_into_a_run();
  jvm_.sink.finish(jvm_.facts);
}

void Assembler::add_stop(const Record& record, Place place) {
  const bool is_stopped_line = record.form == Form::stopped_line;
  Stop stop{
      .time = record.time,
      .total = record.duration,
      .since_last = is_stopped_line ? next_since_last_ : record.since_last,
      .phases = record.phases,
      .moment{},
      .place = place,
      .operation = is_stopped_line ? next_operation_ : jvm_.names.operation(record.name, record.wrapping),
      .form = record.form};
  if (repeats_last_line(record, stop.operation)) {
    ++jvm_.log.duplicates;
    return;
  }
  collections_.before_stop();
  Timestamp end = stop.time;
  end.uptime = stop.uptime_at_end();
  stop.moment = (is_table(stop.form) ? table_clock_ : jvm_.clock).place(end, stop.total, stop.since_last);
  const uint16_t pause = joiner_.take_pauses_within(stop);
  if (stop.operation == unnamed_operation) stop.operation = pause;
  if (!is_table(stop.form)) {
    next_operation_ = unnamed_operation;
    next_since_last_ = unknown;
    if (!late_threads_.empty()) blame_late_threads(stop);
  }
  merger_.add(stop);
  can_add_to_last_stop_ = true;
  last_prefix_length_ = record.prefix_length;
}

// Two -Xlog outputs that share a stream write each line twice, with their own decorators.
bool Assembler::repeats_last_line(const Record& record, uint16_t operation) const {
  const Stop* last = can_add_to_last_stop_ ? merger_.last() : nullptr;
  if (last == nullptr || record.duration != last->total || record.prefix_length == last_prefix_length_)
    return false;
  const auto differ = [](Nanos one, Nanos other) {
    return one != unknown && other != unknown && one / millisecond != other / millisecond;
  };
  return (record.time.is_known() || last->time.is_known()) && !is_table(record.form) &&
         record.form == last->form && record.phases == last->phases && record.phases[reaching] != unknown &&
         !differ(record.time.uptime, last->time.uptime) && !differ(record.time.wall, last->time.wall) &&
         (record.form == Form::stopped_line ||
          (operation == last->operation && record.since_last == last->since_last));
}

void Assembler::add_stall(const Record& record, Place place) {
  const size_t thread = std::hash<std::string_view>()(record.name);
  const Moment moment = jvm_.clock.place(record.time, 0);
  if (thread == last_stalled_thread_ && record.duration == last_stall_.duration &&
      record.stall_kind == last_stall_.kind && record.stall_kind != StallKind::pacing &&
      moment.at - last_stall_.moment.at < record.duration) {
    ++jvm_.log.duplicates;
    return;
  }
  last_stalled_thread_ = thread;
  last_stall_ = {record.time, moment, place, record.duration, record.stall_kind};
  jvm_.sink.add(last_stall_);
}

void Assembler::blame_late_threads(Stop& stop) {
  // A warning at a JVM's exit is followed by the next JVM's first stop.
  if (stop.time.uptime >= timeout_uptime_) {
    stop.culprit = late_threads_.front();
    for (const int16_t index : late_threads_)
      add_wait(jvm_.log.culprits[index], stop.phases[reaching], stop.place);
  }
  late_threads_.clear();
}

void Assembler::add_last_to_arrive(const Record& record, Place place) {
  const int16_t index = count_culprit(record, place);
  Culprit& culprit = jvm_.log.culprits[index];
  ++(record.kind == Kind::last_running ? culprit.running_count : culprit.off_cpu_count);
  add_wait(culprit, record.duration, place);
  if (can_add_to_last_stop_ && merger_.last() != nullptr) merger_.last()->culprit = index;
  can_add_to_last_stop_ = false;
}

void Assembler::end_table() {
  const Stop* last = can_add_to_last_stop_ ? merger_.last() : nullptr;
  if (last == nullptr || !is_table(last->form)) return;
  const std::string& operation = jvm_.log.operations[last->operation];
  if (operation == "no vm operation" || operation == "Exit" || operation == "Halt") merger_.mark_exit_row();
}

int16_t Assembler::count_culprit(const Record& record, Place place) {
  const int16_t index = jvm_.names.culprit(record, number_);
  Culprit& culprit = jvm_.log.culprits[index];
  if (culprit.count++ == 0) culprit.worst_place = place;
  return index;
}

}  // namespace fermata::report
