// Keeps compiled code for as long as a frozen frame may return into it.
//
// Nothing lists the frozen stacks, and a program may drop one at any time. So each refers to its code's
// *keeper*, an Object[] that the code itself knows only weakly. The code is not freed before a collection has
// found its keeper dead. The keeper also holds the objects that the code embeds, as a frame on a stack would,
// and the keepers of the redefined methods in it.
#pragma once

#include "frames/compiled_code.hpp"

namespace fermata::vm {

// The code has a frame on this thread's stack. May allocate.
Ref keeper_of(JavaThread& thread, CompiledMethod& code);

}  // namespace fermata::vm
