// Counts a stop once when it appears in several forms, above all as a row of a table and as a line.
//
// The line is kept, being more precise, and takes the row's operation. Rows may come just before their
// lines, in batches long after them, or in another file, so stops wait here in a window of fixed size.
#pragma once

#include <vector>

#include "model/facts.hpp"

namespace fermata::report {

class TableMerger {
 public:
  TableMerger(EventSink& sink, size_t window) : sink_(sink), window_(window) {}

  void add(const Stop& stop);
  // A pause that only the collector logged has no other form, and only keeps its turn here.
  void add_pause(const Stop& pause);
  // The stop added last, unless a pause has followed it. Valid until the next addition.
  Stop* last() { return held_.empty() || held_.back().state == State::pause ? nullptr : &held_.back().stop; }
  const Stop* last() const { return const_cast<TableMerger*>(this)->last(); }
  // Says that the stop added last is the row for the JVM's exit, which never gets a line.
  void mark_exit_row();
  void finish() { release(0); }

  int64_t duplicates() const { return duplicates_; }

  enum class State : uint8_t { single, paired_line, exit_row, dropped, pause };
  struct Entry {
    Stop stop;
    State state;
  };

 private:
  void replace_rounded_copy(Form form);
  void release(size_t keep);
  void merge();

  EventSink& sink_;
  size_t window_;
  std::vector<Entry> held_;
  bool has_rows_ = false;
  bool has_lines_ = false;
  int64_t duplicates_ = 0;
};

}  // namespace fermata::report
