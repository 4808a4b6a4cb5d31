// What the compiler tells monitoring. Statistics, whose accesses have no partners.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace fermata::vm {

struct CompilerCounts {
  std::atomic<size_t> code_bytes{0};  // In the code cache.
  std::atomic<int64_t> compiled{0}, failed{0};
};
inline constinit CompilerCounts compiler_counts;

}  // namespace fermata::vm
