// The old generation's small objects, in blocks that each hold cells of one size.
//
// A block has a bit for each cell in use and a bit for each cell marked. Sweeping replaces the first by
// the second and touches no object, and the object under any address is found by a division.
// Unless a function says otherwise, callers hold the heap's lock or have stopped the world and the marker.
#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <span>
#include <vector>

#include "heap/spaces/pages.hpp"
#include "objects/object.hpp"

namespace fermata::vm {

class BlockSpace {
 public:
  static constexpr size_t block_size = 64 * kib;
  static constexpr size_t max_object_size = 16 * kib;
  class Promoter;

  // Throws std::bad_alloc.
  BlockSpace(AddressRange memory, CardTable card_table);

  bool contains(const void* address) const { return memory_.contains(address); }
  size_t used_bytes() const { return used_bytes_; }
  size_t occupied_bytes() const { return (block_count_ - free_blocks_.size()) * block_size; }
  size_t touched_bytes() const { return (block_count_ - released_count_) * block_size; }
  AddressRange extent() const { return {memory_.start, block_count_ * block_size}; }
  // The next piece to touch, so that so many bytes can be promoted without a page fault. Empty if none.
  AddressRange claim_untouched(size_t bytes);
  bool has_touched_room_for(size_t bytes) const;
  // Without the lock.
  void touch_pages(AddressRange claimed) const { backing_.touch_pages(claimed); }

  // Not zeroed. Compaction leaves a pinned object where it is.
  Object* allocate(size_t size, bool pinned);

  // For the one marker, without the lock. False if it was marked already.
  bool mark(const Object* object) {
    Block& block = block_of(object);
    const uint32_t cell = block.cell_at(offset_in_block(object));
    if (block.marked.test(cell)) return false;
    block.marked.set(cell);
    return true;
  }
  // These three are for any thread, without the lock.
  bool is_marked(const Object* object) const {
    const Block& block = block_of(object);
    return block.marked.test(block.cell_at(offset_in_block(object)));
  }
  // True for one caller in each marking, unless the object is marked already.
  bool try_remember(const Object* object) {
    Block& block = block_of(object);
    const uint32_t cell = block.cell_at(offset_in_block(object));
    return !block.marked.test(cell) && !block.remembered.test(cell) && block.remembered.try_set(cell);
  }
  // Between begin_sweep and the first sweep_some.
  bool is_dead(const Object* object) const { return block_of(object).sweep != sweep_ && !is_marked(object); }

  void clear_marks();
  // Nothing is allocated in a block until it has been swept.
  void begin_sweep();
  // False once all is swept.
  bool sweep_some();

  // Moves objects out of the emptiest blocks, leaving forwarding addresses. They last until the next
  // allocation or release. The objects in `staying`, which is sorted, do not move.
  void evacuate_sparse_blocks(std::span<Object* const> staying);
  void release_free_blocks();

  bool is_object(const void* address) const;
  bool is_in_empty_block(const void* address) const { return block_of(address).used_count == 0; }

  // The objects that overlap a range within one block. It leaves out those that the sweep in progress will
  // free, whose classes may be gone.
  template <typename Visit>
  void for_each_object_in(AddressRange range, Visit visit) const {
    const Block& block = block_of(range.start);
    if (block.used_count == 0) return;
    const uint32_t offset = offset_in_block(range.start);
    const uint32_t last = std::min(block.cell_at(offset + range.size - 1), block.cell_count - 1);
    const CellBits& kept = awaits_sweep(block) ? block.marked : block.used;
    for (uint32_t cell = block.cell_at(offset); cell <= last; ++cell) {
      if (kept.test(cell)) visit(object_in(block, cell));
    }
  }

  // A number that grows whenever objects are put into a block, and what it was the last time for this block.
  uint64_t filling() const { return filling_; }
  uint64_t last_filling(const void* address) const { return block_of(address).filling; }

  template <typename Visit>
  void for_each_object(Visit visit) const {
    for (size_t index = 0; index < block_count_; ++index) {
      for_each_object_in({memory_.start + index * block_size, block_size}, visit);
    }
  }

 private:
  // The accesses pair with each other. They are relaxed, because a bit publishes nothing.
  struct CellBits {
    std::array<uint64_t, block_size / sizeof(Object) / 64> words;

