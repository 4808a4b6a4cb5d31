// Turns one JVM's records into its events. It joins those that describe a stop, such as its operation and the
// threads that delayed it, and leaves the collector's to a CollectionAssembler.
#pragma once

#include "log/collection_assembler.hpp"

namespace fermata::report {

class Assembler {
 public:
  // `number` counts the log's JVMs from 0.
  Assembler(LogFacts& log, Names& names, EventSink& sink, size_t number, size_t merge_window)
      : jvm_{log, names, sink}, number_(number), merger_(sink, merge_window) {}

  // Records must come in the order of the log.
  void add(const Record& record, Place place);
  void begin_file();
  void finish();

  JvmFacts& facts() { return jvm_.facts; }
  bool has_events() const { return has_events_; }

 private:
  void add_stop(const Record& record, Place place);
  bool repeats_last_line(const Record& record, uint16_t operation) const;
  void add_stall(const Record& record, Place place);
  void blame_late_threads(Stop& stop);
  void add_last_to_arrive(const Record& record, Place place);
  void end_table();
  int16_t count_culprit(const Record& record, Place place);

  JvmContext jvm_;
  size_t number_;
  TableMerger merger_;
  PauseJoiner joiner_{merger_, jvm_.log, jvm_.facts};
  CollectionAssembler collections_{jvm_, joiner_};
  Clock table_clock_;  // A table's rows come long after the lines around them.
  bool has_events_ = false;

  uint16_t last_prefix_length_ = 0;
  bool can_add_to_last_stop_ = false;
  Stall last_stall_;
  size_t last_stalled_thread_ = 0;
  // What earlier lines have said about the next stop.
  uint16_t next_operation_ = unnamed_operation;
  Nanos next_since_last_ = unknown;
  std::vector<int16_t> late_threads_;
  Nanos timeout_uptime_ = unknown;
  bool listing_late_threads_ = false;
};

}  // namespace fermata::report
