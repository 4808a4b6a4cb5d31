// A lock word is one of:
//
//   0                             unlocked
//   owner << 10 | recursions << 2 held, with no record
//   index << 2 | 1                inflated
//   ... | 2                       biased; see biased_locking.cpp
//
// Any thread may inflate one that has no bias, so even the owner changes it only by compare-and-exchange.
// Those that take a lock acquire, and pair with those that release it.
#include "runtime/monitors/monitors.hpp"

#include <algorithm>

#include "objects/lock_word.hpp"
#include "options/options.hpp"
#include "platform/growing_array.hpp"
#include "runtime/exceptions/exceptions.hpp"
#include "runtime/monitors/biased_locking.hpp"
#include "runtime/monitors/inflated_monitor.hpp"
#include "threads/waiting.hpp"

namespace fermata::vm {
namespace {

constexpr uint32_t inflated_tag = 1, index_shift = 2;
constexpr size_t max_monitors = size_t{1} << 26;
// Counted in spin_pause instructions. Each look at a held lock takes its cache line from the owner, so the
// looks are few and far between.
constexpr int spin_limit = 192, spins_between_looks = 32;

struct MonitorTable {
  Mutex<LockRank::monitor_table> lock;  // Taken only in the running state, so a stop finds it free.
  std::optional<GrowingArray<InflatedMonitor>> records;  // From the first inflation on.
  std::vector<uint32_t> in_use, vacant;
  size_t examined = 0;  // So many at the start of in_use were busy when a stop last looked.
};

MonitorTable& table = immortal<MonitorTable>();

bool is_inflated(uint32_t word) { return (word & inflated_tag) != 0; }
InflatedMonitor& monitor_in(uint32_t word) { return (*table.records)[word >> index_shift]; }
uint32_t thin_form(uint32_t word) { return is_biased(word) ? without_bias(word) : word; }
uint32_t owner_in(uint32_t word) {
  return is_inflated(word) ? monitor_in(word).owner() : thin_form(word) >> lock_owner_shift;
}

InflatedMonitor& inflate(Object* object) {
  // Each acquire load pairs with the exchange that publishes a record.
  uint32_t word = lock_word_of(object).load(std::memory_order_acquire);
  if (is_inflated(word)) return monitor_in(word);
  const std::lock_guard lock(table.lock);
  word = lock_word_of(object).load(std::memory_order_acquire);
  if (is_inflated(word)) return monitor_in(word);

  if (!table.records) table.records.emplace(max_monitors);
  if (table.in_use.size() == max_monitors) fatal("there is no memory for another monitor");
  table.records->make_room_for(table.in_use.size() + 1);
  if (table.vacant.empty()) table.vacant.push_back(table.in_use.size());
  const uint32_t index = table.in_use.emplace_back(table.vacant.back());
  table.vacant.pop_back();
  InflatedMonitor& monitor = *new (&(*table.records)[index]) InflatedMonitor(object);
  do {
    monitor.inherit(thin_form(word) >> lock_owner_shift, (thin_form(word) & recursion_mask) / one_recursion);
  } while (!lock_word_of(object).compare_exchange_weak(word, index << index_shift | inflated_tag,
                                                       std::memory_order_acq_rel));
  return monitor;
}

// False if another thread holds the lock, or the recursion count has no more room.
bool try_enter(uint32_t id, Object* object) {
  uint32_t word = lock_word_of(object).load(std::memory_order_acquire);
  while (!is_inflated(word)) {
    if (word != 0 && (owner_in(word) != id || (word & recursion_mask) == recursion_mask)) return false;
    const uint32_t entered = word == 0 ? id << lock_owner_shift : word + one_recursion;
    if (lock_word_of(object).compare_exchange_weak(word, entered, std::memory_order_acquire)) return true;
  }
  return monitor_in(word).try_enter(id);
}

void require_owner(JavaThread& thread, Ref object) {
  if (!holds_monitor(thread, object))
    throw_new(thread, errors::illegal_monitor_state, "current thread is not owner");
}

}  // namespace

Object* acquire_monitor(JavaThread& thread, Ref object) {
  Object* locked = object;
  note_possible_safepoint();
  if (options.use_biased_locking) {
    if (try_enter_biased(thread, locked)) return locked;
    const Root root(thread, locked);
    if (enter_biased(thread, root, [](Object* biased) { inflate(biased); })) return root.get();
    locked = root.get();
  }
  bool has_entered = try_enter(thread.stack.lock_id, locked);
  for (int spins = 1; !has_entered && spins <= spin_limit && !fermata_poll_pending(thread.carrier.mutator);
       ++spins) {
    spin_pause();
    has_entered = spins % spins_between_looks == 0 && try_enter(thread.stack.lock_id, locked);
  }
  if (!has_entered) {
    InflatedMonitor& monitor = inflate(locked);
    monitor.enter(thread);
    locked = monitor.object;
  }
  return locked;
}

void release_monitor(Object* object) {
  uint32_t word = lock_word_of(object).load(std::memory_order_acquire);
  if (is_biased(word)) return exit_biased(object, word);
  while (!is_inflated(word)) {
    const uint32_t left = (word & recursion_mask) == 0 ? 0 : word - one_recursion;
    if (lock_word_of(object).compare_exchange_weak(word, left, std::memory_order_acq_rel)) return;
  }
  monitor_in(word).exit();
}

void enter_monitor(JavaThread& thread, Ref object, Frame* frame) {
  Object* locked = acquire_monitor(thread, object);
  thread.stack.held_monitors.push_back({locked, frame});
}

bool exit_monitor(JavaThread& thread, Ref object, Frame* frame) {
  auto& held = thread.stack.held_monitors;
  const auto entry = std::find(held.rbegin(), held.rend(), HeldMonitor{object, frame});
  if (entry == held.rend()) return false;
  held.erase(std::next(entry).base());
  release_monitor(object);
  return true;
}

bool holds_monitor(const JavaThread& thread, Ref object) {
  return monitor_owner_id(object) == thread.stack.lock_id;
}

uint32_t monitor_owner_id(Object* object) {
  return owner_in(lock_word_of(object).load(std::memory_order_acquire));
}

void wait_on_monitor(JavaThread& thread, Handle object, int64_t milliseconds) {
  if (milliseconds < 0) throw_new(thread, errors::illegal_argument, "timeout value is negative");
  require_owner(thread, object);
  if (take_interrupt(thread)) {
    count_instant_wait(thread);
    throw_new(thread, errors::interrupted);
  }

  // A notified thread keeps its interrupt for later, so that the notification is not lost.
  if (!inflate(object.get()).wait(thread, milliseconds) && take_interrupt(thread))
    throw_new(thread, errors::interrupted);
}

void notify_monitor(JavaThread& thread, Ref object, bool all) {
  require_owner(thread, object);
  const uint32_t word = lock_word_of(object).load(std::memory_order_acquire);
  note_possible_safepoint();
  if (is_inflated(word)) monitor_in(word).notify(thread, all);
}

size_t unexamined_monitors() {
  const std::lock_guard lock(table.lock);
  return table.in_use.size() - table.examined;
}

void deflate_some_monitors(size_t count) {
  assert_world_is_stopped();
  for (; count > 0 && table.examined < table.in_use.size(); --count) {
    uint32_t& index = table.in_use[table.examined];
    const InflatedMonitor& monitor = (*table.records)[index];
    if (!monitor.is_idle()) {
      ++table.examined;
      continue;
    }
    monitor.object->lock_word = 0;
    table.vacant.push_back(std::exchange(index, table.in_use.back()));
    table.in_use.pop_back();
  }
}

void deflate_idle_monitors() {
  assert_world_is_stopped();
  table.examined = 0;
  deflate_some_monitors(SIZE_MAX);
}

void visit_inflated_monitors(RootVisitor visit) {
  assert_world_is_stopped();
  for (const uint32_t index : table.in_use) visit(&(*table.records)[index].object);
}

}  // namespace fermata::vm
