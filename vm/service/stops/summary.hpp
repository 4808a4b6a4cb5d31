// All stops so far, for jcmd VM.safepoints and for the counters. It is kept whether or not anything is
// logged.
#pragma once

#include <string>
#include <vector>

#include "threads/java_thread.hpp"

namespace fermata::vm::service {

// By operation, in order of first use. For any state.
std::vector<fermata_statistics> stop_statistics();

std::string summarize_stops(JavaThread& thread);

}  // namespace fermata::vm::service
