// What -XX:SafepointBudgetMicros prints.
#pragma once

#include <cstdint>

namespace fermata::vm {

// The calling thread has run so long without a chance to stop.
void report_over_budget(int64_t nanoseconds);

}  // namespace fermata::vm
