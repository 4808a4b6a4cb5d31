#include "heap/spaces/large_space.hpp"

#include <algorithm>

#include "platform/system.hpp"

namespace fermata::vm {

LargeSpace::LargeSpace(AddressRange memory, CardTable card_table)
    : memory_(memory), backing_(memory, card_table), touched_end_(memory.start) {
  add_run(memory.start, memory.size);
}

void LargeSpace::add_run(char* start, size_t size) {
  free_by_address_.emplace(start, size);
  free_by_size_.emplace(size, start);
}

void LargeSpace::remove_run(char* start, size_t size) {
  free_by_address_.erase(start);
  free_by_size_.erase({size, start});
}

bool LargeSpace::has_run_for(size_t size) {
  const auto run = free_by_size_.lower_bound({run_size(size), nullptr});
  return run != free_by_size_.end() && backing_.commit(run->second - memory_.start + run_size(size));
}

void LargeSpace::touch(Object* object, bool with_elements) {
  Header& header = header_of(object);
  const AddressRange run{reinterpret_cast<char*>(&header), header.size};
  with_elements ? backing_.touch_pages(run) : backing_.touch_cards(run);
  constexpr size_t most_ahead = 32 * mib;
  if (backing_.commit(run.end() - memory_.start + std::min(run.size, most_ahead)))
    backing_.touch_pages({run.end(), 1});
}

Allocation LargeSpace::allocate(size_t size) {
  const size_t needed = run_size(size);
  const auto run = free_by_size_.lower_bound({needed, nullptr});
  FERMATA_VM_ASSERT(run != free_by_size_.end());
  const auto [available, start] = *run;
  remove_run(start, available);
  if (available > needed) add_run(start + needed, available - needed);

  const bool is_zeroed = start >= touched_end_;
  touched_end_ = std::max(touched_end_, start + needed);
  young_.push_back(new (start) Header{needed});
  young_bytes_ += needed;
  return {young_.back()->object(), is_zeroed};
}

void LargeSpace::free(Header* header) {
  AddressRange run{reinterpret_cast<char*>(header), header->size};
  if (const auto above = free_by_address_.find(run.end()); above != free_by_address_.end()) {
    run.size += above->second;
    remove_run(above->first, above->second);
  }
  if (const auto next = free_by_address_.lower_bound(run.start); next != free_by_address_.begin()) {
    const auto [start, size] = *std::prev(next);
    if (start + size == run.start) {
      run = {start, size + run.size};
      remove_run(start, size);
    }
  }
  add_run(run.start, run.size);
}

void LargeSpace::adopt_as_old(Header& header, bool as_marked) {
  header.is_marked = as_marked;
  header.is_young = false;
  old_.push_back(&header);
  old_bytes_ += header.size;
}

void LargeSpace::tenure(Header& header, bool as_marked) {
  if (std::erase(young_, &header) == 0) return;
  young_bytes_ -= header.size;
  adopt_as_old(header, as_marked);
}

void LargeSpace::sweep_young(bool promotes_all, bool promotes_as_marked) {
  assert_world_is_stopped();
  std::erase_if(young_, [&](Header* header) {
    const bool is_live = header->is_reached.exchange(false);
    if (is_live && !promotes_all && !header->is_ripe()) {
      ++header->age;
      return false;
    }
    young_bytes_ -= header->size;
    if (is_live) {
      adopt_as_old(*header, promotes_as_marked);
    } else {
      free(header);
    }
    return true;
  });
}

bool LargeSpace::sweep_some() {
  if (unswept_count_ == 0) return false;
  Header* header = old_[--unswept_count_];
  header->is_remembered = false;
  if (header->is_marked.exchange(false)) return true;
  old_[unswept_count_] = old_.back();
  old_.pop_back();
  old_bytes_ -= header->size;
  free(header);
  return true;
}

void LargeSpace::for_each_unfreed_object(FunctionRef<void(Object*)> visit) const {
  for (Header* header : young_) visit(header->object());
  for (size_t index = 0; index < old_.size(); ++index) {
    if (index >= unswept_count_ || old_[index]->is_marked) visit(old_[index]->object());
  }
}

void LargeSpace::clear_marks() {
  for (Header* header : old_) header->is_marked = header->is_remembered = false;
}

void LargeSpace::release_free_runs() {
  for (const auto& [start, size] : free_by_address_) {
    const bool is_zeroed = release_pages(start, size);
    if (is_zeroed && start + size == memory_.end()) {
      char* const released = start + -reinterpret_cast<uintptr_t>(start) % page_size();
      touched_end_ = std::min(touched_end_, released);
    }
  }
}

}  // namespace fermata::vm
