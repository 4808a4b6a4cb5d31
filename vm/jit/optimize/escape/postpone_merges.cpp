#include "jit/optimize/escape/postpone_merges.hpp"

#include <algorithm>

namespace fermata::vm::jit {
namespace {

bool is_name(const CostlyMerge& merge, const Node* value) {
  return std::ranges::count(merge.names, value) != 0;
}

bool renames(const Node& node) { return node.op == Op::guard || node.op == Op::refine; }

bool lets_escape(const CostlyMerge& merge, const Node& node) {
  if (renames(node) || node.op == Op::test) return false;
  const bool works_on_first = node.op == Op::load || node.op == Op::store || node.op == Op::lock ||
                              node.op == Op::unlock || node.op == Op::class_of;
  return std::ranges::any_of(std::span(node.inputs).subspan(works_on_first ? 1 : 0),
                             [&](const Node* input) { return is_name(merge, input); });
}

bool outlives_block(const CostlyMerge& merge, LiveValues& live_values) {
  for (const Block* successor : merge.block->successors) {
    const auto way =
        std::ranges::find(successor->predecessors, merge.block) - successor->predecessors.begin();
    const auto takes_it = [&](const Node* phi) { return is_name(merge, phi->inputs[way]); };
    const auto is_live = [&](const Node* name) { return live_values.is_live(name, successor); };
    if (std::ranges::any_of(successor->phis, takes_it) || std::ranges::any_of(merge.names, is_live))
      return true;
  }
  return false;
}

// The number of nodes up to the objects' last use, or 0 if copying them would not pay. Adds the names that
// those nodes give to the objects.
size_t measure_head(CostlyMerge& merge, LiveValues& live_values) {
  constexpr size_t most_new_nodes = 80;
  const Nodes& nodes = merge.block->nodes;
  size_t length = 0;
  for (size_t index = 0; index < nodes.size(); ++index) {
    Node* node = nodes[index];
    if (lets_escape(merge, *node)) return 0;
    for_each_use(node, [&](const Node* value) { length = is_name(merge, value) ? index + 1 : length; });
    if (renames(*node) && is_name(merge, node->inputs[0])) merge.names.push_back(node);
  }
  // An anchor belongs to its block, and two boxes for one object would be made as two objects.
  const auto is_unique = [](const Node* node) { return node->op == Op::anchor || node->op == Op::box; };
  const bool fits = length < nodes.size() &&
                    length * (merge.block->predecessors.size() - 1) <= most_new_nodes &&
                    std::ranges::none_of(std::span(nodes).first(length), is_unique);
  return fits && !outlives_block(merge, live_values) ? length : 0;
}

// The head of a merge as it is on one way.
class Copy {
 public:
  Copy(Graph& graph, const Block* merge, size_t way, std::span<Node* const> head) : graph_(graph) {
    for (const Node* phi : merge->phis) values_[phi] = phi->inputs[way];
    for (const Node* node : head) {
      Node* copy = graph.copy_of(*node);
      for (Node*& input : copy->inputs) input = of(input);
      copy->state = of(node->state);
      values_[node] = Graph::insert_before_end(merge->predecessors[way], copy);
    }
  }

  Node* of(Node* value) const {
    const auto known = values_.find(value);
    return known != values_.end() ? known->second : value;
  }

 private:
  FrameState* of(const FrameState* state) {
    if (state == nullptr) return nullptr;
    if (const auto known = states_.find(state); known != states_.end()) return known->second;
    FrameState* copy = graph_.new_state(*state, state->values.size());
    copy->caller = of(state->caller);
    std::ranges::transform(state->values, copy->values.begin(), [&](Node* value) { return of(value); });
    return states_[state] = copy;
  }

  Graph& graph_;
  std::unordered_map<const Node*, Node*> values_;
  std::unordered_map<const FrameState*, FrameState*> states_;
};

// What later nodes use of the head becomes a phi. But a phi would hide a loop's counter or a known index, so
// arithmetic is done again instead, and a guard leaves a refinement behind.
void move_head(Graph& graph, const CostlyMerge& merge, size_t length) {
  Block* block = merge.block;
  const std::vector<Node*> nodes(block->nodes.begin(), block->nodes.end());
  const std::span head(nodes.data(), length);
  std::vector<Copy> copies;
  copies.reserve(block->predecessors.size());
  for (size_t way = 0; way < block->predecessors.size(); ++way) copies.emplace_back(graph, block, way, head);
  block->nodes.clear();
  Node* anchor = Graph::append(block, graph.new_node(Op::anchor, Kind::none));
  for (Node* node : head) {
    const bool uses_object =
        std::ranges::any_of(node->inputs, [&](const Node* input) { return is_name(merge, input); });
    if (renames(*node) && !is_name(merge, node)) {
      node->op = Op::refine;
      node->inputs = {node->inputs[0], anchor};
      node->state = nullptr;
      node->klass = nullptr;
      block->nodes.push_back(node);
    } else if (node->is(trait::pure) && !uses_object) {
      block->nodes.push_back(node);
    } else if (node->kind != Kind::none) {
      node->replacement = graph.new_phi(block, node->kind);
      node->replacement->know_as_much_as(*node);
      for (const Copy& copy : copies) node->replacement->inputs.push_back(copy.of(node));
    }
  }
  block->nodes.insert(block->nodes.end(), nodes.begin() + std::ssize(head), nodes.end());
}

}  // namespace

bool postpone_merges(Graph& graph, std::vector<CostlyMerge> merges, LiveValues& live_values) {
  std::vector<size_t> lengths;
  lengths.reserve(merges.size());
  for (CostlyMerge& merge : merges) lengths.push_back(measure_head(merge, live_values));
  bool has_changed = false;
  for (size_t index = 0; index < merges.size(); ++index) {
    if (lengths[index] != 0) move_head(graph, merges[index], lengths[index]);
    has_changed |= lengths[index] != 0;
  }
  if (has_changed) graph.apply_replacements();
  return has_changed;
}

}  // namespace fermata::vm::jit
