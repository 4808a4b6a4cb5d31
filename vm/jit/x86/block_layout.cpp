// A poll is a large part of a round that takes only a few instructions. So unless a loop is strip-mined, its
// shortest way round is unrolled, and only the last round polls. Any other way leads into that last round:
//
//   top: A B C  A B C  A B C  A B X C poll; goto top      where each B may branch to X
//
// Registers have been allocated by now, so a copy of a block fits wherever the block does.
#include "jit/x86/block_layout.hpp"

#include <algorithm>
#include <ranges>

namespace fermata::vm::jit {
namespace {

constexpr size_t rounds_per_poll = 4;
// In nodes.
constexpr size_t longest_unrolled_round = 8, too_long = longest_unrolled_round + 1;

bool leaves_code(const Block* block) {
  return block->end()->op == Op::trap || block->end()->op == Op::throw_;
}

// By index: what leaves compiled code, or runs seldom. An inner loop goes where its header does.
std::vector<bool> find_cold_blocks(const Graph& graph) {
  constexpr float seldom = 0.08F;
  std::vector<bool> is_cold(graph.blocks.size());
  for (const Block* block : graph.blocks | std::views::drop(1)) {
    const bool is_in_cold_loop = block->loop != nullptr && is_cold[block->loop->header->index];
    is_cold[block->index] =
        leaves_code(block) || is_in_cold_loop || (graph.has_frequencies && block->share() < seldom);
  }
  return is_cold;
}

bool ends_with_exit_test(const Loop& loop) {
  const Block* header = loop.header;
  return header->end()->op == Op::branch &&
         loop.contains(header->successors[0]) != loop.contains(header->successors[1]) &&
         std::ranges::none_of(header->successors, leaves_code);
}

// Whether the node adds nothing to the operations of the Java program: it has no code, or is one of the small
// steps into which lowering has split an operation.
bool is_bookkeeping(const Node& node) {
  return node.op == Op::poll || node.op == Op::jump || node.op == Op::anchor || node.op == Op::copy ||
         node.op == Op::slow_path_if || node.op == Op::skip_call_if || node.op == Op::rejoin ||
         node.op == Op::call_leaf || node.order == MemoryOrder::publication ||
         (node.is_temporary() && node.state == nullptr) ||
         (node.op == Op::store && node.inputs[0]->is_temporary());
}

size_t length_of(const Block* block) {
  size_t length = 0;
  for (const Node* node : block->nodes) {
    if (is_bookkeeping(*node)) continue;
    const bool dwarfs_poll = node->is(trait::safepoint | trait::clobbers_memory) || node->synchronizes() ||
                             node->op == Op::table_switch;
    length += dwarfs_poll ? too_long : 1;
  }
  return length;
}

// From the header to the latch, and through no inner loop. Empty if it is not worth unrolling.
std::vector<const Block*> short_round_of(const Loop& loop, const std::vector<bool>& is_cold) {
  if (loop.header->has_thinned_polls) return {};
  // The shortest known from the header to a block. The blocks are in an order in which edges lead forward.
  struct Way {
    size_t length = too_long;
    const Block* previous = nullptr;
  };
  std::vector<Way> ways(loop.blocks.size());
  const auto way_to = [&](const Block* block) -> Way& { return ways[block->index - loop.header->index]; };
  way_to(loop.header).length = length_of(loop.header);
  for (const Block* block : loop.blocks) {
    if (way_to(block).length >= too_long) continue;
    for (const Block* next : block->successors) {
      if (next->loop != &loop || next == loop.header || is_cold[next->index]) continue;
      const size_t length = way_to(block).length + length_of(next);
      if (length < way_to(next).length) way_to(next) = {length, block};
    }
  }
  std::vector<const Block*> round;
  if (way_to(loop.latch()).length >= too_long) return round;
  for (const Block* block = loop.latch(); block != nullptr; block = way_to(block).previous)
    round.insert(round.begin(), block);
  return round;
}

}  // namespace

std::vector<PlacedBlock> lay_out_blocks(const Graph& graph, FunctionRef<bool(const Block*)> has_code) {
  std::vector<const Block*> order(graph.blocks.begin(), graph.blocks.end());
  const std::vector<bool> is_cold = find_cold_blocks(graph);
  // Both by the index of a loop's header.
  std::vector<std::vector<const Block*>> short_rounds(order.size());
  // Only innermost loops are aligned, and of those only the ones that are not unrolled.
  std::vector<bool> wants_alignment(order.size(), true);
  for (const Loop* loop : graph.loops) {
    const uint32_t header = loop->header->index;
    if (loop->parent != nullptr) wants_alignment[loop->parent->header->index] = false;
    short_rounds[header] = short_round_of(*loop, is_cold);
    if (!short_rounds[header].empty()) {
      wants_alignment[header] = false;
    } else if (ends_with_exit_test(*loop)) {
      // With its test at the bottom, each round saves a jump.
      const auto first = order.begin() + header;
      std::rotate(first, first + 1, first + std::ssize(loop->blocks));
    }
  }
  const auto goes_last = [&](const Block* block) -> bool { return is_cold[block->index]; };
  std::erase_if(order, goes_last);
  std::ranges::copy_if(graph.blocks, std::back_inserter(order), goes_last);

  std::vector<PlacedBlock> placed;
  for (const Block* block : order) {
    if (!has_code(block)) continue;
    // Before the header of an unrolled loop come the rounds that do not poll, and the first takes its label.
    const size_t first = placed.size();
    for (size_t round = 1; round < rounds_per_poll; ++round) {
      for (const Block* copy : short_rounds[block->index]) {
        if (has_code(copy)) placed.push_back({.block = copy, .has_label = false, .polls = false});
      }
    }
    placed.push_back({.block = block, .has_label = false});
    placed[first].has_label = true;
    if (block->loop != nullptr && wants_alignment[block->loop->header->index]) {
      placed[first].is_aligned = true;
      wants_alignment[block->loop->header->index] = false;
    }
  }
  return placed;
}

}  // namespace fermata::vm::jit
