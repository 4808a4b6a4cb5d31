#include "heap/spaces/spaces.hpp"

namespace fermata::vm {
namespace {

// Large objects never move, so their addresses fragment.
constexpr size_t large_reservation_factor = 3;
// For the reserve beyond the limit, and for regions that are out of the pool to be touched or released.
constexpr size_t reservation_margin = 64 * mib;

size_t large_reservation(size_t max_heap_size, size_t regions_size) {
  const size_t wanted = large_reservation_factor * max_heap_size + reservation_margin;
  // The margin here is for the page table and for alignment.
  const size_t low_room = low_addresses_end - low_addresses_start - regions_size - reservation_margin;
  return align_up(compresses_references() ? std::min(wanted, low_room) : wanted, SpaceMemory::alignment);
}

static_assert(low_addresses_end == uintptr_t{1} << (32 + compression_shift));

}  // namespace

AddressLayout::AddressLayout(size_t max_heap_size)
    : regions_size_(align_up(max_heap_size + reservation_margin, SpaceMemory::alignment)),
      large_size_(large_reservation(max_heap_size, regions_size_)),
      reservation_(huge_page_size + spaces_size() + spaces_size() / PageTable::page_size,
                   compresses_references() ? reserve_low_addresses : reserve_addresses),
      start_(reinterpret_cast<char*>(
          align_up(reinterpret_cast<uintptr_t>(reservation_.start()) + spaces_size() / PageTable::page_size,
                   huge_page_size))) {}

Spaces::Spaces(size_t max_heap_size, size_t processors, bool uses_huge_pages, Barrier& heap_barrier,
               ClassGroups& groups)
    : max_size(max_heap_size),
      layout(max_heap_size),
      pages(layout.pages()),
      barrier(heap_barrier),
      class_groups(groups),
      regions(layout.regions(), pages, uses_huge_pages),
      nursery(regions, pages),
      large(layout.large(), pages, uses_huge_pages),
      remembered(processors, [this] {
        const std::lock_guard held(lock);
        nursery.hide_from_barrier();
        large.hide_from_barrier();
      }) {
  barrier.connect(pages, remembered);
}

void Spaces::for_each_old_object(FunctionRef<void(Object*)> visit) const {
  assert_world_is_stopped();
  for (const Region& region : regions.all()) {
    if (region.is_old()) regions.for_each_object_in(region, visit);
  }
  large.for_each_unfreed_object([&](Object* object) {
    if (object->klass()->shape != Shape::primitive_array) visit(object);
  });
}

void Spaces::for_each_object_in_nursery(FunctionRef<void(Object*)> visit) const {
  assert_world_is_stopped();
  for (const Region* region : nursery.regions()) {
    for (AddressRange rest = nursery.used_part(*region); rest.size != 0;) {
      if (Object* object = take_first_object(rest)) visit(object);
    }
  }
}

void Spaces::visit_own_roots(RootVisitor visit) {
  assert_world_is_stopped();
  visit(&pending_references);
  for (const auto& group : class_groups) {
    if (group->loader != nullptr) visit(&group->loader->object);
  }
}

void Spaces::visit_own_young_roots(RootVisitor visit) {
  assert_world_is_stopped();
  for (; groups_with_old_loaders < class_groups.size(); ++groups_with_old_loaders) {
    if (Loader* loader = class_groups[groups_with_old_loaders]->loader.get()) visit(&loader->object);
  }
}

}  // namespace fermata::vm
