// Explores executions of a scenario with Relacy, under the C++ memory model.
//
// fermata-model SCENARIO EXECUTIONS        succeeds if no execution fails.
// fermata-model SCENARIO EXECUTIONS KEY    weakens that ordering, and succeeds if one does.
#include "checker.hpp"

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <relacy/relacy.hpp>
#undef new
#undef delete

#include "model.hpp"

namespace fermata::model {
namespace {

// Relacy defines its checking allocator inline. The other files must link to all of it, or to none.
[[gnu::used]] void* (*const allocators[])(size_t) = {::operator new, ::operator new[] };
[[gnu::used]] void (*const deallocators[])(void*) = {::operator delete, ::operator delete[] };

const char* scenario_name = nullptr;
const char* weakened_key = nullptr;

// Not a failed execution, which under a weakened ordering would count as success.
[[noreturn]] void give_up(const char* why) {
  std::fprintf(stderr, "fermata-model: %s\n", why);
  std::_Exit(2);
}

using Word = rl::atomic<uint64_t>;

struct Execution;
Execution* execution = nullptr;

struct Execution : rl::test_suite<Execution, thread_count> {
  void before() {
    execution = this;
    for (Word& word : words) word.store(0, rl::mo_relaxed, RL_INFO);
    for (rl::var<int>& cell : cells) cell(RL_INFO) = 0;
    // Switching threads at every step would never let one thread get far ahead of another.
    constexpr std::array<unsigned, 4> run_lengths{1, 4, 12, 32};
    run_length = run_lengths[choose(run_lengths.size())];
    reset_system();
    scenario = create_scenario(scenario_name);
    if (scenario == nullptr) give_up("there is no such scenario");
  }
  void thread(unsigned index) { scenario->run(index); }
  void after() { delete scenario; }

  Word& word_at(const void* address) {
    size_t slot = reinterpret_cast<uintptr_t>(address) * 0x9e3779b97f4a7c15 >> 55;
    while (addresses[slot] != address && addresses[slot] != nullptr) slot = (slot + 1) % addresses.size();
    if (addresses[slot] == nullptr) {
      if (words_used == words.size()) give_up("the model has too few words");
      addresses[slot] = address;
      word_of_slot[slot] = words_used++;
    }
    return words[word_of_slot[slot]];
  }

  std::array<Word, 224> words;
  std::array<const void*, 512> addresses{};
  std::array<uint8_t, 512> word_of_slot{};
  unsigned words_used = 0;
  std::array<rl::var<int>, 12> cells;
  unsigned cells_used = 0;
  std::array<const void*, thread_count> sleeping_on{};
  unsigned run_length = 1;
  Scenario* scenario = nullptr;
};

// One access, before which another thread may be scheduled.
class Step {
 public:
  explicit Step(const void* address) : word(execution->word_at(address)) {
    if (choose(execution->run_length) == 0) rl::ctx().sched();
    rl::ctx().disable_preemption();
  }
  Step(const Step&) = delete;
  ~Step() { rl::ctx().enable_preemption(); }

