#include "threads/host_signals.hpp"

#include <dlfcn.h>

#include <array>
#include <cerrno>
#include <optional>

#include "options/options.hpp"

namespace fermata::vm {
namespace {

// By signal, for those that the VM has taken over.
constinit std::array<std::optional<struct sigaction>, NSIG> host_actions;
struct sigaction* (*action_in_libjsig)(int) = nullptr;

thread_local sigset_t unblocked_here;

bool has_handler(const struct sigaction& action) {
  return action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN;
}

template <typename Function>
Function* find_function(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
}

}  // namespace

void take_over_signal(int number, SignalHandler handler) {
  struct sigaction& host = host_actions[number].emplace();
  sigaction(number, nullptr, &host);
  struct sigaction action = {};
  action.sa_sigaction = handler;
  // The host's handler runs on the stack that it has asked for.
  const int stack = has_handler(host) ? host.sa_flags & SA_ONSTACK : SA_ONSTACK;
  action.sa_flags = SA_SIGINFO | SA_NODEFER | SA_RESTART | stack;
  sigaction(number, &action, nullptr);
}

void handle_first(int number, SignalHandler handler, struct sigaction& earlier) {
  sigaction(number, nullptr, &earlier);
  struct sigaction action = earlier;
  action.sa_sigaction = handler;
  sigaction(number, &action, nullptr);
}

bool pass_to_host(int number, siginfo_t* info, void* context) {
  if (!host_actions[number]) return false;
  struct sigaction& kept = action_in_libjsig != nullptr ? *action_in_libjsig(number) : *host_actions[number];
  struct sigaction host = kept;
  if (!has_handler(host)) return false;
  if ((host.sa_flags & SA_RESETHAND) != 0) kept.sa_handler = SIG_DFL;
  if ((host.sa_flags & SA_NODEFER) == 0) sigaddset(&host.sa_mask, number);
  const int saved_errno = errno;
  pthread_sigmask(SIG_BLOCK, &host.sa_mask, nullptr);  // Returning from the signal undoes this.
  (host.sa_flags & SA_SIGINFO) != 0 ? host.sa_sigaction(number, info, context) : host.sa_handler(number);
  errno = saved_errno;
  return true;
}

void register_with_libjsig() {
  const auto begin_setting = find_function<void()>("JVM_begin_signal_setting");
  if (begin_setting == nullptr) return;
  // It takes what is installed between these two calls for the VM's, and only records what comes later.
  begin_setting();
  for (int number = 1; number < NSIG; ++number) {
    if (struct sigaction own = {}; host_actions[number] && sigaction(number, nullptr, &own) == 0)
      sigaction(number, &own, nullptr);
  }
  find_function<void()>("JVM_end_signal_setting")();
  for (int number = 1; number < NSIG; ++number) {
    if (const auto& host = host_actions[number]) sigaction(number, &*host, nullptr);
  }
  action_in_libjsig = find_function<struct sigaction*(int)>("JVM_get_signal_action");
}

void unblock_vm_signals() {
  sigset_t wanted, blocked;
  sigemptyset(&wanted);
  for (const int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigaddset(&wanted, number);
  // As on HotSpot. The processes that the thread starts inherit its mask, and could not be ended otherwise.
  if (!options.reduce_signal_usage) {
    for (const int number : {SIGHUP, SIGINT, SIGTERM}) sigaddset(&wanted, number);
  }
  pthread_sigmask(SIG_UNBLOCK, &wanted, &blocked);
  sigandset(&unblocked_here, &wanted, &blocked);
}

void restore_blocked_signals() {
  if (sigisemptyset(&unblocked_here) == 0) pthread_sigmask(SIG_BLOCK, &unblocked_here, nullptr);
}

}  // namespace fermata::vm
