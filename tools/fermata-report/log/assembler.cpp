// Carries what one line says over to the stop that it belongs to, and numbers the names.
#include "log/assembler.hpp"

#include <algorithm>

#include "text/encoding.hpp"

namespace fermata::report {
namespace {

using Kind = Record::Kind;

std::string decode_name(std::string_view logged, Record::Wrapping wrapping, bool escaped_by_fermata = false) {
  std::string name(logged);
  if (wrapping == Record::Wrapping::json) name = unescape(name);
  if (wrapping == Record::Wrapping::xml) name = unescape_xml(name);
  if (escaped_by_fermata) name = unescape(name);
  if (name.size() > Assembler::max_name) name = name.substr(0, Assembler::max_name) + "...";
  return valid_utf8(name);
}

}  // namespace

void Assembler::add(std::span<const Record> records) {
  for (const Record& record : records) {
    switch (record.kind) {
      case Kind::stop: add_stop(record); break;
      case Kind::entering: next_operation_ = find_operation(record); break;
      case Kind::application_time:
        // This opens a stop, so an operation still waiting was the exit of an earlier JVM.
        next_operation_ = unnamed_operation;
        next_since_last_ = record.stop.since_last;
        break;
      case Kind::timeout:
        ++facts_.timeouts;
        late_threads_.clear();
        timeout_uptime_ = record.stop.time.uptime;
        listing_late_threads_ = true;
        break;
      case Kind::late_thread:
        if (listing_late_threads_ && late_threads_.size() < max_culprits)
          late_threads_.push_back(count_culprit(record));
        break;
      case Kind::timeout_end: listing_late_threads_ = false; break;
      case Kind::last_running:
      case Kind::last_off_cpu: add_last_to_arrive(record); break;
      case Kind::table_end: end_table(); break;
      case Kind::unreadable:
        // The lines around it must not be taken to describe some other stop.
        ++facts_.unreadable_lines;
        last_stop_ = nullptr;
        next_operation_ = unnamed_operation;
        next_since_last_ = unknown;
        late_threads_.clear();
        break;
    }
  }
}

void Assembler::finish() {
  merger_.finish();
  last_stop_ = nullptr;
  facts_.duplicates += merger_.duplicates();
}

void Assembler::add_stop(const Record& record) {
  const bool is_stopped_line = record.stop.form == Form::stopped_line;
  const uint16_t operation = is_stopped_line ? next_operation_ : find_operation(record);
  if (repeats_last_line(record, operation)) {
    ++facts_.duplicates;
    return;
  }
  Stop& stop = merger_.add(record.stop, operation);
  last_stop_ = &stop;
  last_prefix_length_ = record.prefix_length;
  if (is_table(stop.form)) return;
  if (is_stopped_line) stop.since_last = next_since_last_;
  next_operation_ = unnamed_operation;
  next_since_last_ = unknown;
  if (!late_threads_.empty()) blame_late_threads(stop);
}

// Two -Xlog outputs that share a stream write each line twice, with their own decorators.
bool Assembler::repeats_last_line(const Record& record, uint16_t operation) const {
  const Stop& stop = record.stop;
  if (last_stop_ == nullptr || stop.total != last_stop_->total || record.prefix_length == last_prefix_length_)
    return false;
  const Stop& last = *last_stop_;
  const auto differ = [](Nanos one, Nanos other) {
    return one != unknown && other != unknown && one / millisecond != other / millisecond;
  };
  const auto is_stamped = [](const Timestamp& time) {
    return time.uptime != unknown || time.wall != unknown;
  };
  return (is_stamped(stop.time) || is_stamped(last.time)) && !is_table(stop.form) && stop.form == last.form &&
         stop.phases == last.phases && stop.phases[reaching] != unknown &&
         !differ(stop.time.uptime, last.time.uptime) && !differ(stop.time.wall, last.time.wall) &&
         (stop.form == Form::stopped_line ||
          (operation == last.operation && stop.since_last == last.since_last));
}

void Assembler::blame_late_threads(Stop& stop) {
  // A warning at a JVM's exit is followed by the next JVM's first stop.
  if (stop.time.uptime >= timeout_uptime_) {
    stop.culprit = late_threads_.front();
    for (const int16_t index : late_threads_)
      facts_.culprits[index].max_wait = std::max(facts_.culprits[index].max_wait, stop.phases[reaching]);
  }
  late_threads_.clear();
}

void Assembler::add_last_to_arrive(const Record& record) {
  const int16_t index = count_culprit(record);
  Culprit& culprit = facts_.culprits[index];
  ++(record.kind == Kind::last_running ? culprit.running_count : culprit.off_cpu_count);
  culprit.max_wait = std::max(culprit.max_wait, record.stop.total);
  if (last_stop_ != nullptr) last_stop_->culprit = index;
  last_stop_ = nullptr;
}

void Assembler::end_table() {
  if (last_stop_ == nullptr || !is_table(last_stop_->form)) return;
  const std::string& operation = facts_.operations[last_stop_->operation];
  if (operation == "no vm operation" || operation == "Exit" || operation == "Halt") merger_.mark_exit_row();
}

uint16_t Assembler::find_operation(const Record& record) {
  const std::string_view name = record.name;
  if (name.empty()) return unnamed_operation;
  const size_t slot = name.size() * 31 + static_cast<size_t>(name.front() * 7 + name.back());
  auto& recent = recent_operations_[slot % recent_operations_.size()];
  if (recent != nullptr && recent->first == name) return recent->second;
  key_ = name;
  auto found = operation_indexes_.find(key_);
  if (found == operation_indexes_.end()) {
    if (facts_.operations.size() == max_operations) facts_.operations.emplace_back("(other operations)");
    if (facts_.operations.size() > max_operations) return max_operations;
    found = operation_indexes_.emplace(key_, facts_.operations.size()).first;
    facts_.operations.push_back(decode_name(name, record.wrapping));
  }
  recent = &*found;
  return found->second;
}

int16_t Assembler::count_culprit(const Record& record) {
  key_.assign(record.name.substr(0, 2 * max_name))
      .append("\n")
      .append(record.location.substr(0, 2 * max_name));
  int16_t index = max_culprits;
  if (const auto found = culprit_indexes_.find(key_); found != culprit_indexes_.end()) {
    index = found->second;
  } else if (facts_.culprits.size() < max_culprits) {
    index = static_cast<int16_t>(facts_.culprits.size());
    culprit_indexes_.emplace(key_, index);
    const bool escaped_by_fermata = record.kind != Kind::late_thread;
    facts_.culprits.push_back({decode_name(record.name, record.wrapping, escaped_by_fermata),
                               decode_name(record.location, record.wrapping)});
  } else if (facts_.culprits.size() == max_culprits) {
    facts_.culprits.push_back({"(other threads)", ""});
  }
  ++facts_.culprits[index].count;
  return index;
}

}  // namespace fermata::report
