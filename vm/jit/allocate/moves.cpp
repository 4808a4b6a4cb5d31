#include "jit/allocate/moves.hpp"

#include <algorithm>

namespace fermata::vm::jit {

std::vector<Move> sequence_parallel_moves(std::vector<Move> moves) {
  std::erase_if(moves, [](const Move& move) { return move.to.overlaps(move.from); });
  std::vector<Move> sequence;
  // A move may go ahead once no other has yet to read its target.
  const auto is_free = [&](const Move& move) {
    return std::ranges::none_of(moves, [&](const Move& other) { return other.from.overlaps(move.to); });
  };
  while (!moves.empty()) {
    if (const auto next = std::ranges::find_if(moves, is_free); next != moves.end()) {
      sequence.push_back(*next);
      moves.erase(next);
      continue;
    }
    // Only cycles are left, so each place is read once.
    const Place saved{moves[0].from.value, second_scratch};
    sequence.push_back({saved, std::exchange(moves[0].from, saved)});
  }
  return sequence;
}

}  // namespace fermata::vm::jit
