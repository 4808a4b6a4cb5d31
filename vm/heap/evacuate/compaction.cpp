#include "heap/evacuate/compaction.hpp"

#include <cstring>
#include <ranges>

namespace fermata::vm {
namespace {

// The objects of a region keep their order, and go to at most two places: to the end of one region, and what
// does not fit there to the start of the next. So a new address follows from a count of the bitmap's bits,
// and no header has to hold it.
struct Move {
  char *first_place = nullptr, *second_place = nullptr;
  size_t first_bytes = 0;
  std::array<uint16_t, std::tuple_size_v<Region::Bitmap>> bits_before_word{};
};

// A thread in the blocked state may add more, but those are free.
std::span<Region> regions_so_far(Spaces& spaces) {
  const std::lock_guard lock(spaces.lock);
  return spaces.regions.all();
}

class Compaction {
 public:
  Compaction(Spaces& spaces, Roots& roots)
      : spaces_(spaces),
        space_(spaces.regions),
        roots_(roots),
        regions_(regions_so_far(spaces)),
        moves_(regions_.size()) {}

  void run(size_t dense_enough) {
    choose_regions(dense_enough);
    if (moving_.empty()) return;
    plan();
    update_references();
    move_objects();
    const std::lock_guard lock(spaces_.lock);
    for (size_t index = 0; index < moving_.size(); ++index)
      space_.refill(*moving_[index], index < new_sizes_.size() ? new_sizes_[index] / Region::granule : 0);
    space_.unlist_all();
    for (Region& region : regions_ | std::views::reverse) {
      if (region.is_old()) space_.offer_holes(region);
    }
  }

 private:
  std::unique_ptr<Move>& move_of(const Region& region) { return moves_[&region - regions_.data()]; }

  void choose_regions(size_t dense_enough) {
    for (Region& region : regions_) {
      if (region.use == Region::Use::old && region.used_bytes < dense_enough)
        move_of(region) = std::make_unique<Move>();
    }
    for (Object* array : roots_.pinned_arrays()) {
      if (space_.contains(array)) move_of(space_.region_of(array)) = nullptr;
    }
    for (Region& region : regions_) {
      if (move_of(region) != nullptr) moving_.push_back(&region);
    }
  }

  // No object goes higher than it is, since the regions are filled in the order in which they are emptied.
  void plan() {
    new_sizes_ = {0};
    for (const Region* region : moving_) {
      Move& move = *move_of(*region);
      for (size_t word = 1; word < region->used.size(); ++word)
        move.bits_before_word[word] = move.bits_before_word[word - 1] + std::popcount(region->used[word - 1]);
      const size_t room = Region::size - new_sizes_.back();
      move.first_place = space_.start_of(*moving_[new_sizes_.size() - 1]) + new_sizes_.back();
      move.first_bytes = region->used_bytes <= room ? region->used_bytes : bytes_that_fit(*region, room);
      new_sizes_.back() += move.first_bytes;
      if (move.first_bytes == region->used_bytes) continue;
      move.second_place = space_.start_of(*moving_[new_sizes_.size()]);
      new_sizes_.push_back(region->used_bytes - move.first_bytes);
    }
  }

  size_t bytes_that_fit(const Region& region, size_t room) const {
    size_t bytes = 0, granule = 0;
    for (size_t size = 0; bytes + (size = object_size(space_.next_object(region, granule))) <= room;)
      bytes += size;
    return bytes;
  }

  Object* new_address_of(Object* object) {
    if (!space_.contains(object)) return object;
    const Region& region = space_.region_of(object);
    const Move* move = move_of(region).get();
    if (move == nullptr) return object;
    const size_t granule = space_.granule_of(object), word = granule / bits::per_word;
    const size_t before =
        (move->bits_before_word[word] + bits::count(region.used.data(), word * bits::per_word, granule)) *
        Region::granule;
    return reinterpret_cast<Object*>(before < move->first_bytes
                                         ? move->first_place + before
                                         : move->second_place + (before - move->first_bytes));
  }

  // A root may be shown twice, as when a reference map lists one place for two variables, and an address
  // cannot tell whether it has been updated. So an updated root has a tag until all have been.
  void update_references() {
    spaces_.for_each_old_object([this](Object* object) {
      for_each_slot(object,
                    [this](HeapSlot* slot) { store_unshared(slot, new_address_of(load_unshared(slot))); });
    });
    constexpr uintptr_t updated_tag = 1;
    visit_roots([this](Object** root) {
      if (!space_.contains(*root) || (reinterpret_cast<uintptr_t>(*root) & updated_tag) != 0) return;
      *root = reinterpret_cast<Object*>(reinterpret_cast<uintptr_t>(new_address_of(*root)) | updated_tag);
    });
    visit_roots([](Object** root) {
      *root = reinterpret_cast<Object*>(reinterpret_cast<uintptr_t>(*root) & ~updated_tag);
    });
  }

  void visit_roots(RootVisitor visit) {
    spaces_.visit_own_roots(visit);
    roots_.visit_strong(visit);
    roots_.update_weak(visit, true);
    roots_.visit_strings(visit);
  }

  void move_objects() {
    for (const Region* region : moving_) {
      space_.for_each_object_in(*region, [this](Object* object) {
        std::memmove(new_address_of(object), object, object_size(object));
      });
    }
  }

  Spaces& spaces_;
  RegionSpace& space_;
  Roots& roots_;
  const std::span<Region> regions_;
  std::vector<std::unique_ptr<Move>> moves_;  // By region.
  std::vector<Region*> moving_;               // By address.
  std::vector<size_t> new_sizes_;             // Of the first of those, in bytes.
};

}  // namespace

void compact(Spaces& spaces, Roots& roots, bool is_tight) {
  assert_world_is_stopped();
  FERMATA_VM_ASSERT(!spaces.barrier.is_marking() && spaces.nursery.regions().empty());
  Compaction(spaces, roots).run(Region::size - Region::size / (is_tight ? 256 : 16));
}

}  // namespace fermata::vm
