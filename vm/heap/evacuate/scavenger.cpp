// The young collection, which any number of threads may share.
//
// Invariant, before and after: an old slot that refers to a young object lies on a dirty card.
// Promotion cannot fail, because the old generation may exceed its budget until the collection ends.
//
// Threads that meet at an object both copy it, and one compare-and-exchange picks the copy that stays. Only
// its maker reads that copy before the end, so the atomics here are relaxed and pair only with themselves.
#include "heap/evacuate/scavenger.hpp"

#include <algorithm>
#include <cstring>
#include <deque>

#include "heap/evacuate/work_pool.hpp"
#include "heap/trace/reference_processor.hpp"

namespace fermata::vm {
namespace {

// Where the next copies will go is fetched this many bytes ahead.
constexpr size_t copy_prefetch_distance = 256;

// A part of the old generation to look for young objects in: of one large object, or else of one block.
struct Area {
  Object* large_object;
  AddressRange range;
};

// Work that one thread leaves to another: an area of a large object, or slots that refer to from-space.
struct Task {
  Area area;
  std::vector<HeapSlot*> slots;
};

// What the threads share.
struct Scavenge {
  Scavenge(Spaces& all_spaces, Roots& all_roots, const ScavengePlan& chosen)
      : spaces(all_spaces), roots(all_roots), plan(chosen), thread_count(roots.count_threads()) {}

  Spaces& spaces;
  Roots& roots;
  const ScavengePlan plan;
  const size_t thread_count;
  std::vector<Area> dirty_areas;
  std::atomic<size_t> next_root{0}, next_area{0}, survivor_bytes{0};
  WorkPool<Task> pool;
};

// Cleans the dirty cards of the range, and passes on their memory in runs that cross no block's end.
template <typename Visit>
void take_dirty_cards(CardTable table, AddressRange range, Visit visit) {
  constexpr size_t longest_run = BlockSpace::block_size / 4;
  if (range.size == 0) return;
  const auto begins_run = [table](const uint8_t* card) {
    return reinterpret_cast<uintptr_t>(table.start_of(card)) % longest_run == 0;
  };
  uint8_t* const end = table.card_of(range.end() - 1) + 1;
  for (uint8_t* card = table.card_of(range.start); card != end;) {
    uint8_t* const first = static_cast<uint8_t*>(std::memchr(card, cards::dirty, end - card));
    if (first == nullptr) return;
    card = first;
    do {
      *card++ = cards::clean;
    } while (card != end && *card == cards::dirty && !begins_run(card));
    visit(AddressRange{table.start_of(first), (card - first) * cards::span});
  }
}

// Before any copying, which dirties cards again.
std::vector<Area> take_dirty_areas(Spaces& spaces) {
  const CardTable table = spaces.barrier.card_table();
  std::vector<Area> areas;
  take_dirty_cards(table, spaces.blocks.extent(), [&](AddressRange range) {
    if (!spaces.blocks.is_in_empty_block(range.start)) areas.push_back({nullptr, range});
  });
  for (LargeSpace::Header* header : spaces.large.old()) {
    if (header->object()->klass()->shape == Shape::primitive_array) continue;
    take_dirty_cards(table, {reinterpret_cast<char*>(header), header->size}, [&](AddressRange range) {
      areas.push_back({header->object(), range});
    });
  }
  return areas;
}

// Most objects are too small to be worth a call.
void copy_object(char* to, const char* from, size_t size) {
  constexpr size_t piece = 16;
  if (size > 8 * piece) return void(std::memcpy(to, from, size));
  std::memcpy(to + size - piece, from + size - piece, piece);
  for (size_t done = 0; done + piece < size; done += piece) {
    std::memcpy(to + done, from + done, piece);
    asm("");  // Or the compiler makes a call of the loop.
  }
}

// One thread's part. It keeps copies of what its loops read, on cache lines of its own.
class alignas(64) Worker final : ReferenceProcessor::Tracer {
 public:
  explicit Worker(Scavenge& shared)
      : shared_(shared),
        large_(shared.spaces.large),
        card_table_(shared.spaces.barrier.card_table()),
        young_(shared.spaces.young.memory()),
        from_(shared.spaces.young.from_space()),
        to_(shared.spaces.young.to_space()),
        tenuring_age_(shared.plan.tenuring_age),
        is_alone_(shared.plan.helpers == 0),
        promoter_(shared.spaces.blocks, shared.plan.touching_distance) {}

