// -XX:+UseBiasedLocking: a lock that one thread keeps to itself is taken and released with plain stores.
// Only monitors.cpp uses this.
#pragma once

#include "threads/handles.hpp"

namespace fermata::vm {

inline std::atomic_ref<uint32_t> lock_word_of(Object* object) { return std::atomic_ref(object->lock_word); }
constexpr uint32_t lock_tag_mask = 3, biased_tag = 2;
constexpr bool is_biased(uint32_t lock_word) { return (lock_word & lock_tag_mask) == biased_tag; }
// The thin lock word with the same owner and depth: 0 if the thread that has the bias does not hold it.
uint32_t without_bias(uint32_t lock_word);

// Both reach no safepoint. The first is false unless the object is biased to this thread already.
bool try_enter_biased(const JavaThread& thread, Object* object);
void exit_biased(Object* object, uint32_t lock_word);

// False if the lock is to be taken the usual way. It then has no bias, and gains none before the next
// safepoint. `inflate` takes an object whose bias is the caller's, or that of a thread which stands still.
bool enter_biased(JavaThread& thread, Handle object, void (*inflate)(Object*));

}  // namespace fermata::vm
