// Breakpoints and watched fields. An instruction that agents want to hear of has the operation `watched`, and
// its own is kept aside. The compiler makes a trap of it, so the rest of its method runs as fast as ever.
//
// Which instructions are watched changes only during stops.
#pragma once

#include "interpreter/operations.hpp"
#include "interpreter/translator.hpp"

namespace fermata::vm {

// Asks Events::is_watched about each instruction. True if that has changed any. During a stop, or before the
// translation is published.
bool update_watched_instructions(const Method& method, Translation& translation);

// As operation_of and publish_operation, for what the instruction does whether it is watched or not.
Operation own_operation_of(const Method& method, const Instruction* instruction);
void publish_own_operation(const Method& method, Instruction* instruction, Operation operation);

// A fused operation would run past a watched instruction.
inline bool allows_fusion(const Method& method) { return translation_of(method).covered.empty(); }

}  // namespace fermata::vm
