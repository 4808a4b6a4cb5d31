#include "support/move_memory.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <vector>

namespace fermata::vm {
namespace {

TEST(MoveMemory, AgreesWithMemmoveAtEachDistanceThatItTreatsApart) {
  constexpr ptrdiff_t page = 4096, middle = 4 * page;
  std::vector<char> original(3 * middle);
  std::ranges::generate(original, std::minstd_rand(1));
  for (const ptrdiff_t pages : {-2, -1, 0, 1, 2}) {
    for (const ptrdiff_t extra : {-1, 0, 1, 5, 64, 65}) {
      for (const size_t size : {2048, 2049, 4096, 4101, 4102, 8192, 9000}) {
        std::vector<char> expected = original, actual = original;
        const ptrdiff_t to = middle + pages * page + extra;
        std::memmove(&expected[to], &expected[middle], size);
        move_memory(&actual[to], &actual[middle], size);
        ASSERT_TRUE(actual == expected) << size << " bytes moved by " << to - middle;
      }
    }
  }
}

}  // namespace
}  // namespace fermata::vm
