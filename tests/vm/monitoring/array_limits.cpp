// Arrays above 4 GiB keep as many elements in a heap dump as HotSpot's do. Dumping one takes too long for a
// test.
#include <cstdio>

#include "service/heap_inspection/hprof_limits.hpp"

int main() {
  using fermata::vm::service::dumped_length;
  constexpr size_t longest = INT32_MAX - 2;
  constexpr struct {
    size_t length, element_size;
    bool has_references;
    uint32_t expected;
  } cases[] = {{longest, 1, false, longest},         {longest, 2, false, 2'147'483'638},
               {longest, 4, false, 1'073'741'819},   {longest, 8, false, 536'870'909},
               {536'870'909, 8, false, 536'870'909}, {536'870'910, 8, false, 536'870'909},
               {longest, 8, true, 536'870'908},      {0, 8, true, 0}};
  int failures = 0;
  for (const auto& [length, element_size, has_references, expected] : cases) {
    const uint32_t dumped = dumped_length(length, element_size, has_references);
    if (dumped == expected) continue;
    std::printf("%zu elements of %zu bytes: %u, not %u\n", length, element_size, dumped, expected);
    ++failures;
  }
  return failures;
}
