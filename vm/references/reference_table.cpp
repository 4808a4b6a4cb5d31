#include "references/reference_table.hpp"

#include <algorithm>
#include <bit>

#include "references/heap_access.hpp"
#include "references/java_heap.hpp"

namespace fermata::vm {

GlobalReferences& strong_global_references = *new GlobalReferences(/*is_weak=*/false);
GlobalReferences& weak_global_references = *new GlobalReferences(/*is_weak=*/true);

namespace {

constexpr size_t first_block_size = 32;
// A shrinking stack keeps this many blocks for the next calls.
constexpr size_t retained_blocks = 6;

constexpr size_t size_of_block(size_t block) { return first_block_size << block; }
constexpr size_t start_of_block(size_t block) { return size_of_block(block) - first_block_size; }

Object** occupy(SlotStack& slots, std::vector<Object**>& vacant, Object* object) {
  if (object == nullptr) return nullptr;
  if (vacant.empty()) return slots.push(object);
  Object** slot = vacant.back();
  vacant.pop_back();
  *slot = object;
  return slot;
}

}  // namespace

Object** SlotStack::slot_at(size_t index) {
  const size_t block = std::bit_width(index / first_block_size + 1) - 1;
  return &blocks_[block][index - start_of_block(block)];
}

Object** SlotStack::push(Object* object) {
  if (size_ == start_of_block(blocks_.size())) [[unlikely]]
    blocks_.push_back(std::make_unique_for_overwrite<Object*[]>(size_of_block(blocks_.size())));
  Object** slot = slot_at(size_++);
  *slot = object;
  return slot;
}

void SlotStack::shrink(size_t size) {
  size_ = size;
  while (blocks_.size() > retained_blocks && start_of_block(blocks_.size() - 1) > size) blocks_.pop_back();
}

std::optional<size_t> SlotStack::index_of(Object* const* slot) const {
  for (size_t block = 0; start_of_block(block) < size_; ++block) {
    const size_t offset =
        (reinterpret_cast<uintptr_t>(slot) - reinterpret_cast<uintptr_t>(blocks_[block].get())) /
        sizeof(void*);
    if (offset < std::min(size_of_block(block), size_ - start_of_block(block)))
      return start_of_block(block) + offset;
  }
  return std::nullopt;
}

void SlotStack::visit(RootVisitor visit) {
  // While the visitor polls, a handshake may add a slot.
  for (size_t index = 0; index < size_; ++index) {
    if (Object** slot = slot_at(index); *slot != nullptr) visit(slot);
  }
}

Object** LocalReferences::add(Object* object) {
  for (; used_depth_ < depth_; ++used_depth_) scopes_.emplace_back().first_slot = slots_.size();
  return occupy(slots_, scopes_.back().vacant, object);
}

void LocalReferences::remove(Object** slot) {
  if (slot == nullptr || std::exchange(*slot, nullptr) == nullptr) return;
  if (const std::optional<size_t> index = slots_.index_of(slot))
    std::prev(std::ranges::upper_bound(scopes_, *index, {}, &Scope::first_slot))->vacant.push_back(slot);
}

bool LocalReferences::contains(Object* const* slot) const { return slots_.index_of(slot).has_value(); }

void LocalReferences::drop_scopes(size_t depth) {
  slots_.shrink(scopes_[depth + 1].first_slot);
  for (; used_depth_ > depth; --used_depth_) scopes_.pop_back();
}

void LocalReferences::visit(RootVisitor visit) { slots_.visit(visit); }

void LocalReferences::clear() { *this = {}; }

Object** GlobalReferences::add(Object* object) {
  const std::lock_guard lock(lock_);
  Object** const slot = occupy(slots_, vacant_, object);
  if (slot != nullptr) note_filled(slot);
  return slot;
}

void GlobalReferences::refill(Object** slot, Object* object) {
  const std::lock_guard lock(lock_);
  if (*slot != nullptr) return;
  std::atomic_ref(*slot).store(object);  // Pairs with the loads of readers, who take no lock.
  note_filled(slot);
}

void GlobalReferences::note_filled(Object** slot) {
  java_heap->note_lasting_root(slot);
  if (!java_heap->is_young(*slot)) return;
  // Slots may be used over and over without any collection.
  if (young_.size() > 2 * slots_.size()) {
    std::ranges::sort(young_);
    young_.erase(std::ranges::unique(young_).begin(), young_.end());
  }
  young_.push_back(slot);
}

void GlobalReferences::remove(Object** slot) {
  if (slot == nullptr) return;
  const std::lock_guard lock(lock_);
  if (!is_weak_) java_barrier.keep_alive(*slot);  // A marking may not have come to this slot yet.
  *slot = nullptr;
  vacant_.push_back(slot);
}

bool GlobalReferences::contains(Object* const* slot) {
  const std::lock_guard lock(lock_);
  return slots_.index_of(slot).has_value();
}

void GlobalReferences::visit(RootVisitor visit) {
  assert_world_is_stopped();
  slots_.visit(visit);
}

bool GlobalReferences::visit_some(size_t& index, RootVisitor visit) {
  constexpr size_t slots_at_a_time = 16;
  const std::lock_guard lock(lock_);
  if (index == slots_.size()) return false;
  for (const size_t end = std::min(index + slots_at_a_time, slots_.size()); index < end; ++index) {
    if (Object** slot = slots_.slot_at(index); *slot != nullptr) visit(slot);
  }
  return true;
}

void GlobalReferences::visit_young(RootVisitor visit) {
  assert_world_is_stopped();
  std::erase_if(young_, [](Object** slot) { return !java_heap->is_young(*slot); });
  for (Object** slot : young_) {
    if (*slot != nullptr) visit(slot);
  }
}

}  // namespace fermata::vm
