// The compiler's own setjmp stores three words, and so suits a copy of a few bytes. The C library's costs
// several times as much. There is no signal mask to restore, since the handler leaves SIGBUS unblocked.
#include "platform/memory_faults.hpp"

#include <utility>

namespace fermata::vm {

bool completes_without_fault(FunctionRef<void()> access) {
  FaultRecovery recovery;
  if (__builtin_setjmp(recovery.words) != 0) return false;
  recovery.begin();
  access();
  FaultRecovery::end();
  return true;
}

void abandon_memory_access() {
  if (FaultRecovery* recovery = std::exchange(FaultRecovery::current, nullptr))
    __builtin_longjmp(recovery->words, 1);
}

}  // namespace fermata::vm
