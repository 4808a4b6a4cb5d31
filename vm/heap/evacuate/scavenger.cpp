// Until it commits, an evacuation writes only to its copies, and to the headers of their originals. So a
// marker cannot come upon a copy, and undoing it is putting the headers back.
//
// Threads that meet at an object both copy it, and one compare-and-exchange picks the copy that stays. Only
// its maker reads that copy before the end, so the atomics on headers are relaxed and pair only with
// themselves.
#include "heap/evacuate/scavenger.hpp"

#include <algorithm>
#include <ranges>

#include "heap/evacuate/object_copy.hpp"
#include "heap/evacuate/young_references.hpp"
#include "heap/spaces/hole_allocator.hpp"

namespace fermata::vm {
namespace {

// Where the next copies will go is fetched this many bytes ahead.
constexpr size_t copy_prefetch_distance = 256;
constexpr size_t bytes_per_unit_of_work = 64, roots_per_unit_of_work = 2;
// As a class id, a word of these lies outside the class space.
constexpr char poison_byte = '\xdc';

}  // namespace

// One thread's part. It keeps copies of what its loops read, on cache lines of its own.
class alignas(64) Scavenger::Worker final : YoungReferences::Tracer {
 public:
  explicit Worker(Scavenger& shared)
      : shared_(shared),
        pages_(shared.spaces_.pages),
        large_(shared.spaces_.layout.large()),
        allocator_(shared.spaces_, Region::Use::old) {}

  void run() {
    budget_ = shared_.plan_.budget;
    is_alone_ = shared_.plan_.helpers == 0;
    work_ = copied_bytes_ = root_count_ = 0;
    has_left_out_frames_ = false;
    scan_roots();
    drain();
    scan_remembered_slots();
    while (std::optional<std::vector<HeapSlot*>> slots = shared_.pool_.take()) {
      slots_.insert(slots_.end(), slots->begin(), slots->end());
      drain();
    }
  }

  // The rest are for one thread, after the others have left.
  void adopt_references(Worker& other) { references_.adopt(other.references_); }
  Object* process_references(Object* pending) { return references_.process(*this, pending); }

  void report(ScavengeOutcome& outcome) const {
    outcome.copied_bytes += copied_bytes_;
    outcome.has_left_out_frames |= has_left_out_frames_;
    outcome.work = std::max(outcome.work, work_);
    outcome.root_work = std::max(outcome.root_work, root_count_ / roots_per_unit_of_work);
  }

  std::span<Object* const> originals() const { return originals_; }

  // These two need the spaces' lock.
  void commit_copies() { allocator_.commit(); }
  void discard_copies() { allocator_.roll_back(); }

  void update_roots() {
    // A marker may be reading the root of a class loader. See Scavenger::commit.
    for (Object** root : young_roots_)
      __atomic_store_n(root, shared_.new_address_of(*root), __ATOMIC_RELEASE);
  }
  void hand_over_slots_to_large() {
    shared_.slots_to_large_.insert(shared_.slots_to_large_.end(), slots_to_large_.begin(),
                                   slots_to_large_.end());
  }
  void restore_headers() {
    for (Object* original : originals_) original->header() = original->forwardee()->header();
  }
  void forget() {
    young_roots_.clear();
    originals_.clear();
    slots_to_large_.clear();
    references_.forget();
  }

 private:
  bool has_failed() const { return shared_.has_failed_.load(std::memory_order_relaxed); }

  [[gnu::noinline]] Object* fail(Object* object) {
    shared_.has_failed_.store(true, std::memory_order_relaxed);
    return object;
  }

