// Parses the chunks of a text file on a few threads, and hands them out in order.
//
// The threads take turns to read. The caller parses too whenever its next chunk is not ready, so two
// processors stay busy whichever of parsing and the caller's own work is the larger.
#pragma once

#include <condition_variable>
#include <exception>
#include <map>
#include <mutex>
#include <thread>

#include "input/batch.hpp"
#include "input/chunk_reader.hpp"

namespace fermata::report {

class ParallelParser {
 public:
  ParallelParser(ByteSource& source, ChunkReader& reader) : source_(source), reader_(reader) {}
  ~ParallelParser();

  // Null at the end. `spent` is the batch before, for reuse. Rethrows what a read threw.
  // Until the third call, nothing is read ahead.
  std::unique_ptr<Batch> next(std::unique_ptr<Batch> spent);

 private:
  using Lock = std::unique_lock<std::mutex>;

  bool has_work() const;
  void parse_one(Lock& lock);
  void help();

  std::mutex reader_mutex_;  // Guards the next three.
  ByteSource& source_;
  ChunkReader& reader_;
  int64_t chunks_read_ = 0;

  std::mutex mutex_;  // Guards the rest.
  std::condition_variable changed_;
  std::map<int64_t, std::unique_ptr<Batch>> parsed_;
  std::vector<std::unique_ptr<Batch>> spare_;
  int64_t handed_out_ = 0;
  size_t in_progress_ = 0;
  bool is_at_end_ = false;
  std::exception_ptr failure_;
  std::vector<std::jthread> helpers_;
};

}  // namespace fermata::report
