// Makes one stream of records out of the files of a log.
//
// They are read oldest first, one after the other. Two that cover the same time of the same JVM are read
// side by side instead, and what both hold is passed on once.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "formats/record.hpp"
#include "model/facts.hpp"

namespace fermata::report {

// Bytes read so far, and in all. The latter is unknown if some input is a pipe.
using ProgressCallback = std::function<void(int64_t done, int64_t size)>;

class RecordSink {
 public:
  virtual ~RecordSink() = default;
  // A file follows that overlaps no other.
  virtual void begin_file() = 0;
  // The records' lines count from `origin`.
  virtual void add(std::span<const Record> records, Place origin) = 0;
};

// A file that several paths lead to is read once. Throws std::runtime_error if a file cannot be read.
void read_files(std::vector<std::string> paths, RecordSink& sink, LogFacts& facts,
                const ProgressCallback& progress);

}  // namespace fermata::report
