// Decides when enough class metadata has come to look for classes to unload.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace fermata::vm {

class UnloadingPacer {
 public:
  enum class Advice : uint8_t { go_on, request_cycle, await_cycle };

  // For a thread that has defined a class. Between two markings, only one is told to request a cycle.
  Advice advise();
  // After each marking, whatever caused it.
  void note_marking();

 private:
  // Relaxed throughout, with no partners: these only decide when to collect.
  std::atomic<size_t> metadata_after_marking_{0};
  std::atomic<bool> has_requested_cycle_{false};
};

}  // namespace fermata::vm
