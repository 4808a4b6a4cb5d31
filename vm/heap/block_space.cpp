#include "heap/block_space.hpp"

#include <algorithm>
#include <cstring>

#include "support/system.hpp"

namespace fermata::vm {

void BlockSpace::initialize(AddressRange memory) {
  memory_ = memory;
  blocks_ = reinterpret_cast<Block*>(reserve_memory(memory.size / block_size * sizeof(Block)));
  if (blocks_ == nullptr) throw StartupError{"Could not reserve address space for the heap's block table"};
  // Sizes grow by about an eighth, and each is stretched as far as the same number of cells allows.
  size_t words = 0;
  for (size_t size = 16; words < pool_by_words_.size(); size = align_up(size + size / 8, 8)) {
    size = std::min(block_size / (block_size / size) / 8 * 8, max_object_size);
    for (; words <= size / 8; ++words) pool_by_words_[words] = static_cast<uint8_t>(pools_.size());
    pools_.resize(pools_.size() + 2, {static_cast<uint32_t>(size), {}});
  }
}

Object* BlockSpace::object_in(const Block& block, uint32_t cell) const {
  return reinterpret_cast<Object*>(memory_.start + (&block - blocks_) * block_size + cell * block.cell_size);
}

bool BlockSpace::is_object(const void* address) const {
  if (!extent().contains(address)) return false;
  const Block& block = block_of(address);
  const uint32_t cell = block.cell_at(offset_in_block(address));
  return block.used.test(cell) && object_in(block, cell) == address;
}

Object* BlockSpace::take_cell(Block& block) {
  while (block.used.words[block.first_open_word] == ~uint64_t{0}) ++block.first_open_word;
  const uint32_t cell = block.first_open_word * 64 + std::countr_one(block.used.words[block.first_open_word]);
  block.used.set(cell);
  ++block.used_count;
  return object_in(block, cell);
}

BlockSpace::Block* BlockSpace::open_new_block(uint32_t pool) {
  if (free_blocks_.empty()) {
    // The reservation holds a full heap, a promoted young generation, and the waste that compaction allows.
    if (block_count_ == memory_.size / block_size) fatal("the old generation has outgrown its reservation");
    free_blocks_.push_back(&blocks_[block_count_++]);
  }
  Block* block = free_blocks_.back();
  free_blocks_.pop_back();
  released_count_ = std::min(released_count_, free_blocks_.size());
  const uint32_t size = pools_[pool].cell_size;
  *block = {size, static_cast<uint32_t>(block_size / size), 0, UINT32_MAX / size + 1, 0, pool, {}, {}};
  return block;
}

Object* BlockSpace::allocate(size_t size, bool pinned) {
  const uint32_t pool = pool_by_words_[size / 8] + (pinned ? 1 : 0);
  std::vector<Block*>& open = pools_[pool].open_blocks;
  if (open.empty()) open.push_back(open_new_block(pool));
  Block& block = *open.back();
  Object* object = take_cell(block);
  if (block.used_count == block.cell_count) open.pop_back();
  used_bytes_ += block.cell_size;
  return object;
}

void BlockSpace::sweep() {
  for (Block* block = blocks_; block != blocks_ + block_count_; ++block) {
    if (block->used_count == 0) continue;
    block->used = std::exchange(block->marked, {});
    block->used_count = 0;
    for (const uint64_t word : block->used.words) block->used_count += std::popcount(word);
  }
  list_blocks();
}

// Allocation takes the lowest blocks first, so that the highest fall out of use.
void BlockSpace::list_blocks() {
  free_blocks_.clear();
  for (Pool& pool : pools_) pool.open_blocks.clear();
  used_bytes_ = 0;
  for (size_t index = block_count_; index-- > 0;) {
    Block& block = blocks_[index];
    block.first_open_word = 0;
    used_bytes_ += size_t{block.used_count} * block.cell_size;
    if (block.used_count == 0) {
      free_blocks_.push_back(&block);
    } else if (block.used_count < block.cell_count) {
      pools_[block.pool].open_blocks.push_back(&block);
    }
  }
}

void BlockSpace::evacuate(Pool& pool) {
  std::vector<Block*>& blocks = pool.open_blocks;
  std::ranges::sort(blocks, std::greater(), &Block::used_count);
  size_t target = 0;
  for (size_t source = blocks.size(); source > target + 1;) {
    Block& from = *blocks[--source];
    for (uint32_t cell = 0; cell < from.cell_count && target < source; ++cell) {
      if (!from.used.test(cell)) continue;
      Block& to = *blocks[target];
      Object *original = object_in(from, cell), *copy = take_cell(to);
      std::memcpy(copy, original, from.cell_size);
      original->forward_to(copy);
      from.used.clear(cell);
      --from.used_count;
      if (to.used_count == to.cell_count) ++target;
    }
  }
}

void BlockSpace::evacuate_sparse_blocks() {
  for (size_t pool = 0; pool < pools_.size(); pool += 2) evacuate(pools_[pool]);
  list_blocks();
}

void BlockSpace::release_free_blocks() {
  for (size_t first = 0, last = 0; first < free_blocks_.size(); first = ++last) {
    while (last + 1 < free_blocks_.size() && free_blocks_[last + 1] + 1 == free_blocks_[last]) ++last;
    release_pages(memory_.start + (free_blocks_[last] - blocks_) * block_size,
                  (last - first + 1) * block_size);
  }
  released_count_ = free_blocks_.size();
}

}  // namespace fermata::vm
