// The executable memory. Its user provides the locking.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "frames/compiled_code.hpp"
#include "platform/address_space.hpp"

namespace fermata::vm::jit {

class CodeCache {
 public:
  // Fills in the extent of code_space. False if the kernel refuses executable memory.
  bool reserve(size_t size);

  // Null if there is no room. From then on, the memory's addresses lead to `owner`.
  uint8_t* allocate(size_t size, CompiledMethod* owner);
  // Like CodeSpace::method_at, but also for an address at which there has never been code.
  CompiledMethod* owner_of(const uint8_t* address) const;

  // Processors may still hold instructions from freed memory, so it waits for recycle.
  void free(const uint8_t* start, size_t size);
  size_t freed_bytes() const { return freed_bytes_; }
  // During a stop, which then ends with an instruction-stream fence on every thread.
  void recycle();

 private:
  bool commit(size_t size);

  uint8_t* start_ = nullptr;
  GrowingMemory code_, owners_;
  std::map<size_t, size_t> vacant_;  // Sizes by offset.
  std::vector<std::pair<size_t, size_t>> freed_;
  size_t freed_bytes_ = 0;
};

}  // namespace fermata::vm::jit
