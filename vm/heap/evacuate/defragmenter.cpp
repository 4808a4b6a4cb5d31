#include "heap/evacuate/defragmenter.hpp"

#include "heap/evacuate/object_copy.hpp"
#include "heap/spaces/hole_allocator.hpp"

namespace fermata::vm {

using Target = IncomingReferences::Target;

// One stop's work. Like a young collection, it changes only headers until everything has been copied.
class Defragmenter::Step {
 public:
  Step(Spaces& spaces, IncomingReferences& incoming, Roots& roots)
      : spaces_(spaces), incoming_(incoming), roots_(roots) {}

  // False if it could not see all roots, or the kernel has refused memory.
  bool run(size_t deep_frames) {
    if (!find_roots_of_threads(deep_frames)) return false;
    const std::span<Target> targets = incoming_.targets().first(count_targets_within_budget());
    if (!std::ranges::all_of(targets,
                             [this](const Target& each) { return each.must_stay || copy_all(each); })) {
      roll_back();
      return false;
    }
    for (const Target& target : targets) update_references_to(target);
    for (Object* original : originals_)
      for_each_slot(original->forwardee(), [this](HeapSlot* slot) { update(slot); });
    update_roots();
    {
      const std::lock_guard lock(spaces_.lock);
      allocator_.commit();
    }
    incoming_.give_back(targets.size());
    return true;
  }

 private:
  // This comes first, since it may make more regions stay.
  bool find_roots_of_threads(size_t deep_frames) {
    for (const Object* array : roots_.pinned_arrays()) incoming_.keep_in_place(array);
    const auto note = [this](Object** root) {
      if (spaces_.pages.is_sparse(*root)) roots_of_threads_.push_back(root);
    };
    for (size_t index = roots_.count_threads(); index-- > 0;) {
      if (!roots_.visit_young_of_thread(index, deep_frames, note)) return false;
    }
    return true;
  }

  // Each reference is likely to miss the cache twice: at its slot, and when its object is copied.
  size_t count_targets_within_budget() {
    constexpr size_t budget = 5'000, bytes_per_unit = 256, per_region = 64;
    size_t count = 0, work = 0;
    for (const Target& target : incoming_.targets()) {
      work += per_region + target.slots.size() + target.roots.size() +
              (target.must_stay ? 0 : target.region->used_bytes / bytes_per_unit);
      if (count != 0 && work > budget) break;
      ++count;
    }
    return count;
  }

  bool copy_all(const Target& target) {
    size_t granule = 0;
    while (Object* object = spaces_.regions.next_object(*target.region, granule)) {
      const size_t size = object_size(object);
      char* const place = allocator_.allocate(size);
      if (place == nullptr) return false;
      object->forward_to(copy_object_to(place, object, object->header(), size));
      originals_.push_back(object);
    }
    return true;
  }

  void roll_back() {
    for (Object* original : originals_) original->header() = original->forwardee()->header();
    const std::lock_guard lock(spaces_.lock);
    allocator_.roll_back();
  }

  bool has_moved(const Object* object) const {
    return spaces_.pages.is_sparse(object) && object->is_forwarded();
  }

  void update(HeapSlot* slot) const {
    if (Object* object = load_unshared(slot); has_moved(object)) store_unshared(slot, object->forwardee());
  }
  void update(Object** root) const {
    if (has_moved(*root)) *root = (*root)->forwardee();
  }

  void update_references_to(const Target& target) const {
    constexpr size_t prefetch_distance = 8;
    for (size_t index = 0; index < target.slots.size(); ++index) {
      if (index + prefetch_distance < target.slots.size())
        __builtin_prefetch(target.slots[index + prefetch_distance].address, 1);
      if (!incoming_.is_gone(target.slots[index])) update(target.slots[index].address);
    }
    for (Object** root : target.roots) update(root);
  }

  void update_roots() {
    const auto visit = [this](Object** root) { update(root); };
    std::ranges::for_each(roots_of_threads_, visit);
    roots_.visit_globals_in_cycle(visit);
    roots_.update_weak_in_cycle(visit);
    spaces_.visit_own_roots(visit);
  }

  Spaces& spaces_;
  IncomingReferences& incoming_;
  Roots& roots_;
  HoleAllocator allocator_{spaces_, Region::Use::old, HoleAllocator::Limit::ignored};
  std::vector<Object**> roots_of_threads_;
  std::vector<Object*> originals_;
};

std::vector<Region*> Defragmenter::choose_regions(DefragmentationGoal goal) const {
  // The first bounds the stop that withholds them, and the second the memory for the lists of references.
  constexpr size_t most_regions = 4096;
  const size_t most_moved = spaces_.max_size / 8;
  constexpr size_t regions_per_lock = 64;
  std::vector<std::pair<size_t, Region*>> by_use;
  for (size_t index = 0; goal.bytes_to_free != 0;) {
    const std::lock_guard lock(spaces_.lock);
    const std::span<Region> all = spaces_.regions.all();
    if (index == all.size()) break;
    for (const size_t end = std::min(all.size(), index + regions_per_lock); index < end; ++index) {
      if (all[index].use == Region::Use::old && all[index].used_bytes <= goal.fullest)
        by_use.emplace_back(all[index].used_bytes, &all[index]);
    }
  }
  std::ranges::sort(by_use);
  std::vector<Region*> chosen;
  size_t moved = 0, gained = 0;
  for (const auto& [used, region] : by_use) {
    if (gained >= goal.bytes_to_free || moved > most_moved || chosen.size() == most_regions) break;
    chosen.push_back(region);
    moved += used;
    gained += Region::size - used;
  }
  // The copies may leave a region of each size class nearly empty.
  return gained > RegionSpace::class_count * Region::size ? chosen : std::vector<Region*>();
}

void Defragmenter::discard(std::unique_ptr<Class> klass) {
  const std::lock_guard lock(spaces_.lock);
  discarded_.push_back(std::move(klass));
}

void Defragmenter::begin(std::vector<Region*> regions) {
  assert_world_is_stopped();
  FERMATA_VM_ASSERT(incoming_ == nullptr && !spaces_.barrier.is_marking());
  // A collection may have come between the choice and this stop.
  std::erase_if(regions, [](const Region* region) { return region->use != Region::Use::old; });
  incoming_ = std::make_unique<IncomingReferences>(spaces_, regions);
  has_given_up_ = false;
  idle_steps_ = 0;
}

void Defragmenter::note_remembered_slots() {
  if (incoming_ == nullptr) return;
  spaces_.remembered.has_overflowed() ? give_up() : incoming_->note_remembered_slots();
}

void Defragmenter::step(Roots& roots, size_t deep_frames) {
  // The program is making objects old faster than they can be searched.
  constexpr size_t most_idle_steps = 16;
  assert_world_is_stopped();
  FERMATA_VM_ASSERT(spaces_.nursery.regions().empty() && spaces_.large.young().empty());
  if (has_given_up_ || idle_steps_ == most_idle_steps) return end();
  if (!incoming_->try_to_finish_search()) {
    ++idle_steps_;
    return;
  }
  idle_steps_ = 0;
  if (!Step(spaces_, *incoming_, roots).run(deep_frames) || incoming_->targets().empty()) end();
}

void Defragmenter::end() {
  assert_world_is_stopped();
  incoming_ = nullptr;
  discarded_.clear();
}

}  // namespace fermata::vm
