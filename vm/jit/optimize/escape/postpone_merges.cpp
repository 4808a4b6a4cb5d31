#include "jit/optimize/escape/postpone_merges.hpp"

#include <algorithm>
#include <optional>
#include <set>
#include <unordered_set>

#include "jit/optimize/passes.hpp"

namespace fermata::vm::jit {
namespace {

// The code from a merge to where its objects have ended. It is entered only at the merge, and has no loop.
struct Region {
  std::vector<Block*> blocks{};  // The merge first, and each after its predecessors.
  Block* exit = nullptr;         // Where all ways meet again that do not leave the method.
  // If only the region leads to the exit, that is also its last block, but with only this many of its nodes.
  std::optional<size_t> head_of_exit{};
  std::unordered_set<const Node*> names{};

  std::span<Node* const> nodes_of(const Block* block) const {
    return std::span(block->nodes).first(block == exit ? head_of_exit.value_or(0) : block->nodes.size());
  }
  bool has_name_among(std::span<Node* const> values) const {
    return std::ranges::any_of(values, [&](const Node* value) { return names.contains(value); });
  }
};

bool renames(const Node& node) { return node.op == Op::guard || node.op == Op::refine; }

class RegionFinder {
 public:
  RegionFinder(const CostlyMerge& merge, LiveValues& live_values)
      : merge_(merge.block), live_values_(live_values) {
    region_.names.insert(merge.names.begin(), merge.names.end());
  }

  // Empty if copying would not spare the objects, or would take too much code.
  std::optional<Region> find() {
    for (pending_.insert(merge_); !pending_.empty();) {
      Block* block = pending_.extract(pending_.begin()).value();
      const bool is_inside = merge_->dominates(block);
      if (block->is_loop_header()) return {};
      if (!is_inside) {
        region_.exit = block;
        return pending_.empty() && !is_needed_by(block) ? std::optional(region_) : std::nullopt;
      }
      if (!include(block)) return {};
      if (pending_.empty() && ends_objects(block)) {
        region_.exit = block;
        region_.head_of_exit = last_use_;
        return fits(last_use_) ? std::optional(region_) : std::nullopt;
      }
      if (!fits(block->nodes.size()) || !follow_successors(block)) return {};
    }
    return region_;
  }

 private:
  struct ByIndex {
    bool operator()(const Block* one, const Block* other) const { return one->index < other->index; }
  };

  // Counts the nodes in.
  bool fits(size_t nodes) {
    constexpr size_t most_new_nodes = 120;
    size_ += nodes;
    return size_ * (merge_->predecessors.size() - 1) <= most_new_nodes;
  }

  // A block that leaves the method is taken at once, since the other ways need not wait for it.
  bool follow_successors(const Block* block) {
    return std::ranges::all_of(block->successors, [&](Block* next) {
      if (next->successors.empty() && next->predecessors.size() == 1)
        return include(next) && fits(next->nodes.size());
      pending_.insert(next);
      return true;
    });
  }

  // Finds the block's new names for the objects, and their last use. False if they escape there.
  bool include(Block* block) {
    region_.blocks.push_back(block);
    for (const Node* phi : block->phis) {
      if (block != merge_ && region_.has_name_among(phi->inputs)) region_.names.insert(phi);
    }
    last_use_ = 0;
    for (size_t count = 0; const Node* node : block->nodes) {
      ++count;
      if (lets_escape(*node)) return false;
      for_each_use(node,
                   [&](const Node* value) { last_use_ = region_.names.contains(value) ? count : last_use_; });
      if (renames(*node) && region_.names.contains(node->inputs[0])) region_.names.insert(node);
    }
    return true;
  }

  bool lets_escape(const Node& node) const {
    if (renames(node) || node.op == Op::test || node.op == Op::branch) return false;
    const bool works_on_first = node.op == Op::load || node.op == Op::store || node.op == Op::lock ||
                                node.op == Op::unlock || node.op == Op::class_of;
    return region_.has_name_among(std::span(node.inputs).subspan(works_on_first ? 1 : 0));
  }

  bool is_needed_by(const Block* block) {
    const auto takes_one = [&](const Node* phi) { return region_.has_name_among(phi->inputs); };
    const auto is_live = [&](const Node* name) { return live_values_.is_live(name, block); };
    return std::ranges::any_of(block->phis, takes_one) || std::ranges::any_of(region_.names, is_live);
  }

