// The entry point of fermata/unwind.h.
#include "fermata/unwind.h"

#include "platform/jump_hook.hpp"
#include "platform/system.hpp"

using namespace fermata::internal;

void fermata_unwind_to(const void* frame) {
  const ErrnoGuard guard;
  JumpHook::run_up_to(frame);
}
