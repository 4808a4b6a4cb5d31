// Learns from a log's header which JVM wrote it.
#pragma once

#include "formats/record.hpp"
#include "model/runtime.hpp"

namespace fermata::report {

// `record` is one that describes the JVM.
void learn_setup(const Record& record, Runtime& runtime);

}  // namespace fermata::report
