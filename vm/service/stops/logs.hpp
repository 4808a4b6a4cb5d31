// The logs of stops beyond the one line for each: details, statistics, cleanup, and JDK 8's formats.
#pragma once

#include "service/stops/cleanup.hpp"

namespace fermata::vm::service {

// During a stop: keeps what the logs will need from it, for this thread's next log_stop.
void observe_stop(const CleanupTimes& cleanup);

// These two are for the blocked state.
void log_stop(const fermata_stop_record& stop);
void log_final_statistics();

}  // namespace fermata::vm::service
