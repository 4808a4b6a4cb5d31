// The machine code that all compiled methods share.
#pragma once

#include <span>

#include "frames/compiled_code.hpp"

namespace fermata::vm::jit {

struct Stubs {
  // Calls `code` with the arguments that lie above the thread's top frame, which is an empty segment.
  Slot (*enter)(JavaThread&, const uint8_t* code, const void* method);
  const uint8_t *segment_end, *deoptimize, *unseal;  // See CodeSpace.

  // Entries of methods. The second is for the Method in r11, and calls what the receiver selects.
  const uint8_t* uncompiled;
  const Method* selector;

  // For `enter`, with a ThawedSegment in place of the Method. The second is for one that ends_in_slow_path.
  const uint8_t *thaw, *thaw_in_slow_path;

  // Calls the Routine in rax for the Method in r12. The top frame is in r11, with all arguments above it.
  const uint8_t* routine_call;

  // Each of these four preserves all but the scratch registers.
  const uint8_t* slow_path;     // Calls the RuntimeFunction in rax.
  const uint8_t* leaf_call;     // Calls the function in r11 with rax.
  const uint8_t* subtype_test;  // Sets the zero flag if the Class in rax is a subtype of that in r11.
  const uint8_t* count_class;   // Counts the object in rax, or null, in the ClassCounts at r11.

  const uint8_t* leave;                                  // Called at a site, and never returns there.
  const uint8_t *return_poll, *return_poll_with_object;  // Jumped to in place of returning.
};

// Compiled code needs AVX2, BMI2, FMA and LZCNT.
bool processor_suffices();

Stubs generate_stubs(std::span<uint8_t> memory);

}  // namespace fermata::vm::jit
