// Moves events from memory into the chunks that the JDK names, and keeps the recording's time.
//
// The JDK calls for all that writes while it holds the lock of its metadata, and has described every type of
// event that can have been committed by then. Each function blocks the thread.
#pragma once

#include <optional>
#include <string>

#include "threads/java_thread.hpp"

namespace fermata::vm::recorder {

void store_metadata(JavaThread& thread, std::string_view descriptor);

// Completes the current chunk, if any, and begins another or goes on in memory. A new chunk takes the events
// that were in memory.
void set_output(JavaThread& thread, const std::optional<std::string>& path);
// The current chunk is the last of its repository.
void mark_chunk_final(JavaThread& thread);
void flush_output(JavaThread& thread);

// Completes the current chunk, and forgets the events in memory.
void end_output(JavaThread& thread);

// These two are for any state. The first is in nanoseconds since the epoch.
int64_t chunk_start();
bool is_chunk_full();

}  // namespace fermata::vm::recorder
