#include "jit/allocate/liveness.hpp"

#include <algorithm>
#include <ranges>

namespace fermata::vm::jit {
namespace {

// Without a profile, each loop is guessed to take a few rounds. 0 if the block runs so seldom that its uses
// should keep no value in a register.
uint32_t weight_of(const Graph& graph, const Block* block) {
  constexpr uint32_t per_loop = 8, per_run = 16, most = 1 << 28;
  constexpr float seldom = 0.01F;
  if (graph.has_frequencies)
    return block->share() < seldom
               ? 0
               : static_cast<uint32_t>(std::clamp<float>(block->frequency * per_run, 1, most));
  uint32_t weight = 1;
  for (const Loop* loop = block->loop; loop != nullptr && weight < most; loop = loop->parent)
    weight *= per_loop;
  return weight;
}

// A phi's input counts as used at the end of the predecessor that it comes from.
template <typename Visit>
void for_each_phi_input(const Block* block, Visit visit) {
  if (block->successors.size() != 1) return;
  for (const Node* phi : block->successors[0]->phis) visit(input_from(phi, block));
}

}  // namespace

Node* input_from(const Node* phi, const Block* block) {
  const Blocks& predecessors = phi->block->predecessors;
  return phi->inputs[std::ranges::find(predecessors, block) - predecessors.begin()];
}

Liveness::Liveness(const Graph& graph) {
  number_values(graph);
  find_live_sets(graph);
  find_uses(graph);
}

void Liveness::number_values(const Graph& graph) {
  values.reserve(graph.nodes.size());
  blocks.reserve(graph.blocks.size());
  uint32_t position = 0;
  const auto define = [&](Node* node, uint32_t first) {
    node->id = values.size();
    values.push_back({node, first, position, std::pmr::vector<Use>(&arena_)});
  };
  for (const Block* block : graph.blocks) {
    // A phi is written at the end of each predecessor.
    uint32_t earliest = position;
    for (const Block* predecessor : block->predecessors) {
      if (predecessor->index < block->index) earliest = std::min(earliest, blocks[predecessor->index].last);
    }
    for (Node* phi : block->phis) define(phi, earliest);
    const uint32_t first = position;
    for (Node* node : block->nodes) {
      if (is_value(node)) define(node, position);
      ++position;
    }
    blocks.push_back({first, position - 1, BitSet(), BitSet()});
  }
}

// One pass backwards, and then what is live at a loop's header is live throughout the loop.
void Liveness::find_live_sets(const Graph& graph) {
  for (const Block* block : std::views::reverse(graph.blocks)) {
    BitSet live(values.size());
    const auto use = [&](const Node* value) {
      if (is_value(value)) live.add(value->id);
    };
    for (const Block* successor : block->successors) {
      if (successor->index > block->index) live.add_all(blocks[successor->index].live_in);
    }
    for_each_phi_input(block, use);
    blocks[block->index].live_out = live;
    for (const Node* node : std::views::reverse(block->nodes)) {
      if (is_value(node)) live.remove(node->id);
      for_each_use(node, use);
    }
    for (const Node* phi : block->phis) live.remove(phi->id);
    if (block->is_loop_header()) {
      for (const Block* member : block->loop->blocks) {
        if (member != block) blocks[member->index].live_in.add_all(live);
        blocks[member->index].live_out.add_all(live);
      }
    }
    blocks[block->index].live_in = std::move(live);
  }
}

void Liveness::find_uses(const Graph& graph) {
  for (const Block* block : graph.blocks) {
    const Extent& extent = blocks[block->index];
    const uint32_t weight = weight_of(graph, block);
    uint32_t position = extent.first;
    const auto reach = [&](const Node* value) {
      if (is_value(value)) values[value->id].last = position;
    };
    const auto use = [&](const Node* value) {
      if (is_value(value) && weight != 0) values[value->id].uses.push_back({position, weight});
    };
    for (const Node* node : block->nodes) {
      for_each_use(node, reach);
      std::ranges::for_each(node->inputs, use);
      ++position;
    }
    position = extent.last;
    for_each_phi_input(block, use);
    extent.live_out.for_each([&](size_t id) { values[id].last = position; });
    // The back edge writes the loop's phis, so no other value may have taken their words by then.
    if (block->successors.size() == 1 && block->successors[0]->index <= block->index) {
      std::ranges::for_each(block->successors[0]->phis, reach);
    }
  }
}

std::array<int, 2> Liveness::pressure_in(const Loop& loop) const {
  std::array<int, 2> most{};
  for (const Block* block : loop.blocks) {
    BitSet live = blocks[block->index].live_out;
    std::array<int, 2> count{};
    const auto count_of = [&](const Node* value) -> int& { return count[is_float(value->kind) ? 1 : 0]; };
    live.for_each([&](size_t id) { ++count_of(values[id].node); });
    for (const Node* node : std::views::reverse(block->nodes)) {
      if (is_value(node) && live.contains(node->id)) {
        live.remove(node->id);
        --count_of(node);
      }
      for_each_use(node, [&](const Node* value) {
        if (!is_value(value) || live.contains(value->id)) return;
        live.add(value->id);
        ++count_of(value);
      });
      most = {std::max(most[0], count[0]), std::max(most[1], count[1])};
    }
  }
  return most;
}

uint64_t Liveness::weight_in(const Loop& loop, const Node* value) const {
  const uint32_t first = blocks[loop.header->index].first, last = blocks[loop.blocks.back()->index].last;
  uint64_t weight = 0;
  for (const Use& use : values[value->id].uses)
    weight += use.position >= first && use.position <= last ? use.weight : 0;
  return weight;
}

uint64_t Liveness::distance_to_use(const Node* value, uint32_t position, const Loop* loop) const {
  // More than any distance in positions, so that a use within the loop always counts as nearer.
  constexpr uint64_t per_loop_left = uint64_t{1} << 32;
  const std::pmr::vector<Use>& uses = values[value->id].uses;
  const auto next = std::ranges::lower_bound(uses, position, {}, &Use::position);
  uint64_t distance = 0;
  for (; loop != nullptr; loop = loop->parent, distance += per_loop_left) {
    const uint32_t first = blocks[loop->header->index].first, last = blocks[loop->blocks.back()->index].last;
    if (next != uses.end() && next->position <= last) break;
    const auto again = std::ranges::lower_bound(uses, first, {}, &Use::position);
    if (again != next && !loop->contains(value))
      return distance + (last - position) + (again->position - first);
  }
  return next != uses.end() ? distance + next->position - position : UINT64_MAX;
}

}  // namespace fermata::vm::jit
