// Mends what a copy of the process does to the heap's huge pages.
//
// A store to a huge page that is shared with a copy splits it. Left alone, the kernel would take about ten
// minutes for each gigabyte to join them again. Meanwhile the program would run more slowly, and the stop of
// the next dump would be longer.
#pragma once

namespace fermata::vm::service {

// In the blocked state, once the copy has ended. A thread of its own does the work.
void rejoin_huge_pages();

}  // namespace fermata::vm::service
