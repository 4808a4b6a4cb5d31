// The old generation's small objects, in blocks that each hold cells of one size.
//
// A block has a bit for each cell in use and a bit for each cell marked. Sweeping replaces the first by
// the second and touches no object, and the object under any address is found by a division.
// Callers hold the heap's lock or have stopped the world.
#pragma once

#include <array>
#include <bit>
#include <vector>

#include "heap/young_space.hpp"

namespace fermata::vm {

class BlockSpace {
 public:
  static constexpr size_t block_size = 64 * kib;
  static constexpr size_t max_object_size = 16 * kib;

  void initialize(AddressRange memory);
  bool contains(const void* address) const { return memory_.contains(address); }
  size_t used_bytes() const { return used_bytes_; }
  size_t occupied_bytes() const { return (block_count_ - free_blocks_.size()) * block_size; }
  size_t touched_bytes() const { return (block_count_ - released_count_) * block_size; }
  AddressRange extent() const { return {memory_.start, block_count_ * block_size}; }

  // Not zeroed. Compaction leaves a pinned object where it is.
  Object* allocate(size_t size, bool pinned);

  // False if it was marked already.
  bool mark(const Object* object) {
    Block& block = block_of(object);
    const uint32_t cell = block.cell_at(offset_in_block(object));
    if (block.marked.test(cell)) return false;
    block.marked.set(cell);
    return true;
  }
  bool is_marked(const Object* object) const {
    const Block& block = block_of(object);
    return block.marked.test(block.cell_at(offset_in_block(object)));
  }
  bool is_object(const void* address) const;
  void sweep();

  // Moves objects out of the emptiest blocks, leaving forwarding addresses. They last until the next
  // allocation or release.
  void evacuate_sparse_blocks();
  void release_free_blocks();

  // The objects that overlap a range within one block.
  template <typename Visit>
  void for_each_object_in(AddressRange range, Visit visit) const {
    const Block& block = block_of(range.start);
    if (block.used_count == 0) return;
    const uint32_t offset = offset_in_block(range.start);
    const uint32_t last = std::min(block.cell_at(offset + range.size - 1), block.cell_count - 1);
    for (uint32_t cell = block.cell_at(offset); cell <= last; ++cell) {
      if (block.used.test(cell))
        visit(reinterpret_cast<Object*>(range.start - offset + cell * block.cell_size));
    }
  }

  template <typename Visit>
  void for_each_object(Visit visit) const {
    for (size_t index = 0; index < block_count_; ++index) {
      for_each_object_in({memory_.start + index * block_size, block_size}, visit);
    }
  }

 private:
  struct CellBits {
    std::array<uint64_t, block_size / 16 / 64> words;
    bool test(uint32_t cell) const { return (words[cell / 64] >> cell % 64 & 1) != 0; }
    void set(uint32_t cell) { words[cell / 64] |= uint64_t{1} << cell % 64; }
    void clear(uint32_t cell) { words[cell / 64] &= ~(uint64_t{1} << cell % 64); }
  };

  struct Block {
    uint32_t cell_size, cell_count, used_count;
    uint32_t reciprocal;       // Of cell_size, scaled by 2^32; exact for offsets within a block.
    uint32_t first_open_word;  // No earlier word of `used` has a clear bit.
    uint32_t pool;
    CellBits marked, used;

    uint32_t cell_at(uint32_t offset) const { return uint64_t{offset} * reciprocal >> 32; }
  };

  // The blocks of one cell size that have room; pinned objects have pools of their own.
  struct Pool {
    uint32_t cell_size;
    std::vector<Block*> open_blocks;
  };

  uint32_t offset_in_block(const void* address) const {
    return (static_cast<const char*>(address) - memory_.start) % block_size;
  }
  Block& block_of(const void* address) const {
    return blocks_[static_cast<size_t>(static_cast<const char*>(address) - memory_.start) / block_size];
  }
  Object* object_in(const Block& block, uint32_t cell) const;
  Object* take_cell(Block& block);
  Block* open_new_block(uint32_t pool);
  void evacuate(Pool& pool);
  void list_blocks();

  AddressRange memory_;
  Block* blocks_ = nullptr;
  size_t block_count_ = 0, used_bytes_ = 0;
  std::vector<Block*> free_blocks_;  // The lowest last.
  size_t released_count_ = 0;        // How many of the first free blocks have no pages.
  std::vector<Pool> pools_;          // Movable at even indices, pinned at odd.
  std::array<uint8_t, max_object_size / 8 + 1> pool_by_words_{};
};

}  // namespace fermata::vm
