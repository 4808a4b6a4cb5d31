/* liburcu's read side at its fastest: inlined, and in C, where its thread-local state has no guard. */
#define _LGPL_SOURCE
#include <urcu/urcu-memb.h>

void run_read_sections(int count) {
  for (int section = 0; section < count; ++section) {
    urcu_memb_read_lock();
    urcu_memb_read_unlock();
  }
}
