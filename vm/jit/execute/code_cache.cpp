#include "jit/execute/code_cache.hpp"

#include <algorithm>

#include "frames/compiler_counts.hpp"
#include "safepoints/safepoints.hpp"

namespace fermata::vm::jit {

namespace {

constexpr size_t growth_step = mib;

constexpr size_t owner_bytes_for(size_t code_bytes) {
  return code_bytes / CodeSpace::granule * sizeof(void*);
}

}  // namespace

bool CodeCache::commit(size_t size) {
  return code_.commit(size) && owners_.commit(owner_bytes_for(code_.committed()));
}

bool CodeCache::reserve(size_t size) {
  size = align_up(size, page_size());
  char *code = reserve_addresses(size), *owners = reserve_addresses(owner_bytes_for(size));
  if (code == nullptr || owners == nullptr) return false;
  code_.initialize(code, size, growth_step, GrowingMemory::Use::code);
  owners_.initialize(owners, owner_bytes_for(size), owner_bytes_for(growth_step));
  start_ = reinterpret_cast<uint8_t*>(code);
  if (!commit(page_size())) return false;
  code_space = {start_, size, reinterpret_cast<CompiledMethod**>(owners)};
  vacant_[0] = size;
  return true;
}

uint8_t* CodeCache::allocate(size_t size, CompiledMethod* owner) {
  size = align_up(size, CodeSpace::granule);
  const auto gap = std::ranges::find_if(vacant_, [&](const auto& entry) { return entry.second >= size; });
  if (gap == vacant_.end()) return nullptr;
  const auto [offset, room] = *gap;
  if (!commit(offset + size)) return nullptr;
  vacant_.erase(gap);
  if (room > size) vacant_[offset + size] = room - size;
  std::fill_n(code_space.methods + offset / CodeSpace::granule, size / CodeSpace::granule, owner);
  compiler_counts.code_bytes.fetch_add(size, std::memory_order_relaxed);
  return start_ + offset;
}

CompiledMethod* CodeCache::owner_of(const uint8_t* address) const {
  return owner_bytes_for(address - start_) < owners_.committed() ? code_space.method_at(address) : nullptr;
}

void CodeCache::free(const uint8_t* start, size_t size) {
  const auto& [offset, bytes] = freed_.emplace_back(start - start_, align_up(size, CodeSpace::granule));
  std::fill_n(code_space.methods + offset / CodeSpace::granule, bytes / CodeSpace::granule, nullptr);
  freed_bytes_ += bytes;
  compiler_counts.code_bytes.fetch_sub(bytes, std::memory_order_relaxed);
}

void CodeCache::recycle() {
  freed_bytes_ = 0;
  fermata_code_patched(safepoint_domain);
  for (auto [offset, size] : std::exchange(freed_, {})) {
    if (const auto after = vacant_.extract(offset + size)) size += after.mapped();
    const auto next = vacant_.lower_bound(offset);
    if (next != vacant_.begin() && std::prev(next)->first + std::prev(next)->second == offset) {
      std::prev(next)->second += size;
    } else {
      vacant_[offset] = size;
    }
  }
}

}  // namespace fermata::vm::jit
