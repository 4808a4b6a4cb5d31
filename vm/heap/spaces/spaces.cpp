#include "heap/spaces/spaces.hpp"

namespace fermata::vm {
namespace {

// Each old space reserves several times the heap's limit, so that promotion never fails and immovable objects
// do not fragment the heap to death.
constexpr size_t block_reservation_factor = 3, large_reservation_factor = 4, reservation_margin = 64 * mib;

size_t whole_huge_pages(size_t size) { return align_up(size, huge_page_size); }

}  // namespace

AddressLayout::AddressLayout(size_t max_heap_size, size_t young_size)
    : young_size_(whole_huge_pages(young_size)),
      blocks_size_(whole_huge_pages(block_reservation_factor * max_heap_size + reservation_margin)),
      large_size_(whole_huge_pages(large_reservation_factor * max_heap_size + reservation_margin)),
      reservation_(huge_page_size + spaces_size() + spaces_size() / cards::span),
      start_(reinterpret_cast<char*>(whole_huge_pages(reinterpret_cast<uintptr_t>(reservation_.start())))) {}

Spaces::Spaces(size_t max_heap_size, size_t young_size, Barrier& heap_barrier, ClassGroups& groups)
    : layout(max_heap_size, young_size),
      barrier(heap_barrier),
      class_groups(groups),
      young(layout.young(), align_up(young_size, BlockSpace::block_size), layout.card_table()),
      blocks(layout.blocks(), layout.card_table()),
      large(layout.large(), layout.card_table()) {
  barrier.set_card_table(layout.card_table());
}

void Spaces::visit_own_roots(RootVisitor visit) {
  assert_world_is_stopped();
  visit(&pending_references);
  for (const auto& group : class_groups) {
    if (group->loader != nullptr) visit(&group->loader->object);
  }
}

}  // namespace fermata::vm
