// Owns a domain's thread records, and the two sets of them that requesters walk without a lock.
//
// No stop takes the registry's lock, and no thread holds it in a state that a stop waits for, so
// threads that come and go never delay one.
#pragma once

#include <algorithm>
#include <bit>

#include "protocol/thread.hpp"

namespace fermata::internal {

class ThreadSet {
 public:
  static constexpr uint32_t word_bits = 64;
  static constexpr uint32_t line_words = cache_line / sizeof(uint64_t);

  // A change pairs with the loads below. Being exchanges, all changes to a word form one release
  // sequence, so a reader that finds a bit clear also sees what its thread did before clearing it.
  void insert(const Thread& thread) { word_of(thread).fetch_or(bit_of(thread), seq_cst); }
  void erase(const Thread& thread) { word_of(thread).fetch_clear(bit_of(thread), seq_cst); }
  uint64_t word(uint32_t index) const { return words_[index].load(FERMATA_KEY(requester_sees_set, seq_cst)); }

  // Are the `line_words` from `index` on all zero? Testing them together is what keeps thousands of
  // blocked threads from slowing a stop.
  bool is_line_empty(uint32_t index) const {
    const Atomic<uint64_t>* line = words_ + index;
    uint64_t members = 0;
#pragma GCC unroll 8
    for (uint32_t offset = 0; offset < line_words; ++offset) members |= line[offset].load(seq_cst);
    return members == 0;
  }

 private:
  friend class Registry;
  Atomic<uint64_t>& word_of(const Thread& thread) { return words_[thread.slot / word_bits]; }
  static uint64_t bit_of(const Thread& thread) { return uint64_t{1} << (thread.slot % word_bits); }

  Atomic<uint64_t>* words_ = nullptr;
};

// A requester that is not attached borrows a record as a guest, so that stops wait for it too.
enum class Role { member, guest };

class Registry {
 public:
  static constexpr uint32_t default_max_threads = 131'072;
  static constexpr uint32_t highest_max_threads = 4'000'000;

  Registry() = default;
  Registry(const Registry&) = delete;
  ~Registry();
  bool create(uint32_t max_threads, uint32_t initial_bits);

  // Gives a record in the blocked state and in neither set.
  fermata_status allocate(Domain& domain, Role role, Thread*& out);
  void recycle(Thread& thread, Role role);
  static fermata_thread_id next_id(Thread& thread) { return ++thread.generation << slot_bits | thread.slot; }

  // The record that has, or once had, this id. Null if there is none.
  Thread* find(fermata_thread_id id) const;
  bool is_empty();
  // Sets the bits in every record, present and future.
  void arm_all(uint32_t bits);
  // In the child of a fork: frees every record but the survivor's, which may be null.
  void keep_only(Thread* survivor, Role role);

  uint32_t capacity() const { return capacity_; }
  // Pairs with the store in adopt().
  uint32_t size() const { return size_.load(seq_cst); }
  Thread& operator[](uint32_t slot) const { return *records_[slot]; }

  template <typename Visit>
  void for_each(const ThreadSet& set, Visit visit) const {
    const uint32_t end = (size() + ThreadSet::word_bits - 1) / ThreadSet::word_bits;
    for (uint32_t line = 0; line < end; line += ThreadSet::line_words) {
      const uint32_t line_end = line + ThreadSet::line_words;
      if (line_end <= end && set.is_line_empty(line)) continue;
      for (uint32_t index = line; index < std::min(line_end, end); ++index)
        for (uint64_t word = set.word(index); word != 0; word &= word - 1)
          visit(*records_[index * ThreadSet::word_bits + std::countr_zero(word)]);
    }
  }

  // Every thread that might run without first looking at the gate.
  ThreadSet active;
  // Changes only on a thread that is running, and so holds still during a stop.
  ThreadSet attached;

 private:
  static constexpr int slot_bits = 22;
  static constexpr uint32_t guest_slots = 1024;

  void adopt(Thread& thread);
  void push_free(Thread& thread);
  size_t set_words() const { return capacity_ / ThreadSet::word_bits + 1; }
  size_t mapped_bytes() const { return (2 * set_words() + capacity_) * sizeof(uint64_t); }

  Thread** records_ = nullptr;
  Atomic<uint32_t> size_;
  uint32_t capacity_ = 0;

  alignas(cache_line) Lock lock_;
  Thread* free_ = nullptr;
  uint32_t members_ = 0;
  uint32_t guests_ = 0;
  uint32_t initial_bits_ = 0;
};

}  // namespace fermata::internal
