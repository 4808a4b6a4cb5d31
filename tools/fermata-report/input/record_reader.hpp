// The records of one file, oldest first, whether it is a text log, one with its newest line first, or a
// Flight Recorder file.
#pragma once

#include "input/batch.hpp"
#include "input/parallel_parser.hpp"
#include "model/facts.hpp"

namespace fermata::report {

class RecordReader {
 public:
  // Either is held in memory whole.
  static constexpr size_t max_reversed_log = 128 << 20;
  static constexpr size_t max_recording_chunk = 128 << 20;

  // "-" is standard input. Throws std::runtime_error, here and in next(), if the file cannot be read.
  explicit RecordReader(const std::string& path);

  // Null at the end. The batch lasts until the next call.
  const Batch* next();
  // Once at the end: adds what was skipped or noticed in this file.
  void add_facts(LogFacts& facts) const;

  const std::string& name() const { return source_.name(); }

 private:
  bool next_of_recording();
  bool next_of_text();
  void read_whole_log();
  bool next_of_reversed_log();

  ByteSource source_;
  bool is_recording_;
  ChunkReader chunks_;
  ParallelParser parser_;
  std::unique_ptr<Batch> batch_;
  uint32_t lines_read_ = 0;
  std::vector<std::unique_ptr<Batch>> reversed_;
  bool is_reversed_ = false, is_truncated_ = false, has_text_ = false, has_log_lines_ = false;
  int chunks_seen_ = 0;
};

}  // namespace fermata::report
