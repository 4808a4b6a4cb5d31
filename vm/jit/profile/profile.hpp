// What compiled code has found out about a method, for the next compilation.
#pragma once

#include <atomic>
#include <span>
#include <unordered_map>
#include <vector>

#include "objects/members.hpp"

namespace fermata::vm::jit {

// Compiled code adds to it without a lock, so it may miss a little. It only guides a choice, and so all
// accesses are relaxed and have no partners.
using Counter = std::atomic<uint32_t>;

// The classes of the objects that one instruction has met. A class may have been unloaded since.
struct ClassCounts {
  struct Entry {
    Counter id{0}, count{0};  // The id is 0 while the entry is free.
  };
  std::array<Entry, 4> entries;  // The first classes to come.
  Counter others{0}, nulls{0};
};

class Profile final : public MethodAttachment {
 public:
  // What has happened at an instruction of compiled code.
  enum Mark : uint8_t {
    trapped = 1,  // A guess about it was wrong.
    threw = 2,    // An exception from it has needed a handler, or has come from a check that fails often.
  };

  // Only the compiler's thread makes one, for a translated method. So each method within compiled code has
  // one.
  static Profile& of(const Method& method);

  explicit Profile(size_t bytecode_size) : marks_(bytecode_size) {}

  // For any thread.
  bool has(Mark mark, uint32_t bci) const {
    return (marks_[bci].load(std::memory_order_relaxed) & mark) != 0;
  }
  void set(Mark mark, uint32_t bci) {
    if (!has(mark, bci)) marks_[bci].fetch_or(mark, std::memory_order_relaxed);
  }
  // Whether the instruction's checks have often made compiled code deoptimize.
  bool fails_often(uint32_t bci) const {
    constexpr uint8_t often = 4;
    return marks_[bci].load(std::memory_order_relaxed) >= often * one_failure;
  }
  void count_failure(uint32_t bci) {
    if (!fails_often(bci)) marks_[bci].fetch_add(one_failure, std::memory_order_relaxed);
  }

  // For the compiler's thread. Each makes its counters at first use, and they never move.

  // One for each way on from a branch or switch.
  std::span<Counter> outcomes(uint32_t bci, size_t count) {
    return outcomes_.try_emplace(bci, count).first->second;
  }
  struct LoopCounts {
    Counter entries{0}, repeats{0};
  };
  LoopCounts& loop(uint32_t header_bci) { return loops_[header_bci]; }
  ClassCounts& classes(uint32_t bci) { return classes_[bci]; }

 private:
  static constexpr uint8_t one_failure = 4;  // They are counted in the bits above the marks.

  std::vector<std::atomic<uint8_t>> marks_;  // By bci.
  std::unordered_map<uint32_t, std::vector<Counter>> outcomes_;
  std::unordered_map<uint32_t, LoopCounts> loops_;
  std::unordered_map<uint32_t, ClassCounts> classes_;
};

inline float value_of(const Counter& counter) {
  return static_cast<float>(counter.load(std::memory_order_relaxed));
}

}  // namespace fermata::vm::jit
