#include "runtime/monitors/monitor_table.hpp"

#include "platform/growing_array.hpp"
#include "runtime/monitors/biased_locking.hpp"
#include "safepoints/safepoints.hpp"

namespace fermata::vm {
namespace {

constexpr size_t max_monitors = size_t{1} << 26;

struct MonitorTable {
  Mutex<LockRank::monitor_table> lock;  // Taken only in the running state, so a stop finds it free.
  std::optional<GrowingArray<InflatedMonitor>> records;  // From the first inflation on.
  std::vector<uint32_t> in_use, vacant;
  // So many at the end of in_use have come since a stop last looked. It is read without the lock only to
  // decide on a stop, so it is relaxed and has no partner.
  std::atomic<size_t> unexamined{0};
};

MonitorTable& table = immortal<MonitorTable>();

// Needs the lock.
uint32_t take_vacant_index() {
  if (!table.records) monitor_records = &table.records.emplace(max_monitors)[0];
  if (table.in_use.size() == max_monitors) fatal("there is no memory for another monitor");
  table.records->make_room_for(table.in_use.size() + 1);
  if (table.vacant.empty()) table.vacant.push_back(table.in_use.size());
  const uint32_t index = table.in_use.emplace_back(table.vacant.back());
  table.vacant.pop_back();
  table.unexamined.store(unexamined_monitors() + 1, std::memory_order_relaxed);
  return index;
}

}  // namespace

InflatedMonitor& inflate(Object* object) {
  // Each acquire load pairs with the exchange that publishes a record.
  uint32_t word = lock_word_of(object).load(std::memory_order_acquire);
  if (is_inflated(word)) return monitor_in(word);
  const std::lock_guard lock(table.lock);
  word = lock_word_of(object).load(std::memory_order_acquire);
  if (is_inflated(word)) return monitor_in(word);

  const uint32_t index = take_vacant_index();
  InflatedMonitor& monitor = *new (&monitor_records[index]) InflatedMonitor(object);
  do {
    const uint32_t thin = is_biased(word) ? without_bias(word) : is_hashed(word) ? 0 : word;
    monitor.inherit(thin >> lock_owner_shift, (thin & recursion_mask) / one_recursion);
    monitor.hash.store(is_hashed(word) ? word >> lock_tag_bits : 0, std::memory_order_relaxed);
  } while (!lock_word_of(object).compare_exchange_weak(word, index << lock_tag_bits | inflated_tag,
                                                       std::memory_order_acq_rel));
  return monitor;
}

size_t unexamined_monitors() { return table.unexamined.load(std::memory_order_relaxed); }

void deflate_if_many(JavaThread& thread) {
  constexpr size_t many = 8192;
  if (unexamined_monitors() >= many) stop_the_world(thread, "Cleanup", [] { deflate_some_monitors(many); });
}

void deflate_some_monitors(size_t count) {
  assert_world_is_stopped();
  size_t unexamined = unexamined_monitors();
  for (; count > 0 && unexamined > 0; --count, --unexamined) {
    uint32_t& index = table.in_use[table.in_use.size() - unexamined];
    const InflatedMonitor& monitor = monitor_records[index];
    if (!monitor.is_idle()) continue;
    monitor.object->lock_word = unlocked_word_with(monitor.hash.load(std::memory_order_relaxed));
    table.vacant.push_back(std::exchange(index, table.in_use.back()));
    table.in_use.pop_back();
  }
  table.unexamined.store(unexamined, std::memory_order_relaxed);
}

void deflate_idle_monitors() {
  assert_world_is_stopped();
  table.unexamined.store(table.in_use.size(), std::memory_order_relaxed);
  deflate_some_monitors(SIZE_MAX);
}

void visit_inflated_monitors(RootVisitor visit) {
  assert_world_is_stopped();
  for (const uint32_t index : table.in_use) visit(&monitor_records[index].object);
}

}  // namespace fermata::vm
