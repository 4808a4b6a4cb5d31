// Totals and histograms of a domain's stops, by reason.
#pragma once

#include "fermata/statistics.h"
#include "fermata/stop.h"
#include "sync/lock.hpp"

namespace fermata::internal {

class Statistics {
 public:
  Statistics() = default;
  Statistics(const Statistics&) = delete;
  ~Statistics();

  void add(const fermata_stop_record& record);
  void add_timeout(const char* reason);
  // Passes copies, and holds no lock meanwhile.
  void visit(void (*visitor)(const fermata_statistics*, void*), void* arg);
  void reset_after_fork() { lock_.reset(); }

 private:
  // Bounds the memory of a caller that formats its reasons.
  static constexpr uint32_t max_reasons = 256;

  fermata_statistics* entry_for(const char* reason);

  Lock lock_;
  uint32_t count_ = 0;
  fermata_statistics* entries_[max_reasons + 1]{};
};

}  // namespace fermata::internal