  // Of a small young object. Once the collection has failed, the result does not matter.
  [[gnu::always_inline]] Object* evacuate(Object* object) {
    uint64_t* const first_word = &object->header();
    uint64_t header = __atomic_load_n(first_word, __ATOMIC_RELAXED);
    if ((header & Object::forwarded_tag) != 0) return object->forwardee();

    const Class* klass = class_from_id(static_cast<uint32_t>(header));
    const size_t size = object_size(object, klass);
    work_ += 1 + size / bytes_per_unit_of_work;
    char* const place = work_ <= budget_ ? allocator_.allocate(size) : nullptr;
    if (place == nullptr) [[unlikely]]
      return fail(object);
    Object* const copy = copy_object_to(place, object, header, size);
    const uint64_t forwarding = reinterpret_cast<uintptr_t>(copy) + Object::forwarded_tag;
    if (is_alone_) {
      *first_word = forwarding;
    } else if (!__atomic_compare_exchange_n(first_word, &header, forwarding, false, __ATOMIC_RELAXED,
                                            __ATOMIC_RELAXED)) {
      allocator_.undo(size);
      return object->forwardee();
    }
    originals_.push_back(object);
    copied_bytes_ += size;
    __builtin_prefetch(place + copy_prefetch_distance, 1);
    for_each_strong_slot(
        copy, klass, [this](HeapSlot * slot) __attribute__((always_inline)) { note(slot); });
    if (klass->shape == Shape::reference) [[unlikely]]
      note_referent(copy);
    return copy;
  }

  // Whether the slot's object is one to evacuate. A young large one holds no references, and only has to be
  // reached.
  [[gnu::always_inline]] bool reach(HeapSlot* slot, Object* object) {
    if (!pages_.is_young(object)) return false;
    if (!large_.contains(object)) [[likely]]
      return true;
    reach_large(slot, object);
    return false;
  }

  // The slot is null for a root.
  [[gnu::noinline]] void reach_large(HeapSlot* slot, Object* object) {
    LargeSpace::Header& header = LargeSpace::header_of(object);
    header.is_reached.store(true, std::memory_order_relaxed);
    slot != nullptr ? slots_to_large_.push_back(slot)
                    : header.is_in_root.store(true, std::memory_order_relaxed);
  }

  // Once for each slot of a copy. Copying is put off until `drain`, by when the object may be in the cache.
  [[gnu::always_inline]] void note(HeapSlot* slot) {
    Object* const object = load_unshared(slot);
    if (!reach(slot, object)) return;
    __builtin_prefetch(object, 1);
    slots_.push_back(slot);
  }

  [[gnu::noinline]] void note_referent(Object* reference) {
    HeapSlot* referent = referent_slot(reference);
    if (!shared_.is_unreached(load_unshared(referent)) || !references_.discover(reference)) note(referent);
  }

  void drain() {
    while (!slots_.empty()) {
      if (has_failed()) [[unlikely]]
        return slots_.clear();
      HeapSlot* const slot = slots_.back();
      slots_.pop_back();
      store_unshared(slot, evacuate(load_unshared(slot)));
      if (slots_.size() > 2 && shared_.pool_.is_anyone_hungry()) [[unlikely]]
        give_away_oldest_slots();
    }
  }

  // The oldest slots are nearest the roots, and so tend to have the most behind them.
  [[gnu::noinline]] void give_away_oldest_slots() {
    const auto end = slots_.begin() + std::ssize(slots_) / 2;
    shared_.pool_.give({slots_.begin(), end});
    slots_.erase(slots_.begin(), end);
  }

  [[gnu::noinline]] void evacuate_from_outside(Object* object) { evacuate(object); }

  // Part 0 is the global roots, and each other part is a thread.
  void scan_roots() {
    const auto visit = [this](Object** root) {
      ++root_count_;
      if (!reach(nullptr, *root) || has_failed()) return;
      young_roots_.push_back(root);
      evacuate_from_outside(*root);
    };
    Roots& roots = *shared_.roots_;
    size_t deep_frames = shared_.plan_.deep_frames;
    for (size_t part = 0; !has_failed() && (part = shared_.next_root_part_.fetch_add(
                                                1, std::memory_order_relaxed)) <= shared_.thread_count_;) {
      if (part != 0) {
        has_left_out_frames_ = !roots.visit_young_of_thread(part - 1, deep_frames, visit);
        if (has_left_out_frames_) fail(nullptr);
      } else {
        roots.visit_young_globals(visit);
        roots.visit_kept_while_young(visit);
        shared_.spaces_.visit_own_young_roots(visit);
      }
    }
  }

  // Draining after each slot keeps together what was made together, and so is likely to die together.
  void scan_remembered_slots() {
    constexpr size_t prefetch_distance = 8;
    RememberedSlots& remembered = shared_.spaces_.remembered;
    for (size_t part = 0; (part = shared_.next_slot_part_.fetch_add(1, std::memory_order_relaxed)) <
                          remembered.part_count();) {
      const std::span<HeapSlot* const> slots = remembered.part(part);
      for (size_t index = 0; index < slots.size() && !has_failed(); ++index) {
        if (index + prefetch_distance < slots.size()) __builtin_prefetch(slots[index + prefetch_distance], 1);
        Object* const object = load_without_barrier(slots[index]);
        if (!reach(slots[index], object)) continue;
        evacuate_from_outside(object);
        drain();
      }
    }
  }

