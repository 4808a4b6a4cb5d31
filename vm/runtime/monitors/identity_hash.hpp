// An object's identity hash, which shares the lock word with its monitor. It is never 0, and stays the same
// when the object moves.
#pragma once

#include "threads/handles.hpp"

namespace fermata::vm {

int32_t identity_hash(JavaThread& thread, Handle object);
// Reaches no safepoint. 0 if the hash could be made only by taking a bias away, or inflating the monitor.
int32_t try_identity_hash(JavaThread& thread, Object* object);

// 0 unless it has one.
int32_t existing_identity_hash(Object* object);

}  // namespace fermata::vm
