// The tables on the heap, the collections and the stalls. One without rows has nothing to show.
#pragma once

#include "output/tables.hpp"

namespace fermata::report {

constexpr std::array<std::string_view, stall_kind_count> stall_names = {
    "Allocation stall", "Relocation stall", "Allocation assist", "Pacing in a cycle"};

// The indexes of the types that this JVM has: pauses first, and of each sort those that took longest.
std::vector<size_t> collection_types_by_time(const Summary& summary);

Table heap_table(const Summary& summary);
Table cause_table(const Summary& summary);
Table stall_table(const Summary& summary);

}  // namespace fermata::report
