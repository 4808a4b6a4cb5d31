#include "jit/optimize/escape/region.hpp"

#include <unordered_map>

#include "jit/optimize/node_copier.hpp"

namespace fermata::vm::jit {
namespace {

// The region as it is on one way into it.
class Copy {
 public:
  // The copy for a back edge follows that of the first round, and is still a loop.
  Copy(Graph& graph, const Region& region, size_t way, const Copy* first_round)
      : graph_(graph), is_loop_(first_round != nullptr) {
    const Block* merge = region.blocks[0];
    Block* from = merge->predecessors[way];
    const float share = is_loop_ ? 1 : from->frequency / merge->frequency;
    for (const Block* block : region.blocks) blocks_[block] = graph.new_block(block->frequency * share);
    if (is_loop_) {
      from = first_round->of(from);
      copy_header(merge, *first_round);
    } else {
      for (const Node* phi : merge->phis) copier_.substitute(phi, phi->inputs[way]);
    }
    from->successors.clear();
    Graph::connect(from, of(merge));
    for (const Block* block : region.blocks) {
      if (block != merge) copy_entry(block);
      for (const Node* node : region.nodes_of(block)) Graph::append(blocks_[block], copier_.copy_node(*node));
      if (block != region.exit) copy_successors(block, region);
    }
  }

  Block* of(const Block* block) const { return blocks_.at(block); }
  Node* of(Node* value) const { return copier_.of(value); }

 private:
  void copy_header(const Block* header, const Copy& first_round) {
    Block* copy = of(header);
    for (const Node* phi : header->phis) {
      Node* own = copier_.substitute(phi, graph_.new_phi(copy, phi->kind));
      own->inputs = {first_round.of(phi->inputs[1])};
    }
    copy->header_state = copier_.copy_state(header->header_state);
    copy->may_speculate = header->may_speculate;
  }

  // The first round ends without a successor, for the loop to be put there.
  void copy_back_edge(const Block* latch, const Block* header) {
    if (!is_loop_) return;
    Graph::connect(of(latch), of(header));
    for (Node* phi : header->phis) of(phi)->inputs.push_back(of(phi->inputs[1]));
  }

  void copy_entry(const Block* block) {
    Block* copy = of(block);
    for (const Block* predecessor : block->predecessors) copy->predecessors.push_back(of(predecessor));
    for (const Node* phi : block->phis) copy->phis.emplace_back(copier_.copy_node(*phi))->block = copy;
  }

  void copy_successors(const Block* block, const Region& region) {
    Block* copy = of(block);
    copy->cases = block->cases;
    for (Block* next : block->successors) {
      if (next == region.blocks[0]) return copy_back_edge(block, next);
      if (next != region.exit || region.head_of_exit) {
        copy->successors.push_back(of(next));
        continue;
      }
      const auto way = std::ranges::find(next->predecessors, block) - next->predecessors.begin();
      for (Node* phi : next->phis) phi->inputs.push_back(of(phi->inputs[way]));
      Graph::connect(copy, next);
    }
  }

  Graph& graph_;
  bool is_loop_;
  std::unordered_map<const Block*, Block*> blocks_;
  NodeCopier copier_{graph_};
};

// What later code uses of the region becomes a phi. But a phi would hide a loop's counter or a known index,
// so arithmetic is done again instead, and a guard leaves a refinement behind.
void hand_on(Graph& graph, const Region& region, std::span<const Copy> copies, Node* node, Node* anchor) {
  Block* exit = region.exit;
  if (node->op == Op::anchor) {
    node->replacement = anchor;
  } else if (renames(*node) && !region.names.contains(node)) {
    node->op = Op::refine;
    node->inputs = {node->inputs[0], anchor};
    node->state = nullptr;
    node->klass = nullptr;
    Graph::append(exit, node);
  } else if (node->is(trait::pure) && node->op != Op::box && !region.has_name_among(node->inputs)) {
    Graph::append(exit, node);
  } else if (node->kind != Kind::none) {
    node->replacement = graph.new_phi(exit, node->kind);
    node->replacement->know_as_much_as(*node);
    for (const Copy& copy : copies) node->replacement->inputs.push_back(copy.of(node));
  }
}

// Makes the rest of the exit the place where the copies meet.
void merge_at_exit(Graph& graph, const Region& region, std::span<const Copy> copies) {
  Block* exit = region.exit;
  std::vector<Node*> available;
  for (const Block* block : region.blocks) {
    if (!block->dominates(exit)) continue;
    std::ranges::copy(block->phis, std::back_inserter(available));
    std::ranges::copy(region.nodes_of(block), std::back_inserter(available));
  }
  const std::vector<Node*> rest(exit->nodes.begin() + std::ssize(region.nodes_of(exit)), exit->nodes.end());
  for (Block* predecessor : exit->predecessors) std::erase(predecessor->successors, exit);
  exit->predecessors.clear();
  exit->phis.clear();
  exit->nodes.clear();
  for (const Copy& copy : copies) graph.end_with_jump(copy.of(exit), exit);
  Node* anchor = Graph::append(exit, graph.new_node(Op::anchor, Kind::none));
  for (Node* node : available) hand_on(graph, region, copies, node, anchor);
  exit->nodes.insert(exit->nodes.end(), rest.begin(), rest.end());
}

}  // namespace

void copy_for_each_way(Graph& graph, const Region& region) {
  Block* merge = region.blocks[0];
  std::vector<Copy> copies;
  copies.reserve(merge->predecessors.size());
  for (size_t way = 0; way < merge->predecessors.size(); ++way) {
    const bool is_back_edge = merge->is_loop_header() && way == 1;
    copies.emplace_back(graph, region, way, is_back_edge ? copies.data() : nullptr);
  }
  // The back edge goes with the unreachable blocks.
  merge->predecessors.erase(merge->predecessors.begin(),
                            merge->predecessors.end() - (merge->is_loop_header() ? 1 : 0));
  if (region.head_of_exit) merge_at_exit(graph, region, copies);
}

}  // namespace fermata::vm::jit