    static uint64_t bit_of(uint32_t cell) { return uint64_t{1} << cell % 64; }
    bool test(uint32_t cell) const {
      return (__atomic_load_n(&words[cell / 64], __ATOMIC_RELAXED) & bit_of(cell)) != 0;
    }
    // For the only writer.
    void set(uint32_t cell) {
      __atomic_store_n(&words[cell / 64], words[cell / 64] | bit_of(cell), __ATOMIC_RELAXED);
    }
    bool try_set(uint32_t cell) {
      return (__atomic_fetch_or(&words[cell / 64], bit_of(cell), __ATOMIC_RELAXED) & bit_of(cell)) == 0;
    }
    void clear(uint32_t cell) { words[cell / 64] &= ~bit_of(cell); }
    void set_run(uint32_t first, uint32_t end);
    // The first cell of [from, end) whose bit is `wanted`, or else `end`.
    uint32_t find(bool wanted, uint32_t from, uint32_t end) const;
  };

  struct Block {
    uint32_t cell_size, cell_count, used_count;
    uint32_t reciprocal;  // Of cell_size, scaled by 2^32; exact for offsets within a block.
    uint32_t pool;
    uint32_t sweep;    // The latest that had begun when the block was opened.
    uint64_t filling;  // See filling().
    CellBits marked, used;
    CellBits remembered;  // Handed to the marker by the barrier.

    uint32_t cell_at(uint32_t offset) const { return uint64_t{offset} * reciprocal >> 32; }
  };

  // The blocks of one cell size that have room; pinned objects have pools of their own.
  struct Pool {
    uint32_t cell_size;
    std::vector<Block*> open_blocks;
  };
  static constexpr size_t max_pools = 128;

  uint32_t offset_in_block(const void* address) const {
    return static_cast<size_t>(static_cast<const char*>(address) - memory_.start) % block_size;
  }
  Block& block_of(const void* address) const {
    return blocks_[static_cast<size_t>(static_cast<const char*>(address) - memory_.start) / block_size];
  }
  Object* object_in(const Block& block, uint32_t cell) const {
    return reinterpret_cast<Object*>(memory_.start + (&block - blocks_) * block_size +
                                     size_t{cell} * block.cell_size);
  }
  bool awaits_sweep(const Block& block) const {
    return &block < blocks_ + unswept_count_ && block.sweep != sweep_;
  }
  Object* take_cell(Block& block);
  Block* take_open_block(uint32_t pool);
  void sweep(Block& block);
  void evacuate(Pool& pool, std::span<Object* const> staying);
  // Files the block as free or as open, unless it is full.
  void list(Block& block);
  void list_all_blocks();

  AddressRange memory_;
  SpaceMemory backing_;
  Reservation table_addresses_;  // Of blocks_.
  GrowingMemory table_backing_;
  Block* blocks_;
  std::array<uint8_t, max_object_size / Object::alignment + 1> pool_by_words_{};
  uint64_t filling_ = 0;
  uint32_t sweep_ = 0;
  size_t unswept_count_ = 0;  // Of the first blocks.
  size_t block_count_ = 0, used_bytes_ = 0;
  size_t touched_count_ = 0;  // Of the first blocks, if that is more than block_count_.
  std::vector<Block*> free_blocks_;
  size_t released_count_ = 0;  // How many of the first free blocks have no pages.
  std::vector<Pool> pools_;    // Movable at even indices, pinned at odd.
  Mutex<LockRank::promoters> promoters_lock_;
};

// One thread's allocation during a young collection, by bumping through runs of free cells. The cells count
// as used only after `finish`, so threads that scan cards meanwhile meet no half-copied object.
class BlockSpace::Promoter {
 public:
  Promoter(BlockSpace& space, size_t touching_distance)
      : space_(space), touching_distance_(touching_distance) {}

  char* allocate(size_t size) {
    const uint32_t pool = space_.pool_by_words_[size / Object::alignment];
    Run& run = runs_[pool / 2];
    if (run.top == run.end) [[unlikely]]
      find_next_run(run, pool);
    return std::exchange(run.top, run.top + run.cell_size);
  }
  // Takes back the latest allocation.
  void undo(char* cell, size_t size) {
    runs_[space_.pool_by_words_[size / Object::alignment] / 2].top = cell;
  }

  // After every promoter's last allocation, for one at a time.
  void finish(bool as_marked);

 private:
  struct Run {
    char *top = nullptr, *end = nullptr;
    uint32_t cell_size = 0, first_cell = 0;
    Block* block = nullptr;
  };
  struct Filled {
    Block* block;
    uint32_t first_cell, end_cell;
  };

  uint32_t close(const Run& run);
  void find_next_run(Run& run, uint32_t pool);

  BlockSpace& space_;
  const size_t touching_distance_;
  std::array<Run, max_pools / 2> runs_;
  std::vector<Filled> filled_;
};

}  // namespace fermata::vm
