#include "safepoints/dispatch_table.hpp"

#include <array>
#include <cstdint>

#include "support/locks.hpp"

namespace fermata::vm {
namespace {

Mutex<LockRank::dispatch_table> lock;  // Its holder reaches no safepoint.
DispatchTable normal_table, safepoint_table;
std::array<const void*, UINT8_MAX + 1> shared_table;
size_t requests = 0;

void refresh() {
  const DispatchTable wanted = requests != 0 ? safepoint_table : normal_table;
  // Pairs with the interpreter's DISPATCH.
  for (size_t index = 0; index < wanted.size(); ++index)
    __atomic_store_n(&shared_table[index], wanted[index], __ATOMIC_RELAXED);
}

}  // namespace

const void* const* share_dispatch_table(DispatchTable normal, DispatchTable at_safepoint) {
  const std::lock_guard guard(lock);
  normal_table = normal;
  safepoint_table = at_safepoint;
  refresh();
  return shared_table.data();
}

void request_safepoint_dispatch() {
  const std::lock_guard guard(lock);
  if (++requests == 1) refresh();
}

void withdraw_safepoint_dispatch() {
  const std::lock_guard guard(lock);
  if (--requests == 0) refresh();
}

}  // namespace fermata::vm
