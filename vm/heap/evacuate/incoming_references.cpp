#include "heap/evacuate/incoming_references.hpp"

#include <numeric>

namespace fermata::vm {
namespace {

// A region with more would not be emptied within a stop's budget.
constexpr size_t most_references = 16 * 1024;

void make_stay(IncomingReferences::Target& target) { target = {.region = target.region, .must_stay = true}; }

}  // namespace

IncomingReferences::IncomingReferences(Spaces& spaces, std::span<Region* const> sparse)
    : spaces_(spaces),
      first_region_(&spaces.regions.region_of(spaces.layout.regions().start)),
      region_count_([&] {
        const std::lock_guard lock(spaces.lock);
        return spaces.regions.all().size();
      }()),
      large_count_(spaces.large.old().size()),
      target_by_region_(region_count_),
      step_that_emptied_(region_count_) {
  for (Region* region : sparse) {
    target_by_region_[index_of(*region)] = targets_.size();
    targets_.push_back({region});
  }
  const std::lock_guard lock(spaces.lock);
  spaces.regions.withhold(sparse);
  spaces.regions.log_fillings(&new_runs_);
}

IncomingReferences::~IncomingReferences() {
  const std::lock_guard lock(spaces_.lock);
  spaces_.regions.log_fillings(nullptr);
  for (const Target& target : targets()) spaces_.regions.stop_withholding(*target.region, false);
}

IncomingReferences::Target& IncomingReferences::target_of(const Object* object) {
  return targets_[target_by_region_[index_of(spaces_.regions.region_of(object))]];
}

void IncomingReferences::keep_in_place(const Object* object) {
  if (!spaces_.pages.is_sparse(object)) return;
  const std::lock_guard lock(lock_);
  make_stay(target_of(object));
}

void IncomingReferences::note_lasting_root(Object** root) {
  if (!spaces_.pages.is_sparse(*root)) return;
  const std::lock_guard lock(lock_);
  Target& target = target_of(*root);
  if (target.roots.size() == most_references) make_stay(target);
  if (!target.must_stay) target.roots.push_back(root);
}

// If the program changes a slot meanwhile, the barrier reports it again.
void IncomingReferences::note_slots(std::span<HeapSlot* const> slots) {
  const std::lock_guard lock(lock_);
  for (HeapSlot* slot : slots) {
    const Object* const object = load_without_barrier(slot);
    if (!spaces_.pages.is_sparse(object)) continue;
    Target& target = target_of(object);
    if (target.slots.size() == most_references) make_stay(target);
    if (!target.must_stay) target.slots.push_back({slot, step_});
  }
}

void IncomingReferences::note_remembered_slots() {
  for (size_t part = 0; part < spaces_.remembered.part_count(); ++part)
    note_slots(spaces_.remembered.part(part));
}

void IncomingReferences::search_slots(HeapSlot* first, size_t count) {
  for (size_t index = 0; index < count; ++index) {
    if (spaces_.pages.is_sparse(load_without_barrier(slot_after(first, index))))
      found_.push_back(slot_after(first, index));
  }
}

// An object without a class is new, so all that is stored into it passes the barrier.
void IncomingReferences::search_objects(AddressRange run, bool is_pinned) {
  while (run.size != 0) {
    Object* const object = is_pinned ? take_first_pinned_object(run) : take_first_object(run);
    if (object != nullptr && object->class_id != 0)
      for_each_slot(object, [this](HeapSlot* slot) { search_slots(slot, 1); });
  }
}

// A young collection may be filling its holes, so this goes by a copy of the bitmap.
void IncomingReferences::search_region(const Region& region) {
  std::unique_lock lock(spaces_.lock);
  if (!region.is_old()) return;
  const Region::Bitmap used = region.used;
  const bool is_pinned = region.use == Region::Use::pinned;
  lock.unlock();
  for (size_t end = 0; end != Region::granules;) {
    const size_t first = bits::find(used.data(), true, end, Region::granules);
    end = bits::find(used.data(), false, first, Region::granules);
    search_objects({spaces_.regions.start_of(region, first), (end - first) * Region::granule}, is_pinned);
  }
}

// A long array takes several calls. True once the object is done.
bool IncomingReferences::search_large_object() {
  constexpr size_t elements_per_call = 8 * 1024;
  std::unique_lock lock(spaces_.lock);
  Object* const object = spaces_.large.old()[next_large_]->object();
  lock.unlock();
  if (object->klass()->shape != Shape::reference_array) {
    for_each_slot(object, [this](HeapSlot* slot) { search_slots(slot, 1); });
    return true;
  }
  const size_t left = object->length - next_element_, count = std::min(left, elements_per_call);
  search_slots(object->element_slot(next_element_), count);
  next_element_ = count == left ? 0 : next_element_ + count;
  return count == left;
}

bool IncomingReferences::search_some() {
  if (next_region_ < region_count_) {
    search_region(first_region_[next_region_++]);
  } else if (next_large_ < large_count_) {
    next_large_ += search_large_object() ? 1 : 0;
  } else {
    std::unique_lock lock(spaces_.lock);
    if (new_runs_.empty()) return false;
    const AddressRange run = new_runs_.back();
    new_runs_.pop_back();
    lock.unlock();
    search_objects(run, false);
  }
  if (!found_.empty()) note_slots(found_);
  found_.clear();
  return true;
}

bool IncomingReferences::try_to_finish_search() {
  constexpr size_t most_bytes = 2 * mib;
  assert_world_is_stopped();
  const size_t bytes = std::transform_reduce(new_runs_.begin(), new_runs_.end(), size_t{0}, std::plus(),
                                             [](AddressRange run) { return run.size; });
  if (next_region_ < region_count_ || next_large_ < large_count_ || bytes > most_bytes) return false;
  while (search_some()) {
  }
  return true;
}

bool IncomingReferences::is_gone(Slot slot) const {
  if (!spaces_.regions.contains(slot.address)) return false;
  const size_t index = index_of(spaces_.regions.region_of(slot.address));
  return index < region_count_ && step_that_emptied_[index] > slot.step;
}

void IncomingReferences::give_back(size_t count) {
  assert_world_is_stopped();
  ++step_;
  const std::lock_guard lock(spaces_.lock);
  for (Target& target : targets().first(count)) {
    spaces_.regions.stop_withholding(*target.region, !target.must_stay);
    if (!target.must_stay) step_that_emptied_[index_of(*target.region)] = step_;
    target = {};
  }
  done_count_ += count;
}

}  // namespace fermata::vm
