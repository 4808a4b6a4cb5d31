// System.arraycopy, in a way that never holds up a stop.
#pragma once

#include "threads/handles.hpp"

namespace fermata::vm {

// Makes every check that System.arraycopy specifies.
void copy_array(JavaThread& thread, Handle from, int32_t from_index, Handle to, int32_t to_index,
                int32_t count);

// Each check may miss the cache.
constexpr int32_t most_checked_references = 64;

// Copies up to that many elements between two arrays of references, as far as they fit the target. Returns
// how many did. The ranges are valid. Reaches no safepoint.
int32_t copy_fitting_references(Object* from, int32_t from_index, Object* to, int32_t to_index,
                                int32_t count);

// The most bytes that bulk work may touch in the running state between two polls.
constexpr size_t bulk_chunk_size = 16 * kib;

}  // namespace fermata::vm
