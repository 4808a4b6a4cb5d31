// Joins the records that describe one stop: its operation, its times, and the threads that delayed it.
#pragma once

#include <span>
#include <string>
#include <unordered_map>

#include "log/records.hpp"
#include "log/table_merger.hpp"

namespace fermata::report {

class Assembler {
 public:
  // Further names are gathered under one, which bounds the memory that a log can claim.
  static constexpr size_t max_operations = 200;
  static constexpr size_t max_culprits = 5000;
  static constexpr size_t max_name = 500;

  Assembler(LogFacts& facts, StopSink& sink, size_t merge_window)
      : facts_(facts), merger_(sink, merge_window) {}

  // Records must come in the order of the log.
  void add(std::span<const Record> records);
  void finish();

 private:
  void add_stop(const Record& record);
  bool repeats_last_line(const Record& record, uint16_t operation) const;
  void blame_late_threads(Stop& stop);
  void add_last_to_arrive(const Record& record);
  void end_table();
  uint16_t find_operation(const Record& record);
  int16_t count_culprit(const Record& record);

  LogFacts& facts_;
  TableMerger merger_;
  std::unordered_map<std::string, uint16_t> operation_indexes_;
  std::unordered_map<std::string, int16_t> culprit_indexes_;
  std::string key_;
  // Spares nearly every stop the hashing of its operation's name.
  std::array<const std::pair<const std::string, uint16_t>*, 256> recent_operations_{};

  Stop* last_stop_ = nullptr;
  uint16_t last_prefix_length_ = 0;
  // What earlier lines have said about the next stop.
  uint16_t next_operation_ = unnamed_operation;
  Nanos next_since_last_ = unknown;
  std::vector<int16_t> late_threads_;
  Nanos timeout_uptime_ = unknown;
  bool listing_late_threads_ = false;
};

}  // namespace fermata::report
