// The dispatch table that all interpreting threads share, and that -XX:SafepointPoll=global-page swaps.
#pragma once

#include <span>

namespace fermata::vm {

using DispatchTable = std::span<const void* const>;

// Called once, by the interpreter. Returns the shared table, which starts as a copy of `normal`.
const void* const* share_dispatch_table(DispatchTable normal, DispatchTable at_safepoint);

// From the first request until the last is withdrawn, every bytecode leads to a poll.
void request_safepoint_dispatch();
void withdraw_safepoint_dispatch();

}  // namespace fermata::vm
