// The threads and places that have held up slow stops most, for jcmd VM.safepoints.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace fermata::vm {

struct Culprit {
  std::string place;  // The thread's name and its top frame.
  uint64_t stops = 0;
  uint64_t total = 0, longest = 0;  // Nanoseconds of waiting.
};

// During a stop. The list is bounded: a new place drives out the one with the least total.
void blame(const std::string& place, uint64_t wait);
// In the running state, which keeps the stops out that change the list. In no order.
std::vector<Culprit> all_culprits();

}  // namespace fermata::vm
