// Reads the files of one log, and hands the events of each JVM in it to a sink of its own.
#pragma once

#include "input/file_set.hpp"
#include "model/facts.hpp"

namespace fermata::report {

// The lines of further JVMs go to the last one's sink.
constexpr size_t max_jvms = 32;

// `next_sink` is called at least once. Throws std::runtime_error if a file cannot be read.
LogFacts read_log(const std::vector<std::string>& paths, const std::function<EventSink&()>& next_sink,
                  const ProgressCallback& progress);

}  // namespace fermata::report
