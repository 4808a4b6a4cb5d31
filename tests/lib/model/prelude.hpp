// Precedes every source of the library in the model build, and sends its atomic builtins to the
// simulated machine. The name of a function serves as a key, which reaches the inline ones of the C API.
#pragma once

// These use the builtins too, and must keep the real ones.
#include <algorithm>
#include <atomic>
#include <memory>

#include "model.hpp"

namespace fermata::model {

template <typename T>
uint64_t to_word(const volatile T*, std::type_identity_t<T> value) {
  if constexpr (std::is_pointer_v<T>)
    return reinterpret_cast<uintptr_t>(value);
  else
    return static_cast<std::make_unsigned_t<std::conditional_t<std::is_same_v<T, bool>, char, T>>>(value);
}

template <typename T>
T from_word(const volatile T*, uint64_t word) {
  if constexpr (std::is_pointer_v<T>)
    return reinterpret_cast<T>(word);
  else
    return static_cast<T>(word);
}

}  // namespace fermata::model

#define FERMATA_KEY(name, order) ::fermata::model::ordering(#name, order)

#define FERMATA_MODEL_UPDATE(word, how, operand, order)                                     \
  ::fermata::model::from_word(word,                                                         \
                              ::fermata::model::update(word, ::fermata::model::Update::how, \
                                                       ::fermata::model::to_word(word, operand), order))

#define __atomic_load_n(word, order)                                                       \
  ::fermata::model::from_word(word, ::fermata::model::load(static_cast<const void*>(word), \
                                                           ::fermata::model::ordering(__func__, order)))
#define __atomic_store_n(word, value, order)                                                      \
  ::fermata::model::store(static_cast<const void*>(word), ::fermata::model::to_word(word, value), \
                          ::fermata::model::ordering(__func__, order))
#define __atomic_exchange_n(word, value, order) FERMATA_MODEL_UPDATE(word, exchange, value, order)
#define __atomic_fetch_add(word, value, order) FERMATA_MODEL_UPDATE(word, add, value, order)
#define __atomic_fetch_sub(word, value, order) FERMATA_MODEL_UPDATE(word, subtract, value, order)
#define __atomic_fetch_or(word, value, order) FERMATA_MODEL_UPDATE(word, set_bits, value, order)
#define __atomic_fetch_and(word, value, order) FERMATA_MODEL_UPDATE(word, keep_bits, value, order)
#define __atomic_compare_exchange_n(word, expected, desired, weak, order, failure_order) \
  ::fermata::model::compare_exchange(word, ::fermata::model::to_word(word, *(expected)), \
                                     ::fermata::model::to_word(word, desired), order)
#define __atomic_thread_fence(order) ::fermata::model::fence()
