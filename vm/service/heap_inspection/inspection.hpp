// Reads the whole heap as it was at one moment: beside the program if that can be afforded, or else in a
// stop.
#pragma once

#include "service/heap_inspection/heap_snapshot.hpp"
#include "service/heap_inspection/process_copy.hpp"

namespace fermata::vm::service {

enum class InspectionManner : uint8_t {
  beside_program,  // It fails if memory runs short.
  in_stop,
  // For what cannot be asked for again. Beside the program only if there is memory to copy every page.
  surest,
};

struct InspectionRequest {
  const char* operation;  // A literal, under which the stop is logged.
  InspectionManner manner;
  bool follows_exhaustion = false;  // Of the thread that asks.
};

// Under the rules of a ProcessCopy, although it may also run in the stop.
using Inspector = FunctionRef<int(const HeapSnapshot&, std::pmr::string& report)>;

// The right to inspect. One thread has it at a time, since each copy of the heap may need as much memory
// again.
class InspectionTurn {
 public:
  [[nodiscard]] explicit InspectionTurn(JavaThread& thread);
  ~InspectionTurn();
  InspectionTurn(const InspectionTurn&) = delete;
  InspectionTurn& operator=(const InspectionTurn&) = delete;

  // Only the calling thread waits for the result.
  WorkResult inspect(const InspectionRequest& request, Inspector inspector) const;

 private:
  JavaThread& thread_;
};

}  // namespace fermata::vm::service
