// The events that the JDK asks for, at their periods or at the edges of a chunk. None stops another thread.
#pragma once

#include <array>
#include <string_view>

#include "threads/java_thread.hpp"

namespace fermata::vm::recorder {

// By RecorderEvents::Collection::Kind.
constexpr std::array<std::string_view, 3> collector_names{"FermataYoung", "FermataCycle", "FermataFull"};

// JVM.emitEvent. False if the VM has no such event.
bool emit_periodic_event(JavaThread& thread, int64_t type_id, int64_t ticks, int64_t occasion);

}  // namespace fermata::vm::recorder