  bool is_reached(HeapSlot* slot) override {
    if (shared_.is_unreached(load_unshared(slot))) return false;
    trace_from(slot);
    return true;
  }

  void trace_from(HeapSlot* slot) override {
    note(slot);
    drain();
  }

  Scavenger& shared_;
  const PageTable pages_;
  const AddressRange large_;
  bool is_alone_ = true, has_left_out_frames_ = false;
  size_t budget_ = 0, work_ = 0, copied_bytes_ = 0, root_count_ = 0;
  std::vector<HeapSlot*> slots_;  // Of copies. Each refers to a small young object.
  std::vector<HeapSlot*> slots_to_large_;
  std::vector<Object*> originals_;
  std::vector<Object**> young_roots_;
  HoleAllocator allocator_;
  YoungReferences references_;
};

// Makes each pinned young array its own copy. That overwrites only the header, which C code does not see.
class Scavenger::PinnedArrays {
 public:
  PinnedArrays(const Spaces& spaces, Roots& roots) {
    for (Object* array : roots.pinned_arrays()) {
      FERMATA_VM_ASSERT(array->klass()->shape == Shape::primitive_array);
      if (!spaces.pages.is_young(array) || spaces.large.contains(array)) continue;
      ranges_.push_back({array->address<char>(0), object_size(array)});
      headers_.push_back(array->header());
      array->forward_to(array);
    }
  }

  // By address.
  std::span<const AddressRange> restore_headers() {
    for (size_t index = 0; index < ranges_.size(); ++index)
      reinterpret_cast<Object*>(ranges_[index].start)->header() = headers_[index];
    return ranges_;
  }

