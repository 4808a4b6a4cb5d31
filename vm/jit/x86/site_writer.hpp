// Writes the sites of a compiled method: where its references are, and the values of its Java frames.
#pragma once

#include <unordered_map>

#include "jit/allocate/allocation.hpp"
#include "jit/parse/heap_view.hpp"

namespace fermata::vm::jit {

class SiteWriter {
 public:
  SiteWriter(CompiledMethod& code, const Allocation& allocation, std::span<const ObjectConstant> objects);

  // In the order of their offsets.
  void write(uint32_t offset, const Step& step);

 private:
  int32_t scope_of(const FrameState* state);
  void write_values(const FrameState& state);
  Location location_of(Place place);
  Location number(uint64_t bits);

  CompiledMethod& code_;
  const Allocation& allocation_;
  std::vector<Location> objects_;         // In the order of HeapView::objects.
  std::vector<Register> register_by_id_;  // Only while a site is being written.
  std::pmr::monotonic_buffer_resource arena_;
  std::pmr::unordered_map<const FrameState*, int32_t> scopes_{&arena_};
  std::pmr::unordered_map<uint64_t, uint16_t> numbers_{&arena_};
};

// As a Slot holds the constant, which is no object.
inline uint64_t bits_of(const Node* constant) {
  return constant->kind == Kind::i32 || constant->kind == Kind::f32 ? static_cast<uint32_t>(constant->value)
                                                                    : constant->value;
}

}  // namespace fermata::vm::jit
