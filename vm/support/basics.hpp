// Small things that every part of the VM uses.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace fermata::vm {

#ifdef NDEBUG
constexpr bool debug_build = false;
#else
constexpr bool debug_build = true;
#endif

constexpr size_t kib = 1024, mib = 1024 * kib, gib = 1024 * mib;

// For a broken invariant of the VM, never for the user's mistake.
[[noreturn]] void fatal(std::string_view message);

#define FERMATA_VM_QUOTE(text) #text
#define FERMATA_VM_LINE(line) FERMATA_VM_QUOTE(line)
#define FERMATA_VM_ASSERT(condition)                                                    \
  do {                                                                                  \
    if (::fermata::vm::debug_build && !(condition))                                     \
      ::fermata::vm::fatal(__FILE__ ":" FERMATA_VM_LINE(__LINE__) ": not " #condition); \
  } while (false)

// Why the VM cannot start. The user sees the message, and the launcher exits with status 1.
struct StartupError {
  std::string message;
};

constexpr size_t align_up(size_t value, size_t power_of_two) {
  return (value + power_of_two - 1) & ~(power_of_two - 1);
}

// CLOCK_MONOTONIC, which System.nanoTime and the library's stop records use too.
int64_t monotonic_nanoseconds();

// A callable that is borrowed for the length of a call.
template <typename Signature>
class FunctionRef;

template <typename Result, typename... Arguments>
class FunctionRef<Result(Arguments...)> {
 public:
  template <typename Callable>
  FunctionRef(const Callable& callable)
      : callable_(&callable), call_([](const void* target, Arguments... arguments) -> Result {
          return (*static_cast<const Callable*>(target))(std::forward<Arguments>(arguments)...);
        }) {}
  Result operator()(Arguments... arguments) const {
    return call_(callable_, std::forward<Arguments>(arguments)...);
  }

 private:
  const void* callable_;
  Result (*call_)(const void*, Arguments...);
};

template <typename Action>
class ScopeExit {
 public:
  [[nodiscard]] explicit ScopeExit(Action action) : action_(std::move(action)) {}
  ~ScopeExit() { action_(); }
  ScopeExit(const ScopeExit&) = delete;
  ScopeExit& operator=(const ScopeExit&) = delete;

 private:
  Action action_;
};

// For globals that own memory. Daemon threads still use them while exit() runs destructors.
template <typename T>
T& immortal() {
  return *new T();
}

}  // namespace fermata::vm
