// -XX:+UseBiasedLocking: a lock that one thread keeps to itself is taken and released with plain stores.
// Only this folder uses this.
#pragma once

#include "threads/handles.hpp"

namespace fermata::vm {

// The thin lock word with the same owner and depth: 0 if the thread that has the bias does not hold it.
uint32_t without_bias(uint32_t lock_word);

// Both reach no safepoint. The first is false unless the object is biased to this thread already.
bool try_enter_biased(const JavaThread& thread, Object* object);
void exit_biased(Object* object, uint32_t lock_word);

// False if the lock is to be taken the usual way. It then has no bias, and gains none before the next
// safepoint.
bool enter_biased(JavaThread& thread, Handle object);

// The object has no bias on return, though another thread may give it one at once.
void remove_bias(JavaThread& thread, Handle object);

}  // namespace fermata::vm