  void run() {
    scan_roots();
    scan_dirty_areas();
    finish_tasks();
  }

  // These three are for one thread, after the others have left.
  void adopt_references(Worker& other) { references_.adopt(other.references_); }

  void process_weak_references() {
    references_.process(*this, shared_.spaces.barrier, shared_.spaces.pending_references);
    shared_.roots.update_weak(
        [this](Object** root) { is_unreached(*root) ? void(*root = nullptr) : relocate(root); }, false);
  }

  void finish() {
    promoter_.finish(shared_.spaces.barrier.is_marking());
    if (survivor_end_ == to_.start + shared_.survivor_bytes) {
      shared_.survivor_bytes = survivor_top_ - to_.start;
    } else {
      mark_gap(survivor_top_, survivor_end_);
    }
  }

 private:
  // Takes a piece of to-space for this thread. Once that fails, the thread promotes everything.
  [[gnu::noinline]] bool claim_survivor_room(size_t size) {
    const size_t limit = std::min(shared_.plan.survivor_limit, to_.size);
    const size_t wanted = std::max(size, std::min(limit / 64, 4 * kib) * 8);
    size_t used = shared_.survivor_bytes.load(std::memory_order_relaxed);
    do {
      if (used + wanted > limit) {
        tenuring_age_ = 0;
        return false;
      }
    } while (!shared_.survivor_bytes.compare_exchange_weak(used, used + wanted, std::memory_order_relaxed));
    if (survivor_end_ != to_.start + used) {
      mark_gap(survivor_top_, survivor_end_);
      survivor_top_ = to_.start + used;
    }
    survivor_end_ = to_.start + used + wanted;
    return true;
  }

  [[gnu::always_inline]] Object* evacuate(Object* object) {
    constexpr unsigned age_shift = 32;
    static_assert(std::endian::native == std::endian::little && offsetof(Object, hash_and_age) == 4);
    uint64_t* const first_word = object->address<uint64_t>(0);
    uint64_t header = __atomic_load_n(first_word, __ATOMIC_RELAXED);
    if ((header & Object::forwarded_tag) == Object::forwarded_tag) return object->forwardee();

    const Class* klass = object->klass();
    const size_t size = object_size(object);
    const bool stays_young =
        (header >> age_shift & Object::age_mask) < tenuring_age_ &&
        (size <= static_cast<size_t>(survivor_end_ - survivor_top_) || claim_survivor_room(size));
    char* const place =
        stays_young ? std::exchange(survivor_top_, survivor_top_ + size) : promoter_.allocate(size);
    auto* const copy = reinterpret_cast<Object*>(place);
    copy_object(place, object->address<char>(0), size);
    *copy->address<uint64_t>(0) = header + (uint64_t{stays_young} << age_shift);
    const uint64_t forwarding = reinterpret_cast<uintptr_t>(copy) + Object::forwarded_tag;
    if (is_alone_) {
      *first_word = forwarding;
    } else if (!__atomic_compare_exchange_n(first_word, &header, forwarding, false, __ATOMIC_RELAXED,
                                            __ATOMIC_RELAXED)) {
      stays_young ? void(survivor_top_ = place) : promoter_.undo(place, size);
      return object->forwardee();
    }
    __builtin_prefetch(place + copy_prefetch_distance, 1);
    for_each_strong_slot(copy, klass, [this](HeapSlot* slot) { note(slot); });
    if (klass->shape == Shape::reference) [[unlikely]]
      note_referent(copy);
    return copy;
  }

