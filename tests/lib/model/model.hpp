// The simulated machine that the library's own sources run on, and what scenarios check them with.
// Relacy is behind this interface, so that only one file has to live with its macros.
#pragma once

#include <cstdint>

namespace fermata::model {

enum class Update { exchange, add, subtract, set_bits, keep_bits };

// Atomic words are known by their addresses, and start as zero.
uint64_t load(const void* word, int order);
void store(const void* word, uint64_t value, int order);
uint64_t update(const void* word, Update how, uint64_t operand, int order);
bool compare_exchange(const void* word, uint64_t expected, uint64_t desired, int order);
void fence();

// `order`, or the next weaker one if this run weakens `key`.
int ordering(const char* key, int order);

inline constexpr unsigned thread_count = 4;

// A choice below `limit` that the checker makes, and can replay.
unsigned choose(unsigned limit);
void yield();
void require(bool condition, const char* claim);

// After patch_code(), each thread has stale code until its next instruction fence.
void patch_code();
bool has_stale_code();

// Ordinary memory. Two accesses that the protocol has not ordered are a failure.
class Cell {
 public:
  Cell();
  int read() const;
  void increment();

 private:
  unsigned index_;
};

// Holds threads until it has been counted down. It orders no memory, so it hides no fault.
class Latch {
 public:
  explicit Latch(unsigned count) : count_(count) {}
  void count_down();
  void await();
  bool is_open() const { return count_ == 0; }

 private:
  unsigned count_;
};

class Scenario {
 public:
  virtual ~Scenario() = default;
  // Called on each of the thread_count threads.
  virtual void run(unsigned thread) = 0;
};

// The scenario with this name, or one chosen at random if the name is "any". Null if there is none.
Scenario* create_scenario(const char* name);

}  // namespace fermata::model
