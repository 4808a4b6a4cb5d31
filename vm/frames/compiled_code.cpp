#include "frames/compiled_code.hpp"

#include <algorithm>

namespace fermata::vm {

const Site& CompiledMethod::site_at(const uint8_t* return_address) const {
  const auto offset = static_cast<uint32_t>(return_address - start);
  const auto site = std::ranges::lower_bound(sites, offset, {}, &Site::offset);
  if (site == sites.end() || site->offset != offset)
    fatal("a compiled frame has stopped where it has no map");
  return *site;
}

Slot CompiledMethod::constant_at(Location location) const {
  if (location.kind == Location::number) return {numbers[location.index]};
  return location.kind == Location::object ? Slot::of(objects[location.index]) : Slot{};
}

// A frame that is sealed or marked for deoptimization keeps its true return address in its spare word.
CompiledFrame::CompiledFrame(const uint8_t** return_slot, Slot* registers)
    : return_slot_(return_slot), registers_(registers) {
  const uint8_t* address = return_slot[is_redirected() ? 1 : 0];
  if (address == code_space.segment_end) return;
  code_ = code_space.method_at(address - 1);
  site_ = &code_->site_at(address);
}

void CompiledFrame::mark_for_deoptimization() const {
  if (!is_redirected()) return_slot_[1] = return_slot_[0];
  return_slot_[0] = code_space.deoptimize;
}

void CompiledFrame::seal() const {
  if (!is_redirected()) return_slot_[1] = std::exchange(return_slot_[0], code_space.unseal);
}

void CompiledFrame::unseal() const {
  if (is_sealed()) return_slot_[0] = return_slot_[1];
}

uint32_t CompiledFrame::method_count() const {
  uint32_t count = 0;
  for (int32_t scope = site_->scope; scope >= 0; scope = code_->scopes[scope].caller) ++count;
  return count;
}

uint32_t CompiledFrame::lock_count() const {
  uint32_t count = 0;
  for (int32_t scope = site_->scope; scope >= 0; scope = code_->scopes[scope].caller)
    count += code_->scopes[scope].lock_count;
  return count;
}

Slot CompiledFrame::value_at(Location location) const {
  return location.kind <= Location::in_frame ? *slot_at(location) : code_->constant_at(location);
}

void CompiledFrame::visit_references(RootVisitor visit) const {
  for (const Location location : references()) visit(slot_at(location)->reference());
}

}  // namespace fermata::vm