  // Returns whether the object is young after this collection.
  [[gnu::noinline]] bool reach_large(Object* object) {
    LargeSpace::Header& header = LargeSpace::header_of(object);
    if (!header.is_young) return false;
    if (header.try_reach() && object->klass()->shape != Shape::primitive_array) {
      const AddressRange whole{reinterpret_cast<char*>(&header), header.size};
      for (size_t done = 0; done < whole.size; done += BlockSpace::block_size)
        shared_.pool.give(
            {{object, {whole.start + done, std::min(whole.size - done, BlockSpace::block_size)}}, {}});
    }
    return !shared_.plan.promotes_all && !header.is_ripe();
  }

  void relocate(Object** root) {
    if (from_.contains(*root)) {
      *root = evacuate(*root);
    } else if (large_.contains(*root)) {
      reach_large(*root);
    }
  }

  // Once for each slot. Copying is put off until `drain`, by when the object may be in the cache.
  [[gnu::always_inline]] void note(HeapSlot* slot) {
    Object* const object = slot->load_unshared();
    if (from_.contains(object)) {
      __builtin_prefetch(object, 1);
      slots_.push_back(slot);
    } else if (large_.contains(object) && reach_large(object)) {
      dirty_card_of(slot);
    }
  }

  [[gnu::noinline]] void note_referent(Object* reference) {
    HeapSlot* referent = referent_slot(reference);
    if (!is_unreached(referent->load_unshared()) || !references_.discover(reference)) note(referent);
  }

  void dirty_card_of(const HeapSlot* slot) const {
    __atomic_store_n(card_table_.card_of(slot), cards::dirty, __ATOMIC_RELAXED);
  }

  void drain() {
    while (!slots_.empty()) {
      HeapSlot* const slot = slots_.back();
      slots_.pop_back();
      Object* const copy = evacuate(slot->load_unshared());
      slot->store_unshared(copy);
      if (young_.contains(copy) && !to_.contains(slot)) dirty_card_of(slot);
      if (slots_.size() > 2 && shared_.pool.is_anyone_hungry()) [[unlikely]]
        give_away_oldest_slots();
    }
  }

  // The oldest slots are nearest the roots, and so tend to have the most behind them.
  [[gnu::noinline]] void give_away_oldest_slots() {
    const auto end = slots_.begin() + std::ssize(slots_) / 2;
    shared_.pool.give({{}, {slots_.begin(), end}});
    slots_.erase(slots_.begin(), end);
  }

  // An old reference object keeps a young referent; the next marking decides about it.
  void scan_part_of(Object* object, AddressRange range) {
    if (object->klass()->shape != Shape::reference_array) {
      for_each_slot(object, [&](HeapSlot* slot) {
        if (range.contains(slot)) note(slot);
      });
      return;
    }
    HeapSlot* const elements = object->element_slots();
    HeapSlot* const end = std::min(elements + object->length, reinterpret_cast<HeapSlot*>(range.end()));
    for (HeapSlot* slot = std::max(elements, reinterpret_cast<HeapSlot*>(range.start)); slot < end; ++slot)
      note(slot);
  }

  void scan(const Area& area) {
    if (area.large_object != nullptr) return scan_part_of(area.large_object, area.range);
    shared_.spaces.blocks.for_each_object_in(area.range,
                                             [&](Object* object) { scan_part_of(object, area.range); });
  }

  // Part 0 is the global roots, and each other part is a thread.
  void scan_roots() {
    const auto visit = [this](Object** root) { relocate(root); };
    for (size_t part = 0;
         (part = shared_.next_root.fetch_add(1, std::memory_order_relaxed)) <= shared_.thread_count;
         drain()) {
      if (part != 0) {
        shared_.roots.visit_young_of_thread(part - 1, [this](Object** root) {
          relocate(root);
          return shared_.spaces.is_young(*root);
        });
      } else {
        shared_.roots.visit_globals(visit);
        shared_.roots.visit_kept_while_young(visit);
        shared_.spaces.visit_own_roots(visit);
      }
    }
  }

