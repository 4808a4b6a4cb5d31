#include "jit/execute/faults.hpp"

#include <ucontext.h>

#include <algorithm>
#include <csignal>

#include "frames/compiled_code.hpp"
#include "jit/x86/machine_code.hpp"
#include "options/options.hpp"
#include "threads/host_signals.hpp"

namespace fermata::vm::jit {
namespace {

struct sigaction earlier_segmentation_action, earlier_bus_action;

// The thread goes on at the slow path, and so waits outside the handler.
bool redirect(greg_t& program_counter) {
  const auto* address = reinterpret_cast<const uint8_t*>(program_counter);
  const CompiledMethod* code = code_space.method_at(address);
  if (code == nullptr) return false;
  const auto site = std::ranges::lower_bound(code->faults, address - code->start, {}, &FaultSite::offset);
  if (site == code->faults.end() || code->start + site->offset != address) return false;
  program_counter = reinterpret_cast<greg_t>(code->start + site->target);
  return true;
}

// A wild Unsafe access has a trap too, but its crash is best reported where it happens.
bool may_be_intended(int number, const siginfo_t& info) {
  // A positive code means that the processor raised the signal, and that no process sent it.
  return info.si_code > 0 && (number == SIGBUS || options.safepoint_poll != SafepointPoll::word ||
                              reinterpret_cast<uintptr_t>(info.si_addr) < null_page_size);
}

void handle_fault(int number, siginfo_t* info, void* context) {
  if (may_be_intended(number, *info) &&
      redirect(static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_RIP]))
    return;
  (number == SIGBUS ? earlier_bus_action : earlier_segmentation_action).sa_sigaction(number, info, context);
}

}  // namespace

void install_fault_handlers() {
  handle_first(SIGBUS, handle_fault, earlier_bus_action);
  handle_first(SIGSEGV, handle_fault, earlier_segmentation_action);
}

}  // namespace fermata::vm::jit
