#include "heap/spaces/block_space.hpp"

#include <algorithm>
#include <cstring>
#include <span>

#include "platform/system.hpp"

namespace fermata::vm {

void BlockSpace::CellBits::set_run(uint32_t first, uint32_t end) {
  while (first < end) {
    const uint32_t count = std::min(end - first, 64 - first % 64);
    words[first / 64] |= ~uint64_t{0} >> (64 - count) << first % 64;
    first += count;
  }
}

uint32_t BlockSpace::CellBits::find(bool wanted, uint32_t from, uint32_t end) const {
  for (; from < end; from = (from / 64 + 1) * 64) {
    const uint64_t matches = (wanted ? words[from / 64] : ~words[from / 64]) >> from % 64;
    if (matches != 0) return std::min<uint32_t>(from + std::countr_zero(matches), end);
  }
  return end;
}

BlockSpace::BlockSpace(AddressRange memory, CardTable card_table)
    : memory_(memory),
      backing_(memory, card_table),
      table_addresses_(memory.size / block_size * sizeof(Block)),
      blocks_(reinterpret_cast<Block*>(table_addresses_.start())) {
  table_backing_.initialize(table_addresses_.start(), memory.size / block_size * sizeof(Block), 256 * kib);
  // Sizes grow by about an eighth, and each is stretched as far as the same number of cells allows.
  constexpr size_t word = Object::alignment;
  size_t words = 0;
  for (size_t size = sizeof(Object); words < pool_by_words_.size(); size = align_up(size + size / 8, word)) {
    size = std::min(block_size / (block_size / size) / word * word, max_object_size);
    for (; words <= size / word; ++words) pool_by_words_[words] = static_cast<uint8_t>(pools_.size());
    pools_.resize(pools_.size() + 2, {static_cast<uint32_t>(size), {}});
  }
  if (pools_.size() > max_pools) fatal("the old generation has too many cell sizes");
}

bool BlockSpace::has_touched_room_for(size_t bytes) const {
  const size_t ready = free_blocks_.size() + std::max(touched_count_, block_count_) - block_count_;
  return ready >= bytes / block_size;
}

AddressRange BlockSpace::claim_untouched(size_t bytes) {
  if (has_touched_room_for(bytes)) return {};
  const size_t first = std::max(touched_count_, block_count_) * block_size;
  const size_t end = std::min(align_up(first + 1, huge_page_size), memory_.size);
  if (!backing_.commit(end)) return {};
  touched_count_ = end / block_size;
  return {memory_.start + first, end - first};
}

bool BlockSpace::is_object(const void* address) const {
  if (!extent().contains(address)) return false;
  const Block& block = block_of(address);
  const uint32_t cell = block.cell_at(offset_in_block(address));
  return block.used.test(cell) && object_in(block, cell) == address;
}

Object* BlockSpace::take_cell(Block& block) {
  const uint32_t cell = block.used.find(false, 0, block.cell_count);
  FERMATA_VM_ASSERT(cell < block.cell_count);
  block.used.set(cell);
  ++block.used_count;
  block.filling = ++filling_;
  return object_in(block, cell);
}

BlockSpace::Block* BlockSpace::take_open_block(uint32_t pool) {
  if (std::vector<Block*>& open = pools_[pool].open_blocks; !open.empty()) {
    Block* block = open.back();
    open.pop_back();
    return block;
  }
  if (free_blocks_.empty()) {
    // The reservation holds a full heap, a promoted young generation, and the waste that compaction allows.
    if (block_count_ == memory_.size / block_size) fatal("the old generation has outgrown its reservation");
    const size_t count = block_count_ + 1;
    if (!backing_.commit(count * block_size) || !table_backing_.commit(count * sizeof(Block)))
      throw std::bad_alloc();
    free_blocks_.push_back(&blocks_[block_count_++]);
  }
  Block* block = free_blocks_.back();
  free_blocks_.pop_back();
  released_count_ = std::min(released_count_, free_blocks_.size());
  const uint32_t size = pools_[pool].cell_size;
  *block = {.cell_size = size,
            .cell_count = static_cast<uint32_t>(block_size / size),
            .reciprocal = UINT32_MAX / size + 1,
            .pool = pool,
            .sweep = sweep_};
  return block;
}

Object* BlockSpace::allocate(size_t size, bool pinned) {
  FERMATA_VM_ASSERT(size <= max_object_size && size % Object::alignment == 0);
  Block& block = *take_open_block(pool_by_words_[size / Object::alignment] + (pinned ? 1 : 0));
  Object* object = take_cell(block);
  used_bytes_ += block.cell_size;
  list(block);
  return object;
}

void BlockSpace::list(Block& block) {
  if (block.used_count == 0) {
    free_blocks_.push_back(&block);
  } else if (block.used_count < block.cell_count) {
    pools_[block.pool].open_blocks.push_back(&block);
  }
}

// Allocation takes the lowest blocks first, so that the highest fall out of use.
void BlockSpace::list_all_blocks() {
  free_blocks_.clear();
  released_count_ = 0;
  for (Pool& pool : pools_) pool.open_blocks.clear();
  for (size_t index = block_count_; index-- > 0;) list(blocks_[index]);
}

void BlockSpace::clear_marks() {
  for (Block& block : std::span(blocks_, block_count_)) block.marked = block.remembered = {};
}

void BlockSpace::begin_sweep() {
  assert_world_is_stopped();
  FERMATA_VM_ASSERT(unswept_count_ == 0);
  ++sweep_;
  unswept_count_ = block_count_;
  for (Pool& pool : pools_) pool.open_blocks.clear();
}

void BlockSpace::sweep(Block& block) {
  used_bytes_ -= size_t{block.used_count} * block.cell_size;
  block.used_count = 0;
  for (uint32_t word = 0; word * 64 < block.cell_count; ++word) {
    FERMATA_VM_ASSERT((block.marked.words[word] & ~block.used.words[word]) == 0);
    block.used.words[word] = std::exchange(block.marked.words[word], 0);
    block.remembered.words[word] = 0;
    block.used_count += std::popcount(block.used.words[word]);
  }
  used_bytes_ += size_t{block.used_count} * block.cell_size;
  list(block);
}

bool BlockSpace::sweep_some() {
  constexpr int blocks_per_step = 4;  // A thread may be waiting for the lock, in the running state.
  for (int count = 0; count < blocks_per_step && unswept_count_ != 0; ++count) {
    Block& block = blocks_[--unswept_count_];
    if (block.used_count != 0 && block.sweep != sweep_) sweep(block);
  }
  return unswept_count_ != 0;
}

void BlockSpace::evacuate(Pool& pool, std::span<Object* const> staying) {
  std::vector<Block*>& blocks = pool.open_blocks;
  std::ranges::sort(blocks, std::greater(), &Block::used_count);
  size_t target = 0;
  for (size_t source = blocks.size(); source > target + 1;) {
    Block& from = *blocks[--source];
    for (uint32_t cell = 0; cell < from.cell_count && target < source; ++cell) {
      if (!from.used.test(cell) || std::ranges::binary_search(staying, object_in(from, cell))) continue;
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

void BlockSpace::evacuate_sparse_blocks(std::span<Object* const> staying) {
  assert_world_is_stopped();
  FERMATA_VM_ASSERT(unswept_count_ == 0 && std::ranges::is_sorted(staying));
  for (size_t pool = 0; pool < pools_.size(); pool += 2) evacuate(pools_[pool], staying);
  list_all_blocks();
}

void BlockSpace::release_free_blocks() {
  list_all_blocks();
  for (size_t first = 0, last = 0; first < free_blocks_.size(); first = ++last) {
    while (last + 1 < free_blocks_.size() && free_blocks_[last + 1] + 1 == free_blocks_[last]) ++last;
    release_pages(memory_.start + (free_blocks_[last] - blocks_) * block_size,
                  (last - first + 1) * block_size);
  }
  released_count_ = free_blocks_.size();
}

// Returns the cell after the last that was filled.
uint32_t BlockSpace::Promoter::close(const Run& run) {
  const char* const first = reinterpret_cast<char*>(space_.object_in(*run.block, run.first_cell));
  const uint32_t end_cell = run.first_cell + static_cast<uint32_t>(run.top - first) / run.cell_size;
  filled_.push_back({run.block, run.first_cell, end_cell});
  return end_cell;
}

void BlockSpace::Promoter::find_next_run(Run& run, uint32_t pool) {
  Block* block = run.block;
  uint32_t first = block != nullptr ? block->used.find(false, close(run), block->cell_count) : 0;
  if (block == nullptr || first == block->cell_count) {
    std::unique_lock lock(space_.promoters_lock_);
    block = space_.take_open_block(pool);
    const AddressRange ahead = space_.claim_untouched(touching_distance_);
    lock.unlock();
    space_.touch_pages(ahead);
    first = block->used.find(false, 0, block->cell_count);
  }
  const uint32_t end = block->used.find(true, first, block->cell_count);
  run = {reinterpret_cast<char*>(space_.object_in(*block, first)),
         reinterpret_cast<char*>(space_.object_in(*block, end)), block->cell_size, first, block};
}

void BlockSpace::Promoter::finish(bool as_marked) {
  for (const Run& run : runs_) {
    if (run.block != nullptr) close(run);
  }
  for (const auto& [block, first_cell, end_cell] : filled_) {
    block->used.set_run(first_cell, end_cell);
    if (as_marked) block->marked.set_run(first_cell, end_cell);
    block->used_count += end_cell - first_cell;
    block->filling = ++space_.filling_;
    space_.used_bytes_ += size_t{end_cell - first_cell} * block->cell_size;
  }
  for (const Run& run : runs_) {
    if (run.block != nullptr) space_.list(*run.block);
  }
}

}  // namespace fermata::vm
