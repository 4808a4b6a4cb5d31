// Values that stand for references, and a conservative scan that looks for them.
#pragma once

#include "harness.hpp"

namespace fermata::test {

using Step = void (*)(fermata_thread*);
// Puts seed + 1, seed + 2 and so on in the callee-saved registers, and calls each step up to a null one.
extern "C" void call_holding_secrets(fermata_thread* thread, uintptr_t seed, const Step* steps);

#if defined(__x86_64__)
inline constexpr int secret_count = 6;
#else
inline constexpr int secret_count = 10;
#endif

// Never the same twice, because stacks are reused.
uintptr_t new_seed();
fermata_roots roots_of(fermata_thread* thread);
int count_secrets(const fermata_roots& roots, uintptr_t seed);

}  // namespace fermata::test