 private:
  std::vector<AddressRange> ranges_;
  std::vector<uint64_t> headers_;
};

Scavenger::Scavenger(Spaces& spaces, size_t most_threads) : spaces_(spaces), workers_(most_threads) {
  for (std::unique_ptr<Worker>& worker : workers_) worker = std::make_unique<Worker>(*this);
}

Scavenger::~Scavenger() = default;

bool Scavenger::is_unreached(Object* object) const {
  if (!spaces_.pages.is_young(object)) return false;
  if (spaces_.large.contains(object)) return !LargeSpace::header_of(object).is_reached;
  return (__atomic_load_n(&object->header(), __ATOMIC_RELAXED) & Object::forwarded_tag) == 0;
}

// Of null, an old object, or a young one that has been reached.
Object* Scavenger::new_address_of(Object* object) const {
  return spaces_.pages.is_young(object) && !spaces_.large.contains(object) ? object->forwardee() : object;
}

double Scavenger::share_of_newest(std::span<const std::unique_ptr<Worker>> workers) const {
  constexpr size_t survivors_per_sample = 7;  // A prime, so that records of one shape are not all met alike.
  const std::span regions = spaces_.nursery.regions();
  const std::span newest = regions.last(std::min(plan_.newest_regions, regions.size()));
  double samples = 0, hits = 0;
  for (const auto& worker : workers) {
    const std::span originals = worker->originals();
    for (size_t index = 0; index < originals.size(); index += survivors_per_sample, ++samples) {
      if (std::ranges::find(newest, &spaces_.regions.region_of(originals[index])) != newest.end()) ++hits;
    }
  }
  return samples == 0 ? 0 : hits / samples;
}

// The copies get their marks first. The release stores pair with the loads of a marker, which so never finds
// one unmarked.
void Scavenger::commit(std::span<const std::unique_ptr<Worker>> workers) {
  {
    const std::lock_guard lock(spaces_.lock);
    for (const auto& worker : workers) worker->commit_copies();
  }
  for (const auto& worker : workers) {
    worker->update_roots();
    worker->hand_over_slots_to_large();
  }
  for (size_t part = 0; part < spaces_.remembered.part_count(); ++part) {
    for (HeapSlot* slot : spaces_.remembered.part(part)) {
      Object* const object = load_without_barrier(slot);
      if (Object* moved = new_address_of(object); moved != object)
        store_without_barrier<std::memory_order_release>(slot, moved);
    }
  }
  roots_->update_weak(
      [this](Object** root) { *root = is_unreached(*root) ? nullptr : new_address_of(*root); }, false);
}

// A region with pinned arrays becomes old, with nothing else in it.
void Scavenger::free_nursery(std::span<const AddressRange> pinned) {
  RegionSpace& space = spaces_.regions;
  const bool is_marking = spaces_.barrier.is_marking();
  const std::lock_guard lock(spaces_.lock);
  for (const AddressRange array : pinned) {
    Region& region = space.region_of(array.start);
    if (!region.is_old()) space.make_old(region, Region::Use::old, is_marking);
    const size_t first = space.granule_of(array.start);
    space.fill(region, first, first + array.size / Region::granule, is_marking);
  }
  // Backwards, so that the next nursery goes through the same memory in the same order.
  for (Region* region : spaces_.nursery.regions() | std::views::reverse) {
    if (region->is_old()) {
      space.offer_holes(*region);
      continue;
    }
    const AddressRange used = spaces_.nursery.used_part(*region);
    if (plan_.poisons) std::fill(used.start, used.end(), poison_byte);
    space.free(*region);
  }
  spaces_.nursery.restart();
  spaces_.large.sweep_young(plan_.tenuring_age, is_marking);
}

void Scavenger::tenure_in_place() {
  RegionSpace& space = spaces_.regions;
  const bool is_marking = spaces_.barrier.is_marking();
  const std::lock_guard lock(spaces_.lock);
  for (Region* region : spaces_.nursery.regions()) {
    const size_t used = spaces_.nursery.used_part(*region).size;
    space.make_old(*region, Region::Use::old, is_marking);
    space.fill(*region, 0, used / Region::granule, is_marking);
    if (region == spaces_.nursery.regions().back()) space.offer_holes(*region);
  }
  spaces_.nursery.restart();
  spaces_.large.tenure_all(is_marking);
}

bool Scavenger::try_to_evacuate(ScavengeOutcome& outcome) {
  thread_count_ = roots_->count_threads();
  next_worker_ = next_root_part_ = next_slot_part_ = 0;
  has_failed_ = false;
  pool_.reopen();
  PinnedArrays pinned(spaces_, *roots_);
  roots_->share_work(plan_.helpers, [this] {
    if (pool_.join()) workers_.at(next_worker_.fetch_add(1, std::memory_order_relaxed))->run();
  });
  const std::span workers = std::span(workers_).first(next_worker_);
  for (const auto& other : workers.subspan(1)) workers[0]->adopt_references(*other);
  Object* const pending = has_failed_ ? nullptr : workers[0]->process_references(spaces_.pending_references);

  if (has_failed_) {
    for (const auto& worker : workers) worker->restore_headers();
    pinned.restore_headers();
    const std::lock_guard lock(spaces_.lock);
    for (const auto& worker : workers) worker->discard_copies();
  } else {
    if (plan_.newest_regions != 0) outcome.share_of_newest = share_of_newest(workers);
    commit(workers);
    spaces_.pending_references = pending;
    free_nursery(pinned.restore_headers());
  }
  for (const auto& worker : workers) {
    worker->report(outcome);
    worker->forget();
  }
  return !has_failed_;
}

ScavengeOutcome Scavenger::collect(Roots& roots, const ScavengePlan& plan) {
  assert_world_is_stopped();
  FERMATA_VM_ASSERT(plan.helpers < workers_.size());
  roots_ = &roots;
  plan_ = plan;
  ScavengeOutcome outcome{.nursery_bytes = spaces_.nursery.used_bytes()};
  outcome.has_evacuated =
      plan.budget != 0 && !spaces_.remembered.has_overflowed() && try_to_evacuate(outcome);
  if (!outcome.has_evacuated) {
    tenure_in_place();
    roots.visit_kept_while_young([](Object**) {});  // So that it forgets them.
  }
  spaces_.remembered.clear();
  for (HeapSlot* slot : slots_to_large_) {
    if (spaces_.pages.is_young(load_without_barrier(slot))) spaces_.remembered.add(slot, false);
  }
  slots_to_large_.clear();
  return outcome;
}

}  // namespace fermata::vm
