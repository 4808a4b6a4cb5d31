// Atomic words whose every access states its ordering.
//
// They are built on the compiler's builtins, as the inline functions of the public header are, so the
// model checker swaps both at once. A zero-filled Atomic is valid and holds zero.
#pragma once

#include <type_traits>

// Marks an ordering that the protocol is wrong without. The model checker weakens each in turn, and
// must then find a failure.
#ifndef FERMATA_KEY
#define FERMATA_KEY(name, ordering) ordering
#endif

namespace fermata::internal {

inline constexpr int relaxed = __ATOMIC_RELAXED;
inline constexpr int acquire = __ATOMIC_ACQUIRE;
inline constexpr int release = __ATOMIC_RELEASE;
inline constexpr int acq_rel = __ATOMIC_ACQ_REL;
inline constexpr int seq_cst = __ATOMIC_SEQ_CST;

// For a seq_cst store that a seq_cst read-modify-write follows at once. On x86 the second is a full barrier,
// which is all that the first would add to a plain store. The model checker checks the portable form.
#if defined(__x86_64__) && !defined(FERMATA_MODEL_UPDATE)
inline constexpr int seq_cst_before_update = release;
#else
inline constexpr int seq_cst_before_update = seq_cst;
#endif

inline constexpr unsigned cache_line = 64;

// `Storage` is T for a word of its own, or T& for a field of a public C struct.
// Always inlined, because a builtin treats an ordering that is not a constant as seq_cst.
template <typename Storage>
class Atomic {
  using T = std::remove_reference_t<Storage>;

 public:
  Atomic() : Atomic(T{}) {}
  explicit Atomic(Storage value) : value_(value) {
    if constexpr (!std::is_reference_v<Storage>) store(value, relaxed);
  }
  Atomic(const Atomic&) = delete;
  Atomic& operator=(const Atomic&) = delete;

  [[gnu::always_inline]] T load(int order) const { return __atomic_load_n(&value_, order); }
  [[gnu::always_inline]] void store(T value, int order) { __atomic_store_n(&value_, value, order); }
  [[gnu::always_inline]] T exchange(T value, int order) { return __atomic_exchange_n(&value_, value, order); }
  [[gnu::always_inline]] T fetch_add(T value, int order) { return __atomic_fetch_add(&value_, value, order); }
  [[gnu::always_inline]] T fetch_sub(T value, int order) { return __atomic_fetch_sub(&value_, value, order); }
  [[gnu::always_inline]] T fetch_or(T bits, int order) { return __atomic_fetch_or(&value_, bits, order); }
  [[gnu::always_inline]] T fetch_clear(T bits, int order) {
    return __atomic_fetch_and(&value_, ~bits, order);
  }
  // A failure orders nothing.
  [[gnu::always_inline]] bool compare_exchange(T expected, T desired, int order) {
    return __atomic_compare_exchange_n(&value_, &expected, desired, false, order, relaxed);
  }

  const T* address() const { return &value_; }

 private:
  Storage value_;
};

}  // namespace fermata::internal
