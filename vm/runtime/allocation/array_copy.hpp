// System.arraycopy, in a way that never holds up a stop.
#pragma once

#include "threads/handles.hpp"

namespace fermata::vm {

// Makes every check that System.arraycopy specifies.
void copy_array(JavaThread& thread, Handle from, int32_t from_index, Handle to, int32_t to_index,
                int32_t count);

// The most bytes that bulk work may touch in the running state between two polls.
constexpr size_t bulk_chunk_size = 16 * kib;

}  // namespace fermata::vm
