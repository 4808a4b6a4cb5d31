// Accumulates stop records.
#include "protocol/statistics.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <new>

namespace fermata::internal {
namespace {

void add_sample(fermata_histogram& histogram, uint64_t ns) {
  histogram.total_ns += ns;
  histogram.max_ns = std::max(histogram.max_ns, ns);
  ++histogram.buckets[std::min<size_t>(std::bit_width(ns), FERMATA_HISTOGRAM_BUCKETS - 1)];
}

}  // namespace

Statistics::~Statistics() {
  for (uint32_t index = 0; index < count_; ++index) std::free(entries_[index]);
}

fermata_statistics* Statistics::entry_for(const char* reason) {
  for (uint32_t index = 0; index < count_; ++index)
    if (std::strcmp(entries_[index]->reason, reason) == 0) return entries_[index];
  if (count_ > max_reasons) return entries_[max_reasons];
  if (count_ == max_reasons) reason = FERMATA_OTHER_REASONS;
  const size_t reason_size = std::strlen(reason) + 1;
  void* memory = std::malloc(sizeof(fermata_statistics) + reason_size);
  if (memory == nullptr) return nullptr;
  auto* entry = new (memory) fermata_statistics{};
  entry->size = sizeof *entry;
  entry->reason = static_cast<char*>(std::memcpy(entry + 1, reason, reason_size));
  entries_[count_] = entry;
  return entries_[count_++];
}

void Statistics::add(const fermata_stop_record& record) {
  const Locked locked(lock_);
  fermata_statistics* entry = entry_for(record.reason);
  if (entry == nullptr) return;
  ++entry->stops;
  add_sample(entry->reach, record.reach_ns);
  add_sample(entry->operation, record.cleanup_ns + record.operation_ns);
  add_sample(entry->leave, record.leave_ns);
}

void Statistics::add_timeout(const char* reason) {
  const Locked locked(lock_);
  if (fermata_statistics* entry = entry_for(reason)) ++entry->timeouts;
}

void Statistics::visit(void (*visitor)(const fermata_statistics*, void*), void* arg) {
  for (uint32_t index = 0;; ++index) {
    fermata_statistics copy;
    {
      const Locked locked(lock_);
      if (index == count_) return;
      copy = *entries_[index];
    }
    visitor(&copy, arg);
  }
}

}  // namespace fermata::internal
