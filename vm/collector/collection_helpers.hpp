// Who shares a young collection: the threads that it has stopped at a poll, which are on a processor already,
// and otherwise threads that exist for nothing else.
#pragma once

#include "support/basics.hpp"

namespace fermata::vm {

// During a stop: calls `work` here, and at most once on each of up to `helpers` other threads. Returns when
// all those calls have.
void share_with_helpers(size_t helpers, FunctionRef<void()> work);

}  // namespace fermata::vm
