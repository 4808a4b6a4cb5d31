#include "support/host_hooks.hpp"

#include <atomic>
#include <cstdlib>

namespace fermata::vm {
namespace {

// The accesses to each pair with each other.
constinit std::atomic<bool> has_run_abort_hook{false}, is_aborting{false};

}  // namespace

void run_abort_hook() {
  if (host_hooks.abort != nullptr && !has_run_abort_hook.exchange(true)) host_hooks.abort();
}

void abort_vm() {
  is_aborting = true;
  struct sigaction action = {};
  sigaction(SIGABRT, nullptr, &action);
  if (crash_reporter == nullptr || action.sa_sigaction != crash_reporter) run_abort_hook();
  std::abort();
}

bool is_vm_aborting() { return is_aborting; }

}  // namespace fermata::vm
