// The body of a vector_loop: some rounds of a counted loop at once, one in each lane of 32-byte registers.
//
// The node's first input is the number of rounds, a positive multiple of the lanes. Then come the array and
// the first index of each stream, and then the values that are the same in all rounds. No vector outlives the
// node, so no safepoint, spill or frame state has to know of vectors.
#pragma once

#include <optional>
#include <vector>

#include "jit/ir/operations.hpp"
#include "objects/slot.hpp"

namespace fermata::vm::jit {

struct VectorProgram {
  static constexpr size_t bytes = 32, max_streams = 7, max_registers = 15;
  static constexpr size_t max_invariants = 9;  // With the streams, they fill the red zone.

  // A load, a store, or arithmetic as in operations.hpp. Operands are numbers of vector registers.
  struct Step {
    Op op;
    uint8_t result, left;
    uint8_t right;  // For an access the stream instead, and for a shift the distance.
    bool is_float = false;
  };

  uint8_t lane_size = 0;
  std::vector<Type> streams;   // Of the elements. Those narrower than a lane are extended as they are loaded.
  size_t invariant_count = 0;  // They fill all lanes of the first registers.
  std::vector<Step> steps;
  // The step that gathers the node's result in one of those registers, if there is one. It combines the lanes
  // too.
  std::optional<Step> reduction;

  size_t lanes() const { return bytes / lane_size; }
  // The back end may do two vectors as one, where the processor has registers of that size.
  size_t most_lanes_at_once() const { return 2 * lanes(); }
};

}  // namespace fermata::vm::jit