  Word& word;
};

// A weakened seq_cst is acq_rel, of which a load or a store has only its half.
rl::memory_order translate(int order, rl::memory_order for_acq_rel = rl::mo_acq_rel) {
  switch (order) {
    case __ATOMIC_RELAXED: return rl::mo_relaxed;
    case __ATOMIC_ACQUIRE: return rl::mo_acquire;
    case __ATOMIC_RELEASE: return rl::mo_release;
    case __ATOMIC_ACQ_REL: return for_acq_rel;
    default: return rl::mo_seq_cst;
  }
}

bool park(const void* address, bool may_time_out) {
  execution->sleeping_on[current_thread()] = address;
  const rl::unpark_reason reason = rl::ctx().park_current_thread(may_time_out, false, false, RL_INFO);
  execution->sleeping_on[current_thread()] = nullptr;
  return reason != rl::unpark_reason_timeout;
}

}  // namespace

uint64_t load(const void* word, int order) {
  return Step(word).word.load(translate(order, rl::mo_acquire), RL_INFO);
}

void store(const void* word, uint64_t value, int order) {
  Step(word).word.store(value, translate(order, rl::mo_release), RL_INFO);
}

uint64_t update(const void* word, Update how, uint64_t operand, int order) {
  const Step step(word);
  switch (how) {
    case Update::exchange: return step.word.exchange(operand, translate(order), RL_INFO);
    case Update::add: return step.word.fetch_add(operand, translate(order), RL_INFO);
    case Update::subtract: return step.word.fetch_sub(operand, translate(order), RL_INFO);
    case Update::set_bits: return step.word.fetch_or(operand, translate(order), RL_INFO);
    default: return step.word.fetch_and(operand, translate(order), RL_INFO);
  }
}

bool compare_exchange(const void* word, uint64_t expected, uint64_t desired, int order) {
  return Step(word).word.compare_exchange(rl::bool_t<false>(), expected, desired, translate(order),
                                          rl::mo_relaxed, RL_INFO);
}

void fence() { rl::atomic_thread_fence(rl::mo_seq_cst, RL_INFO); }
void fence_every_thread() { rl::systemwide_fence(RL_INFO); }

bool is_weakened(const char* key) { return weakened_key != nullptr && std::strcmp(key, weakened_key) == 0; }

int ordering(const char* key, int order) {
  if (!is_weakened(key)) return order;
  return order == __ATOMIC_SEQ_CST ? __ATOMIC_ACQ_REL : __ATOMIC_RELAXED;
}

unsigned current_thread() { return rl::thread_index(); }
unsigned choose(unsigned limit) { return rl::rand(limit); }
void yield() { rl::yield(1, RL_INFO); }

void require(bool condition, const char* claim) {
  if (!condition) rl::ctx().fail_test(claim, rl::test_result_user_assert_failed, RL_INFO);
}

bool sleep_on(const void* word, unsigned expected, bool may_time_out) {
  rl::ctx().sched();
  return execution->word_at(word).debug_value() != expected || park(word, may_time_out);
}

void wake(const void* word, int count) {
  rl::ctx().sched();
  const unsigned first = choose(thread_count);
  for (unsigned offset = 0; offset < thread_count && count != 0; ++offset) {
    const unsigned thread = (first + offset) % thread_count;
    if (execution->sleeping_on[thread] != word) continue;
    execution->sleeping_on[thread] = nullptr;
    rl::ctx().unpark_thread(thread, false, RL_INFO);
    --count;
  }
}

Cell::Cell() : index_(execution->cells_used++) {}
int Cell::read() const { return execution->cells.at(index_)(RL_INFO); }
void Cell::increment() { execution->cells.at(index_)(RL_INFO) = read() + 1; }

void Latch::count_down() {
  if (--count_ == 0) wake(this, thread_count);
}

void Latch::await() {
  if (count_ != 0) park(this, false);
}

}  // namespace fermata::model

int main(int count, char** arguments) try {
  using namespace fermata::model;
  if (count != 3 && count != 4) {
    std::cerr << "usage: fermata-model SCENARIO EXECUTIONS [KEY]\n";
    return 2;
  }
  scenario_name = arguments[1];
  weakened_key = count == 4 ? arguments[3] : nullptr;
  std::ostream discarded(nullptr);
  rl::test_params parameters;
  parameters.iteration_count = std::stoul(arguments[2]);
  parameters.execution_depth_limit = 20'000;
  parameters.progress_stream = &discarded;
  if (weakened_key != nullptr) parameters.output_stream = &discarded;
  const bool holds = rl::simulate<Execution>(parameters);
  std::cout << rl::test_result_str(parameters.test_result) << " after " << parameters.stop_iteration
            << " executions\n";
  return holds == (weakened_key == nullptr) ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << "fermata-model: " << error.what() << '\n';
  return 2;
}
