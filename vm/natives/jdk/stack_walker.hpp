// java.lang.StackWalker. The JDK asks for frames in batches, and the VM describes each in a StackFrameInfo.
#pragma once

#include "runtime/invoke/stack_trace.hpp"

namespace fermata::vm {

// The frame that a StackFrameInfo stands for, which keeps its class loaded.
TraceEntry entry_of_frame_info(Ref info);

}  // namespace fermata::vm
