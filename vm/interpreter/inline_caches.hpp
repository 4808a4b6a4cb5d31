// A call remembers the classes of its receivers in a ReceiverProfile, and the compiler inlines for those. The
// logs call that an inline cache, as HotSpot's do, though the interpreter dispatches without it.
//
// A class that has been unloaded would take up a place for good, and make the call look as if it had more
// targets than it has.
#pragma once

#include <cstddef>

namespace fermata::vm {

// Whether classes have been unloaded since the last pass began, or a pass is under way. In the running state.
bool may_have_stale_inline_caches();
// During a stop: goes on with the pass for about `budget` instructions.
void clear_some_inline_caches(size_t budget);

}  // namespace fermata::vm
