#include "runtime/reference_table.hpp"

#include <algorithm>

namespace fermata::vm {

GlobalReferences& strong_global_references = immortal<GlobalReferences>();
GlobalReferences& weak_global_references = immortal<GlobalReferences>();

namespace {

Object** occupy(std::deque<Object*>& slots, std::vector<Object**>& vacant, Object* object) {
  if (object == nullptr) return nullptr;
  if (vacant.empty()) return &slots.emplace_back(object);
  Object** slot = vacant.back();
  vacant.pop_back();
  *slot = object;
  return slot;
}

bool has_slot(const std::deque<Object*>& slots, size_t first, Object* const* slot) {
  return std::any_of(slots.rbegin(), slots.rend() - static_cast<ptrdiff_t>(first),
                     [slot](Object* const& candidate) { return &candidate == slot; });
}

}  // namespace

Object** LocalReferences::add(Object* object) { return occupy(slots_, vacant_, object); }

void LocalReferences::remove(Object** slot) {
  if (slot == nullptr || std::exchange(*slot, nullptr) == nullptr) return;
  // Only recent slots are reused: that is what loops free, and it keeps the search short.
  constexpr size_t reach = 64;
  const size_t scope_start = scope_starts_.empty() ? 0 : scope_starts_.back();
  if (has_slot(slots_, std::max(scope_start + reach, slots_.size()) - reach, slot)) vacant_.push_back(slot);
}

bool LocalReferences::contains(Object* const* slot) const { return has_slot(slots_, 0, slot); }

void LocalReferences::close_scopes(size_t depth) {
  if (depth >= scope_starts_.size()) return;
  slots_.resize(scope_starts_[depth]);
  scope_starts_.resize(depth);
  vacant_.clear();
}

void LocalReferences::visit(SlotVisitor visit) {
  // NOLINTNEXTLINE(modernize-loop-convert): while the visitor polls, a handshake may add a slot.
  for (size_t index = 0; index < slots_.size(); ++index) {
    if (slots_[index] != nullptr) visit(&slots_[index]);
  }
}

void LocalReferences::clear() { *this = {}; }

Object** GlobalReferences::add(Object* object) {
  const std::lock_guard lock(lock_);
  return occupy(slots_, vacant_, object);
}

void GlobalReferences::remove(Object** slot) {
  if (slot == nullptr) return;
  const std::lock_guard lock(lock_);
  *slot = nullptr;
  vacant_.push_back(slot);
}

bool GlobalReferences::contains(Object* const* slot) {
  const std::lock_guard lock(lock_);
  return has_slot(slots_, 0, slot);
}

void GlobalReferences::visit(SlotVisitor visit) {
  for (Object*& slot : slots_) {
    if (slot != nullptr) visit(&slot);
  }
}

}  // namespace fermata::vm
