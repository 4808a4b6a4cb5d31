#include "heap/residency.hpp"

#include "platform/system.hpp"

namespace fermata::vm {
namespace {

// At a time. Its memory is out of the heap meanwhile.
constexpr size_t most_released = 8 * mib;

}  // namespace

size_t Residency::busy_bytes() const {
  return spaces_.regions.resident_bytes() - spaces_.regions.warm_bytes();
}

// A heap that may never need its first huge page stays small.
size_t Residency::spare_bytes() const { return busy_bytes() < huge_page_size / 4 * 3 ? 0 : huge_page_size; }

// In a small heap it is well below the spare bytes, so that whoever touches those has time to do it.
size_t Residency::least_warm_bytes() const {
  constexpr size_t busy_per_warm = 16;
  return std::clamp(busy_bytes() / busy_per_warm, Region::size, huge_page_size);
}

bool Residency::lacks_warm(size_t bytes) const {
  return !spaces_.regions.is_growth_refused() &&
         spaces_.regions.warm_bytes() + Region::size <= std::min(bytes, spaces_.free_bytes());
}

bool Residency::exceeds(size_t bytes) const {
  return !is_release_refused_ && spaces_.resident_bytes() > bytes;
}

// A huge page's worth of slack keeps a full heap from touching and releasing by turns.
void Residency::review() {
  needs_upkeep_.store(lacks_warm(kept_bytes()) || exceeds(spaces_.max_size + huge_page_size),
                      std::memory_order_relaxed);
}

void Residency::do_upkeep() {
  std::unique_lock lock(spaces_.lock);
  const size_t wanted = least_warm_bytes();
  needs_upkeep_.store(false, std::memory_order_relaxed);
  lock.unlock();
  warm_up(wanted);
  trim(spaces_.max_size);
}

// It takes no more than was lacking at the start, however fast the program uses them up.
void Residency::warm_up(size_t bytes) {
  RegionSpace& space = spaces_.regions;
  std::unique_lock lock(spaces_.lock);
  for (size_t reached = space.warm_bytes(); reached < bytes && lacks_warm(bytes);) {
    // Two threads that touch one huge page would each have the kernel clear one.
    const bool has_huge_pages = space.resident_bytes() >= huge_page_size;
    const std::span<Region> run = space.take_cold(has_huge_pages ? huge_page_size / Region::size : 1);
    if (run.empty()) return;
    lock.unlock();
    touch_pages(space.memory_of(run));
    touch_pages({reinterpret_cast<char*>(run.data()), run.size_bytes()});
    lock.lock();
    space.put_back(run, true);
    reached += run.size() * Region::size;
  }
}

bool Residency::release_some_large(size_t bytes) {
  constexpr int most_searches = 256;
  LargeSpace& space = spaces_.large;
  for (int searches = 0; searches < most_searches; ++searches) {
    std::unique_lock lock(spaces_.lock);
    if (!exceeds(bytes) || space.resident_bytes() == space.used_bytes()) return false;
    const AddressRange range = space.take_resident(std::min(spaces_.resident_bytes() - bytes, most_released));
    if (range.size == 0) continue;
    lock.unlock();
    const bool was_released = release_pages(range.start, range.size);
    lock.lock();
    space.put_back(range, was_released);
    is_release_refused_ = !was_released;
    return true;
  }
  return false;
}

bool Residency::release_some_regions(size_t bytes) {
  RegionSpace& space = spaces_.regions;
  std::unique_lock lock(spaces_.lock);
  const size_t spare = space.warm_bytes() - std::min(space.warm_bytes(), kept_bytes());
  if (!exceeds(bytes) || spare < Region::size) return false;
  const size_t excess = align_up(spaces_.resident_bytes() - bytes, Region::size);
  const std::span<Region> run = space.take_warm(std::min({excess, spare, most_released}) / Region::size);
  lock.unlock();
  const bool was_released = release_pages(space.memory_of(run).start, space.memory_of(run).size);
  lock.lock();
  space.put_back(run, !was_released);
  is_release_refused_ = !was_released;
  return true;
}

void Residency::trim(size_t bytes) {
  while (release_some_large(bytes)) {
  }
  while (release_some_regions(bytes)) {
  }
}

}  // namespace fermata::vm
