// Block order, dominators and loops.
#include <algorithm>
#include <ranges>

#include "jit/ir/graph.hpp"

namespace fermata::vm::jit {
namespace {

constexpr uint32_t unreached = UINT32_MAX;

void number_blocks(Graph& graph) {
  for (uint32_t index = 0; Block * block : graph.blocks) block->index = index++;
}

// What is visited last comes first in the order, so the likelier way follows its branch.
Block* successor_to_visit(const Block& block, size_t position) {
  const Blocks& successors = block.successors;
  const bool swaps = successors.size() == 2 && successors[0]->frequency > successors[1]->frequency;
  return successors[swaps ? 1 - position : position];
}

// Depth first without recursion: `path` has each block on the way down, and its next successor to visit.
void order_in_reverse_postorder(Graph& graph) {
  for (Block* block : graph.blocks) {
    block->index = unreached;
    block->loop = nullptr;
  }
  std::vector<Block*> finished;
  std::vector<std::pair<Block*, size_t>> path{{graph.blocks[0], 0}};
  graph.blocks[0]->index = 0;
  while (!path.empty()) {
    auto& [block, next] = path.back();
    if (next == block->successors.size()) {
      finished.push_back(block);
      path.pop_back();
    } else if (Block* successor = successor_to_visit(*block, next++);
               std::exchange(successor->index, 0) == unreached) {
      path.emplace_back(successor, 0);
    }
  }
  for (Block* block : graph.blocks) {
    while (block->index == unreached && !block->successors.empty())
      Graph::disconnect(block, block->successors.back());
  }
  graph.blocks.assign(finished.rbegin(), finished.rend());
  number_blocks(graph);
}

// One pass is enough, because a back edge never changes a dominator in a reducible graph.
void find_dominators(Graph& graph) {
  for (Block* block : graph.blocks | std::views::drop(1)) {
    // The nearest block that dominates all forward predecessors: the later of two climbs until they meet.
    Block* common = nullptr;
    for (Block* other : block->predecessors) {
      if (other->index >= block->index) continue;
      while (common != nullptr && common != other) {
        Block*& later = common->index > other->index ? common : other;
        later = later->dominator;
      }
      common = other;
    }
    block->dominator = common;
  }
}

Loop* outermost(Loop* loop) {
  while (loop->parent != nullptr) loop = loop->parent;
  return loop;
}

// Walks back from the latch to the header. Inner loops have been found already, and are skipped whole.
void find_loop(Graph& graph, Block* header, Block* latch) {
  if (header->predecessors.size() != 2 || header->predecessors[1] != latch || !header->dominates(latch)) {
    throw Bailout{"a loop has two entries"};
  }
  Loop* loop = header->loop = graph.new_loop(header);
  for (std::vector<Block*> pending{latch}; !pending.empty();) {
    Block* block = pending.back();
    pending.pop_back();
    if (block->loop == nullptr) {
      block->loop = loop;
      pending.insert(pending.end(), block->predecessors.begin(), block->predecessors.end());
    } else if (Loop* inner = outermost(block->loop); inner != loop) {
      inner->parent = loop;
      pending.push_back(inner->preheader());
    }
  }
}

// Keeps the reverse postorder, except that a loop's blocks all come before whatever follows it.
void gather_loops(Graph& graph) {
  std::vector<std::vector<Block*>> members(graph.blocks.size() + 1);  // By header; the last is for no loop.
  const auto members_of = [&](const Loop* loop) -> auto& {
    return loop != nullptr ? members[loop->header->index] : members.back();
  };
  for (Block* block : graph.blocks)
    members_of(block->is_loop_header() ? block->loop->parent : block->loop).push_back(block);
  graph.blocks.clear();
  const auto place = [&](const auto& self, const Loop* loop) -> void {
    for (Block* block : members_of(loop)) {
      graph.blocks.push_back(block);
      if (!block->is_loop_header()) continue;
      const auto first = static_cast<ptrdiff_t>(graph.blocks.size()) - 1;
      self(self, block->loop);
      block->loop->blocks.assign(graph.blocks.begin() + first, graph.blocks.end());
    }
  };
  place(place, nullptr);
  number_blocks(graph);
}

}  // namespace

void analyze_control_flow(Graph& graph) {
  order_in_reverse_postorder(graph);
  find_dominators(graph);
  graph.loops.clear();
  for (Block* block : std::views::reverse(graph.blocks)) {
    for (Block* predecessor : block->predecessors) {
      if (predecessor->index >= block->index) find_loop(graph, block, predecessor);
    }
  }
  if (!graph.loops.empty()) gather_loops(graph);
}

}  // namespace fermata::vm::jit
