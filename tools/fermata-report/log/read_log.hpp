// Reads the files of one log, oldest first, and hands each of its stops to a sink.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "log/stop.hpp"

namespace fermata::report {

// Bytes read so far, and in all. The latter is unknown if some input is a pipe.
using ProgressCallback = std::function<void(int64_t done, int64_t size)>;

// A file that several paths lead to is read once.
// The sink and the callback may be called on other threads, though never on two at once.
// Throws std::runtime_error if a file cannot be read.
LogFacts read_log(std::vector<std::string> paths, StopSink& sink, const ProgressCallback& progress);

}  // namespace fermata::report
