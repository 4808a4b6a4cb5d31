// A stable sort. That of GCC 12's library calls a deprecated function, which Clang reports.
#pragma once

#include <algorithm>
#include <functional>
#include <numeric>
#include <vector>

namespace fermata::report {

template <typename Item, typename Compare, typename Key>
void sort_stably(std::vector<Item>& items, Compare comes_first, Key key) {
  std::vector<size_t> order(items.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](size_t one, size_t other) {
    const auto one_key = std::invoke(key, items[one]), other_key = std::invoke(key, items[other]);
    return one_key == other_key ? one < other : comes_first(one_key, other_key);
  });
  std::vector<Item> sorted;
  sorted.reserve(items.size());
  for (const size_t index : order) sorted.push_back(std::move(items[index]));
  items = std::move(sorted);
}

}  // namespace fermata::report
