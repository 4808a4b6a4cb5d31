// Interrupted machine code: the poll stub, and the registers that a signal handler receives.
#pragma once

#include <ucontext.h>

#include "platform/context.hpp"

struct fermata_thread;

namespace fermata::internal {

#if defined(__x86_64__)
inline constexpr bool is_x86_64 = true;
inline constexpr size_t general_register_count = 16;  // In the order of their encodings.
#else
inline constexpr bool is_x86_64 = false;
inline constexpr size_t general_register_count = 31;
#endif

// Null where there is none.
const void* poll_stub_address();

// If the fault is a poll instruction's, makes the thread resume in the stub, and then after the poll.
// `trap` must last until the thread has left the signal handler.
bool redirect_poll_to_stub(ucontext_t& context, const void* fault_address, fermata_thread* thread,
                           Trap& trap);

// A copy of a signal's general registers that is written back at the end, for a collector that moves.
class SignalRegisters {
 public:
  explicit SignalRegisters(ucontext_t& context);
  SignalRegisters(const SignalRegisters&) = delete;
  ~SignalRegisters();

  const Interrupted* interrupted() const { return &interrupted_; }

 private:
  ucontext_t& context_;
  uintptr_t registers_[general_register_count];
  Interrupted interrupted_;
};

}  // namespace fermata::internal
