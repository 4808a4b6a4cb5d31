#include "runtime/monitors/identity_hash.hpp"

#include "runtime/monitors/biased_locking.hpp"
#include "runtime/monitors/monitor_table.hpp"

namespace fermata::vm {
namespace {

// Marsaglia's xorshift.
uint32_t new_hash(JavaThread& thread) {
  uint32_t& seed = thread.carrier.hash_seed;
  do {
    seed ^= seed << 13;
    seed ^= seed >> 17;
    seed ^= seed << 5;
  } while (seed >> lock_tag_bits == 0);
  return seed >> lock_tag_bits;
}

}  // namespace

int32_t try_identity_hash(JavaThread& thread, Object* object) {
  // Both accesses pair with the exchange that publishes a record.
  uint32_t word = lock_word_of(object).load(std::memory_order_acquire);
  while (word == 0) {
    const uint32_t hashed = unlocked_word_with(new_hash(thread));
    if (lock_word_of(object).compare_exchange_weak(word, hashed, std::memory_order_acq_rel)) word = hashed;
  }
  if (!is_inflated(word)) return is_hashed(word) ? static_cast<int32_t>(word >> lock_tag_bits) : 0;
  std::atomic<uint32_t>& kept = monitor_in(word).hash;
  uint32_t hash = kept.load(std::memory_order_relaxed);
  if (hash == 0) {
    const uint32_t fresh = new_hash(thread);
    if (kept.compare_exchange_strong(hash, fresh, std::memory_order_relaxed)) hash = fresh;
  }
  return static_cast<int32_t>(hash);
}

int32_t existing_identity_hash(Object* object) {
  // Pairs with the exchange that publishes a record.
  const uint32_t word = lock_word_of(object).load(std::memory_order_acquire);
  if (is_inflated(word)) return static_cast<int32_t>(monitor_in(word).hash.load(std::memory_order_relaxed));
  return is_hashed(word) ? static_cast<int32_t>(word >> lock_tag_bits) : 0;
}

int32_t identity_hash(JavaThread& thread, Handle object) {
  for (note_possible_safepoint();;) {
    if (const int32_t hash = try_identity_hash(thread, object.get())) return hash;
    deflate_if_many(thread);
    remove_bias(thread, object);
    // A class whose instances get thin locks gives none a bias, so the word cannot gain one now. Relaxed,
    // since inflating looks again.
    const uint32_t word = lock_word_of(object.get()).load(std::memory_order_relaxed);
    if (word != 0 && is_thin(word)) inflate(object.get());
  }
}

}  // namespace fermata::vm
