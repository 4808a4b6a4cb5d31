#include "heap/spaces/large_space.hpp"

#include <algorithm>

#include "heap/spaces/bits.hpp"

namespace fermata::vm {
namespace {

AddressRange run_of(LargeSpace::Header* header) { return {reinterpret_cast<char*>(header), header->size}; }

}  // namespace

LargeSpace::LargeSpace(AddressRange memory, PageTable pages, bool uses_huge_pages)
    : memory_(memory), pages_(pages), backing_(memory, pages, uses_huge_pages) {
  add_run(memory.start, memory.size);
}

void LargeSpace::add_run(char* start, size_t size) {
  if (size == 0) return;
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
  const AddressRange run = run_of(&header_of(object));
  if (with_elements) touch_pages(run);
  constexpr size_t most_ahead = 32 * mib;
  if (backing_.commit(run.end() - memory_.start + std::min(run.size, most_ahead)))
    touch_pages({run.end(), 1});
}

Allocation LargeSpace::allocate(size_t size, bool as_old, bool is_marking) {
  const size_t needed = run_size(size);
  const auto run = free_by_size_.lower_bound({needed, nullptr});
  FERMATA_VM_ASSERT(run != free_by_size_.end());
  const auto [available, start] = *run;
  remove_run(start, available);
  add_run(start + needed, available - needed);

  const size_t first = page_of(start), end = page_of(start + needed);
  if (end / bits::per_word >= resident_.size()) resident_.resize(end / bits::per_word + 1);
  const size_t had_pages = bits::count(resident_.data(), first, end);
  bits::set(resident_.data(), first, end);
  resident_pages_ += end - first - had_pages;

  Header& header = *new (start) Header{needed};
  if (as_old) {
    adopt_as_old(header, is_marking);
  } else {
    pages_.set(start, granule, PageState::young);
    young_.push_back(&header);
    young_bytes_ += needed;
  }
  return {header.object(), had_pages == 0};
}

void LargeSpace::free(AddressRange run) {
  pages_.set(run.start, granule, PageState::settled);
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

void LargeSpace::adopt_as_old(Header& header, bool is_marking) {
  pages_.set(&header, granule, is_marking ? PageState::settled : PageState::unmarked_large);
  old_.push_back(&header);
  old_bytes_ += header.size;
}

void LargeSpace::hide_from_barrier() const {
  for (const Header* header : young_) pages_.set(header, granule, PageState::settled);
}

void LargeSpace::sweep_young(uint8_t tenuring_age, bool is_marking) {
  assert_world_is_stopped();
  std::erase_if(young_, [&](Header* header) {
    const bool is_live = header->is_reached.exchange(false);
    if (is_live && !header->is_in_root && header->age++ < tenuring_age) return false;
    young_bytes_ -= header->size;
    is_live ? adopt_as_old(*header, is_marking) : free(run_of(header));
    return true;
  });
}

void LargeSpace::tenure_all(bool is_marking) {
  assert_world_is_stopped();
  for (Header* header : std::exchange(young_, {})) adopt_as_old(*header, is_marking);
  young_bytes_ = 0;
}

bool LargeSpace::sweep_some() {
  if (unswept_count_ == 0) return false;
  Header* header = old_[--unswept_count_];
  if (pages_.try_change(header, PageState::settled, PageState::unmarked_large)) return true;
  old_[unswept_count_] = old_.back();
  old_.pop_back();
  old_bytes_ -= header->size;
  free(run_of(header));
  return true;
}

void LargeSpace::for_each_unfreed_object(FunctionRef<void(Object*)> visit) const {
  for (Header* header : young_) visit(header->object());
  for (size_t index = 0; index < old_.size(); ++index) {
    if (index >= unswept_count_ || pages_.state_of(old_[index]) == PageState::settled)
      visit(old_[index]->object());
  }
}

void LargeSpace::clear_marks() {
  for (const Header* header : old_) pages_.set(header, granule, PageState::unmarked_large);
}

AddressRange LargeSpace::take_resident(size_t most) {
  constexpr int most_runs_searched = 16;
  const size_t known_pages = resident_.size() * bits::per_word;
  auto run = free_by_address_.lower_bound(next_searched_);
  for (int count = 0; count < most_runs_searched && run != free_by_address_.end(); ++count, ++run) {
    const auto [start, size] = *run;
    const size_t run_end = std::min(page_of(start + size), known_pages);
    const size_t first = bits::find(resident_.data(), true, page_of(start), run_end);
    if (first == run_end) continue;
    const size_t end =
        bits::find(resident_.data(), false, first, std::min(run_end, first + most / granule + 1));
    const AddressRange taken{memory_.start + first * granule, (end - first) * granule};
    remove_run(start, size);
    add_run(start, taken.start - start);
    add_run(taken.end(), start + size - taken.end());
    next_searched_ = start;
    return taken;
  }
  next_searched_ = run != free_by_address_.end() ? run->first : nullptr;
  return {};
}

std::vector<AddressRange> LargeSpace::free_huge_pages() const {
  std::vector<AddressRange> runs;
  for (auto run = free_by_size_.lower_bound({huge_page_size, nullptr}); run != free_by_size_.end(); ++run) {
    const AddressRange pages = whole_huge_pages({run->second, run->first});
    if (pages.size != 0) runs.push_back(pages);
  }
  return runs;
}

void LargeSpace::put_back(AddressRange range, bool was_released) {
  if (was_released) {
    bits::clear(resident_.data(), page_of(range.start), page_of(range.end()));
    resident_pages_ -= range.size / granule;
  }
  free(range);
}

}  // namespace fermata::vm
