// A heap's collections, and what it tells about itself. heap_allocation.cpp has the rest.
#include "heap/heap.hpp"

#include <algorithm>

#include "heap/evacuate/compaction.hpp"
#include "heap/trace/verifier.hpp"

namespace fermata::vm {
namespace {

void measure(SpaceUsage& usage, size_t used, size_t committed, size_t max) {
  usage.used = used;
  usage.max = std::max(max, used);
  usage.committed = std::clamp(committed, used, usage.max);
}

}  // namespace

Heap::Heap(const HeapSettings& settings, Barrier& barrier, ClassGroups& class_groups)
    : settings_(settings),
      spaces_(std::min(settings.max_size, HeapSettings::largest_size), settings.processors,
              settings.uses_huge_pages, barrier, class_groups),
      scavenger_(spaces_, settings.most_scavengers),
      old_collector_(spaces_, settings.processors, settings.verifies) {
  if (settings.touches_initial_size) residency_.warm_up(settings.initial_size);
}

HeapStatistics Heap::statistics() {
  const std::lock_guard lock(spaces_.lock);
  return measure_spaces();
}

HeapStatistics Heap::measure_spaces() const {
  HeapStatistics now = history_;
  measure(now.eden, spaces_.nursery.used_bytes(), sizing_.size(), sizing_.most_size());
  const size_t committed = std::max(spaces_.resident_bytes(), settings_.initial_size);
  measure(now.old, spaces_.regions.used_bytes() + spaces_.large.used_bytes(),
          committed - std::min(committed, now.eden.committed), settings_.max_size);
  // The old generation grows at the nursery's expense.
  for (SpaceUsage* usage : {&now.old, &now.eden}) {
    const size_t excess = now.committed() - std::min(now.committed(), settings_.max_size);
    usage->committed -= std::min(excess, usage->committed - usage->used);
  }
  return now;
}

size_t Heap::resident_bytes() {
  const std::lock_guard lock(spaces_.lock);
  return spaces_.resident_bytes();
}

size_t Heap::table_bytes() {
  const std::lock_guard lock(spaces_.lock);
  return spaces_.regions.all().size_bytes() + spaces_.resident_bytes() / PageTable::page_size;
}

std::vector<AddressRange> Heap::memory_without_objects() {
  assert_world_is_stopped();
  const std::lock_guard lock(spaces_.lock);
  std::vector<AddressRange> runs = spaces_.regions.free_huge_pages();
  std::ranges::copy(spaces_.large.free_huge_pages(), std::back_inserter(runs));
  const std::span<Region> table = spaces_.regions.all();
  runs.push_back(whole_huge_pages({reinterpret_cast<char*>(table.data()), table.size_bytes()}));
  return runs;
}

void Heap::collect_young_generation(CollectionKind kind, Roots& roots) {
  const bool may_take_long = kind >= CollectionKind::full;
  std::unique_lock lock(spaces_.lock);
  const bool has_few_holes = spaces_.regions.hole_bytes() < 8 * mib + spaces_.regions.old_bytes() / 8;
  const bool wants_regions = has_few_holes && spaces_.free_bytes() > spaces_.max_size / 4;
  const int64_t now = monotonic_nanoseconds();
  ScavengePlan plan =
      sizing_.plan(spaces_.nursery.occupied_bytes(), now - std::exchange(last_young_at_, now), wants_regions);
  if (kind != CollectionKind::young) plan.tenuring_age = 0;
  if (may_take_long) plan.budget = plan.deep_frames = SIZE_MAX;
  lock.unlock();
  defragmenter_.note_remembered_slots();
  const ScavengeOutcome outcome = scavenger_.collect(roots, plan);
  if (outcome.has_left_out_frames) defragmenter_.give_up();
  lock.lock();
  if (!may_take_long) sizing_.note(outcome);
  history_.tenured_in_place += outcome.has_evacuated ? 0 : 1;
  new_large_bytes_ = new_large_count_ = 0;
  pacer_.note_growth(spaces_.tenured_bytes());
}

// Needs the lock.
void Heap::note_old_collection() {
  live_before_last_cycle_ = pacer_.live_bytes();
  pacer_.note_swept(spaces_.tenured_bytes());
  room_after_collection_ = room();
  history_.last_full_at = monotonic_nanoseconds();
}

void Heap::collect_old_generation(CollectionKind kind, Roots& roots) {
  std::unique_lock lock(spaces_.lock);
  const int64_t now = soft_clock();
  const int64_t soft_horizon = kind == CollectionKind::last_resort ? INT64_MAX : pacer_.soft_horizon(now);
  pacer_.note_marking_began(spaces_.tenured_bytes(), now);
  lock.unlock();
  old_collector_.collect_at_once(roots, soft_horizon);
  compact(spaces_, roots, kind == CollectionKind::last_resort);
  lock.lock();
  pacer_.note_marking_ended(0, old_collector_.marking_work_done());
  note_old_collection();
  fragmentation_.note_cycle_ended();
}

void Heap::collect(CollectionKind kind, Roots& roots) {
  assert_world_is_stopped();
  const int64_t start = monotonic_nanoseconds();
  const bool is_full = kind >= CollectionKind::full;
  std::optional<WorkGate::Closed> alone;
  if (is_full || settings_.verifies) alone.emplace(old_collector_.gate());
  if (is_full) {
    old_collector_.end_cycle(roots);
    defragmenter_.end();
  }

  if (settings_.verifies) verify_heap(spaces_, roots);
  collect_young_generation(kind, roots);
  if (is_full) collect_old_generation(kind, roots);
  if (settings_.verifies) verify_heap(spaces_, roots);

  const std::lock_guard lock(spaces_.lock);
  room_after_collection_ = room();
  residency_.review();
  CollectorTotals& totals = is_full ? history_.full : history_.young;
  ++totals.count;
  totals.nanoseconds += monotonic_nanoseconds() - start;
  if (kind == CollectionKind::last_resort) ++history_.last_resorts;
}

bool Heap::is_cycle_due() {
  const std::lock_guard lock(spaces_.lock);
  return old_collector_.phase() == OldCollector::Phase::idle &&
         (spaces_.tenured_bytes() > pacer_.threshold() || fragmentation_.is_short_of_regions());
}

void Heap::begin_marking(Roots& roots) {
  assert_world_is_stopped();
  const int64_t start = monotonic_nanoseconds(), now = soft_clock();
  const WorkGate::Closed alone(old_collector_.gate());
  std::unique_lock lock(spaces_.lock);
  const int64_t soft_horizon = pacer_.soft_horizon(now);
  pacer_.note_marking_began(spaces_.tenured_bytes(), now);
  fragmentation_.note_marking_began();
  lock.unlock();
  old_collector_.begin_marking(roots, soft_horizon);
  lock.lock();
  history_.concurrent.nanoseconds += monotonic_nanoseconds() - start;
}

bool Heap::try_to_finish_marking(Roots& roots) {
  assert_world_is_stopped();
  const int64_t start = monotonic_nanoseconds();
  const WorkGate::Closed alone(old_collector_.gate());
  std::unique_lock lock(spaces_.lock);
  const size_t tenured = spaces_.tenured_bytes();  // The holes are unknown from here until the sweep.
  lock.unlock();
  old_collector_.try_to_finish_marking(roots);
  lock.lock();
  history_.concurrent.nanoseconds += monotonic_nanoseconds() - start;
  if (spaces_.barrier.is_marking()) return false;
  pacer_.note_marking_ended(tenured, old_collector_.marking_work_done());
  return true;
}

void Heap::sweep(Roots& roots) {
  old_collector_.sweep(roots, [this] {
    const std::lock_guard lock(spaces_.lock);
    note_old_collection();
    ++history_.concurrent.count;
  });
}

void Heap::discard_class(std::unique_ptr<Class> klass) {
  is_defragmenting() ? defragmenter_.discard(std::move(klass)) : old_collector_.discard(std::move(klass));
}

std::vector<Region*> Heap::choose_sparse_regions(bool gives_memory_back) {
  std::unique_lock lock(spaces_.lock);
  const DefragmentationGoal goal =
      settings_.always_defragments
          ? DefragmentationGoal{SIZE_MAX, Region::size}
          : fragmentation_.goal(gives_memory_back && spaces_.resident_bytes() > settings_.least_size);
  lock.unlock();
  return defragmenter_.choose_regions(goal);
}

void Heap::begin_defragmenting(std::vector<Region*> regions) { defragmenter_.begin(std::move(regions)); }

// The gate orders this with the full collection that ends it.
void Heap::search_for_references() {
  for (;;) {
    const WorkGate::Pass pass(old_collector_.gate());
    while (!pass.must_leave()) {
      if (!is_defragmenting() || !defragmenter_.incoming()->search_some()) return;
    }
  }
}

void Heap::defragment_some(Roots& roots) {
  const int64_t start = monotonic_nanoseconds();
  std::unique_lock lock(spaces_.lock);
  const size_t deep_frames = sizing_.most_deep_frames();
  lock.unlock();
  defragmenter_.step(roots, deep_frames);
  if (settings_.verifies) verify_heap(spaces_, roots);
  lock.lock();
  room_after_collection_ = room();
  pacer_.note_growth(spaces_.tenured_bytes());
  residency_.review();
  history_.concurrent.nanoseconds += monotonic_nanoseconds() - start;
}

void Heap::end_cycle() {
  const std::lock_guard lock(spaces_.lock);
  fragmentation_.note_cycle_ended();
}

// Needs the lock. A heap that has needed little is not made to look larger.
size_t Heap::bytes_to_keep_warm() const {
  constexpr size_t little = 4 * mib, most_beyond_nursery = 16 * mib;
  const size_t old = spaces_.regions.old_bytes();
  return std::max(residency_.spare_bytes(),
                  old > little ? sizing_.size() + std::min(old / 2, most_beyond_nursery) : 0);
}

// Beside the program and a cycle it takes a third processor. Otherwise the kernel would now and then run it
// in place of a young collection, for which all threads wait.
bool Heap::wants_pages_ahead() {
  constexpr size_t least_processors_beside_cycle = 3;
  const std::lock_guard lock(spaces_.lock);
  if (settings_.processors < least_processors_beside_cycle &&
      old_collector_.phase() != OldCollector::Phase::idle)
    return false;
  return residency_.lacks_warm(std::max(residency_.spare_bytes(), bytes_to_keep_warm() / 2));
}

void Heap::touch_pages_ahead() {
  std::unique_lock lock(spaces_.lock);
  const size_t bytes = bytes_to_keep_warm();
  lock.unlock();
  residency_.warm_up(bytes);
}

void Heap::release_free_memory(bool all) {
  std::unique_lock lock(spaces_.lock);
  // A cycle begins at the threshold, and the program goes on meanwhile.
  const size_t needed = pacer_.threshold() + pacer_.threshold() / 2 + bytes_to_keep_warm();
  lock.unlock();
  residency_.trim(std::max(all ? 0 : needed, settings_.least_size));
}

// What a cycle has found live just after growing may have been a burst.
bool Heap::has_grown_since_cycle() {
  constexpr size_t least_worth_a_cycle = 64 * mib;
  const std::lock_guard lock(spaces_.lock);
  const size_t settled = std::min(pacer_.live_bytes(), live_before_last_cycle_);
  const size_t tenured = spaces_.tenured_bytes();
  return tenured > settings_.least_size && tenured > settled + std::max(settled / 4, least_worth_a_cycle);
}

}  // namespace fermata::vm
