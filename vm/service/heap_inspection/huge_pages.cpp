#include "service/heap_inspection/huge_pages.hpp"

#include <sys/mman.h>

#include <algorithm>

#include "platform/internal_thread.hpp"
#include "references/java_heap.hpp"
#include "support/plain_text.hpp"
#include "threads/thread_registry.hpp"

namespace fermata::vm::service {
namespace {

// MADV_COLLAPSE, which the C library may not name yet. Before Linux 6.1 it is refused, which does no harm.
constexpr int collapse = 25;

// The kernel would collapse pages even where its administrator has turned huge ones off.
bool are_huge_pages_wanted() {
  const std::optional<std::string> mode = read_small_file("/sys/kernel/mm/transparent_hugepage/enabled");
  return java_heap->settings().uses_huge_pages && mode && mode->find("[never]") == std::string::npos;
}

// Joining one of which the heap has given a part back would take that memory again.
bool is_all_resident(char* huge_page) {
  std::vector<unsigned char> pages(huge_page_size / page_size());
  return mincore(huge_page, huge_page_size, pages.data()) == 0 &&
         std::ranges::all_of(pages, [](unsigned char state) { return (state & 1) != 0; });
}

// Each call of the kernel has a fixed cost, and passes quickly over a page that is whole.
void collapse_resident_runs() {
  constexpr size_t longest_run = 64 * mib;
  name_current_thread("Page Joiner");
  const AddressRange heap = java_heap->addresses();
  for (char* start = heap.start; start < heap.end();) {
    size_t size = 0;
    while (size < longest_run && start + size < heap.end() && is_all_resident(start + size))
      size += huge_page_size;
    if (size != 0 && madvise(start, size, collapse) != 0 && (errno == ENOMEM || errno == EBUSY)) return;
    start += std::max(size, huge_page_size);
  }
}

}  // namespace

void rejoin_huge_pages() {
  // Without a thread it is left to the kernel.
  [[maybe_unused]] const bool has_started =
      are_huge_pages_wanted() && start_internal_thread(collapse_resident_runs);
}

}  // namespace fermata::vm::service