  void scan_dirty_areas() {
    constexpr size_t batch = 8;
    const std::span<const Area> areas = shared_.dirty_areas;
    for (size_t first = 0;
         (first = shared_.next_area.fetch_add(batch, std::memory_order_relaxed)) < areas.size(); drain()) {
      for (const Area& area : areas.subspan(first, std::min(batch, areas.size() - first))) scan(area);
    }
  }

  void finish_tasks() {
    drain();
    while (std::optional<Task> task = shared_.pool.take()) {
      slots_.insert(slots_.end(), task->slots.begin(), task->slots.end());
      if (task->area.large_object != nullptr) scan(task->area);
      drain();
    }
  }

  bool is_unreached(Object* object) const {
    if (from_.contains(object)) {
      const uint32_t lock_word = __atomic_load_n(&object->lock_word, __ATOMIC_RELAXED);
      return (lock_word & Object::forwarded_tag) != Object::forwarded_tag;
    }
    return large_.contains(object) && LargeSpace::header_of(object).is_young_and_unreached();
  }

  bool is_reached(HeapSlot* slot) override {
    if (is_unreached(slot->load_unshared())) return false;
    note(slot);
    drain();
    return true;
  }

  void trace_from(HeapSlot* slot) override {
    note(slot);
    finish_tasks();
  }

  Scavenge& shared_;
  const LargeSpace& large_;
  const CardTable card_table_;
  const AddressRange young_, from_, to_;
  uint32_t tenuring_age_;
  const bool is_alone_;
  char *survivor_top_ = nullptr, *survivor_end_ = nullptr;
  std::vector<HeapSlot*> slots_;  // Each refers to from-space.
  BlockSpace::Promoter promoter_;
  ReferenceProcessor references_{false};
};

// Makes each pinned young array its own copy. That overwrites only the header, which C code does not see.
class StrandedArrays {
 public:
  StrandedArrays(const YoungSpace& young, Roots& roots) {
    for (Object* array : roots.pinned_arrays()) {
      FERMATA_VM_ASSERT(array->klass()->shape == Shape::primitive_array);
      if (!young.contains(array)) continue;
      ranges_.push_back({array->address<char>(0), object_size(array)});
      headers_.push_back(*array);
      array->forward_to(array);
    }
  }

  std::vector<AddressRange> restore_headers() {
    for (size_t index = 0; index < ranges_.size(); ++index)
      *reinterpret_cast<Object*>(ranges_[index].start) = headers_[index];
    return std::move(ranges_);
  }

 private:
  std::vector<AddressRange> ranges_;
  std::vector<Object> headers_;
};

}  // namespace

void scavenge(Spaces& spaces, Roots& roots, const ScavengePlan& plan) {
  assert_world_is_stopped();
  FERMATA_VM_ASSERT(plan.tenuring_age <= Object::age_mask);
  StrandedArrays stranded(spaces.young, roots);
  Scavenge shared(spaces, roots, plan);
  shared.dirty_areas = take_dirty_areas(spaces);
  std::deque<Worker> workers;
  Mutex<LockRank::scavenger_workers> workers_lock;
  roots.share_work(plan.helpers, [&] {
    if (!shared.pool.join()) return;
    std::unique_lock lock(workers_lock);
    Worker& worker = workers.emplace_back(shared);
    lock.unlock();
    worker.run();
  });
  for (size_t index = 1; index < workers.size(); ++index) workers[0].adopt_references(workers[index]);
  workers[0].process_weak_references();
  for (Worker& worker : workers) worker.finish();
  spaces.large.sweep_young(plan.promotes_all, spaces.barrier.is_marking());
  spaces.young.finish_collection(shared.survivor_bytes, stranded.restore_headers(), plan.poisons);
}

}  // namespace fermata::vm
