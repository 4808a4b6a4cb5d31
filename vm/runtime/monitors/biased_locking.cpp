// A biased lock word is owner << 10 | epoch << 8 | depth << 2 | 2, with a depth of 0 while it is not held.
//
// The owner changes the depth with plain stores, and reaches no safepoint between its load and its store. So
// another thread may change the word only by a handshake with the owner, or once the owner must use
// compare-and-exchange too: when the depth is 0 and the bias has lapsed. A stop lets all biases of a class
// lapse at once, by changing its epoch or forbidding them. The depth is in the word, so no stack is searched.
#include "runtime/monitors/biased_locking.hpp"

#include <fmt/core.h>

#include "logging/log.hpp"
#include "objects/lock_word.hpp"
#include "options/options.hpp"
#include "runtime/monitors/monitor_table.hpp"
#include "safepoints/safepoints.hpp"
#include "threads/blocked_output.hpp"
#include "threads/thread_registry.hpp"

namespace fermata::vm {
namespace {

constexpr uint32_t one_level = 1 << 2, depth_mask = 0x3f << 2, epoch_shift = 8, epoch_mask = 3;

uint32_t owner_in(uint32_t word) { return word >> lock_owner_shift; }

uint32_t bias_toward(uint32_t owner, const Class& klass) {
  return owner << lock_owner_shift | (klass.bias.epoch & epoch_mask) << epoch_shift | biased_tag;
}

bool has_lapsed(uint32_t word, const Class& klass) {
  return (word & depth_mask) == 0 && (klass.bias.is_forbidden || word != bias_toward(owner_in(word), klass));
}

void log_revocation(JavaThread& thread, std::string_view what, const Class& klass) {
  if (!is_logged(LogTopic::biased_locking)) return;
  const std::string line = fmt::format("{} {}", what, klass.external_name());
  write_log_blocked(thread, LogTopic::biased_locking, line);
}

// Objects that are handed from thread to thread make revocations come in runs. True if it has acted.
bool revoke_in_bulk_if_due(JavaThread& thread, Class& klass) {
  // Pairs with itself in other threads, so that one of them meets each threshold.
  const size_t count = klass.bias.revocations.fetch_add(1, std::memory_order_relaxed) + 1;
  if (count == options.bulk_revoke_threshold) {
    stop_the_world(thread, "BulkRevokeBias", [&] { klass.bias.is_forbidden = true; });
    log_revocation(thread, "Bulk revocation for", klass);
  } else if (count == options.bulk_rebias_threshold) {
    stop_the_world(thread, "BulkRevokeBias", [&] { ++klass.bias.epoch; });
    log_revocation(thread, "Bulk rebias for", klass);
  } else {
    return false;
  }
  return true;
}

// The lock stays inflated for a while, which keeps the next thread from biasing it again at once.
void revoke(JavaThread& thread, Handle object, uint32_t owner) {
  Class& klass = *object->klass();
  if (!klass.bias.is_forbidden && revoke_in_bulk_if_due(thread, klass)) return;
  const auto take_from = [&](uint32_t held) {
    // The handshake or the stop orders this with the owner's stores.
    const uint32_t word = lock_word_of(object.get()).load(std::memory_order_relaxed);
    if (is_biased(word) && owner_in(word) == held && !has_lapsed(word, klass)) inflate(object.get());
  };
  const Root owner_thread(thread, thread_with_lock_id(owner));
  // Without an owner to hold, only a stop keeps a new thread from taking over its id, and so its biases.
  if (owner_thread.is_null() || !handshake(thread, "RevokeOneBias", owner_thread,
                                           [&](JavaThread& held) { take_from(held.stack.lock_id); }))
    stop_the_world(thread, "RevokeBias", [&] { take_from(owner); });
  log_revocation(thread, "Revoked the bias of an instance of", klass);
}

}  // namespace

uint32_t without_bias(uint32_t lock_word) {
  const uint32_t depth = lock_word & depth_mask;
  return depth == 0 ? 0 : owner_in(lock_word) << lock_owner_shift | (depth - one_level);
}

bool try_enter_biased(const JavaThread& thread, Object* object) {
  // Relaxed: only this thread's own stores can make the tests pass.
  const uint32_t word = lock_word_of(object).load(std::memory_order_relaxed);
  if (!is_biased(word) || owner_in(word) != thread.stack.lock_id || (word & depth_mask) == depth_mask ||
      has_lapsed(word, *object->klass())) {
    return false;
  }
  lock_word_of(object).store(word + one_level, std::memory_order_relaxed);
  return true;
}

void exit_biased(Object* object, uint32_t lock_word) {
  // Pairs with the exchange in enter_biased, should the bias have lapsed while the lock was held.
  lock_word_of(object).store(lock_word - one_level, std::memory_order_release);
}

bool enter_biased(JavaThread& thread, Handle object) {
  while (!try_enter_biased(thread, object.get())) {
    const Class& klass = *object->klass();
    // Relaxed: another thread's word is changed only by the exchange below, or while that thread is held.
    uint32_t word = lock_word_of(object.get()).load(std::memory_order_relaxed);
    if (word != 0 && !is_biased(word)) return false;
    if (word == 0 || has_lapsed(word, klass)) {
      const uint32_t next =
          klass.bias.is_forbidden ? 0 : bias_toward(thread.stack.lock_id, klass) + one_level;
      // Pairs with exit_biased, and with the release of a thin lock.
      if (lock_word_of(object.get()).compare_exchange_weak(word, next, std::memory_order_acq_rel))
        return next != 0;
    } else if (owner_in(word) == thread.stack.lock_id) {
      inflate(object.get());  // The depth has no more room.
    } else {
      revoke(thread, object, owner_in(word));
    }
  }
  return true;
}

// The accesses are as in enter_biased.
void remove_bias(JavaThread& thread, Handle object) {
  for (uint32_t word = 0; is_biased(word = lock_word_of(object.get()).load(std::memory_order_relaxed));) {
    if (has_lapsed(word, *object->klass())) {
      lock_word_of(object.get()).compare_exchange_weak(word, 0, std::memory_order_acq_rel);
    } else if (owner_in(word) == thread.stack.lock_id) {
      inflate(object.get());
    } else {
      revoke(thread, object, owner_in(word));
    }
  }
}

}  // namespace fermata::vm