  // Of the block that was included last.
  bool ends_objects(const Block* block) {
    return last_use_ < block->nodes.size() &&
           std::ranges::none_of(block->successors, [&](const Block* next) { return is_needed_by(next); });
  }

  Block* const merge_;
  LiveValues& live_values_;
  Region region_;
  std::set<Block*, ByIndex> pending_;
  size_t size_ = 0, last_use_ = 0;
};

// The region as it is on one way into it.
class Copy {
 public:
  Copy(Graph& graph, const Region& region, size_t way) : graph_(graph) {
    const Block* merge = region.blocks[0];
    Block* from = merge->predecessors[way];
    for (const Block* block : region.blocks)
      blocks_[block] = graph.new_block(block->frequency * from->frequency / merge->frequency);
    from->successors.clear();
    Graph::connect(from, blocks_[merge]);
    for (const Node* phi : merge->phis) values_[phi] = phi->inputs[way];
    for (const Block* block : region.blocks) {
      if (block != merge) copy_entry(block);
      for (const Node* node : region.nodes_of(block)) Graph::append(blocks_[block], copy_node(*node));
      if (block != region.exit) copy_successors(block, region);
    }
  }

  Block* of(const Block* block) const { return blocks_.at(block); }
  Node* of(Node* value) const {
    const auto known = values_.find(value);
    return known != values_.end() ? known->second : value;
  }

 private:
  void copy_entry(const Block* block) {
    Block* copy = of(block);
    for (const Block* predecessor : block->predecessors) copy->predecessors.push_back(of(predecessor));
    for (const Node* phi : block->phis) copy->phis.emplace_back(copy_node(*phi))->block = copy;
  }

  void copy_successors(const Block* block, const Region& region) {
    Block* copy = of(block);
    copy->cases = block->cases;
    for (Block* next : block->successors) {
      if (next != region.exit || region.head_of_exit) {
        copy->successors.push_back(of(next));
        continue;
      }
      const auto way = std::ranges::find(next->predecessors, block) - next->predecessors.begin();
      for (Node* phi : next->phis) phi->inputs.push_back(of(phi->inputs[way]));
      Graph::connect(copy, next);
    }
  }

  Node* copy_node(const Node& node) {
    Node* copy = graph_.copy_of(node);
    for (Node*& input : copy->inputs) input = of(input);
    copy->state = copy_state(node.state);
    return values_[&node] = copy;
  }

  FrameState* copy_state(const FrameState* state) {
    if (state == nullptr) return nullptr;
    if (const auto known = states_.find(state); known != states_.end()) return known->second;
    FrameState* copy = graph_.new_state(*state, state->values.size());
    copy->caller = copy_state(state->caller);
    std::ranges::transform(state->values, copy->values.begin(), [&](Node* value) { return of(value); });
    return states_[state] = copy;
  }

  Graph& graph_;
  std::unordered_map<const Block*, Block*> blocks_;
  std::unordered_map<const Node*, Node*> values_;
  std::unordered_map<const FrameState*, FrameState*> states_;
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

// The original blocks are left unreachable.
void copy_for_each_way(Graph& graph, const Region& region) {
  Block* merge = region.blocks[0];
  std::vector<Copy> copies;
  copies.reserve(merge->predecessors.size());
  for (size_t way = 0; way < merge->predecessors.size(); ++way) copies.emplace_back(graph, region, way);
  merge->predecessors.clear();
  if (region.head_of_exit) merge_at_exit(graph, region, copies);
}

}  // namespace

// All regions are found before the first is copied, so they must not touch.
bool postpone_merges(Graph& graph, std::span<const CostlyMerge> merges, LiveValues& live_values) {
  std::vector<Region> regions;
  std::unordered_set<const Block*> taken;
  const auto is_taken = [&](const Block* block) { return taken.contains(block); };
  for (const CostlyMerge& merge : merges) {
    std::optional<Region> region = RegionFinder(merge, live_values).find();
    if (!region || std::ranges::any_of(region->blocks, is_taken) || is_taken(region->exit)) continue;
    taken.insert(region->blocks.begin(), region->blocks.end());
    if (region->exit != nullptr) taken.insert(region->exit);
    regions.push_back(std::move(*region));
  }
  if (regions.empty()) return false;
  for (const Region& region : regions) copy_for_each_way(graph, region);
  analyze_control_flow(graph);
  simplify_phis(graph);
  return true;
}

}  // namespace fermata::vm::jit
