// How much class metadata is in memory, in the measure that -XX:MaxMetaspaceSize limits.
// runtime/allocation/metaspace.hpp says what that measure is, and makes the charges.
#pragma once

#include <atomic>
#include <cstddef>
#include <utility>

namespace fermata::vm {

// Counts, which publish nothing. Their accesses pair only with each other.
inline constinit std::atomic<size_t> metaspace_bytes{0};
inline constinit std::atomic<size_t> class_space_bytes{0};  // The part of it in class records and tables.

// Bytes that have been added to one of the counts, and that leave it when their owner is freed.
class MetaspaceCharge {
 public:
  MetaspaceCharge() = default;
  MetaspaceCharge(std::atomic<size_t>& count, size_t bytes) : count_(&count), bytes_(bytes) {}
  MetaspaceCharge(MetaspaceCharge&& other) noexcept { *this = std::move(other); }
  MetaspaceCharge& operator=(MetaspaceCharge&& other) noexcept {
    std::swap(count_, other.count_);
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~MetaspaceCharge() {
    if (count_ != nullptr) count_->fetch_sub(bytes_, std::memory_order_relaxed);
  }

  size_t bytes() const { return bytes_; }

 private:
  std::atomic<size_t>* count_ = nullptr;
  size_t bytes_ = 0;
};

}  // namespace fermata::vm
