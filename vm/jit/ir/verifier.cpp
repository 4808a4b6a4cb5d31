// Checks the rules of the intermediate form.
#include <fmt/core.h>

#include <algorithm>

#include "jit/ir/bits.hpp"
#include "jit/ir/graph.hpp"

namespace fermata::vm::jit {
namespace {

class Verifier {
 public:
  Verifier(const Graph& graph, std::string_view after)
      : graph_(graph), after_(after), defined_(graph.nodes.size()) {}

  void run() {
    for (const Block* block : graph_.blocks) {
      check_edges(block);
      for (const Node* phi : block->phis) defined_.add(phi->id);
      for (const Node* node : block->nodes) check_node(block, node);
    }
    for (const Block* block : graph_.blocks) {
      for (const Node* phi : block->phis) check_phi(block, phi);
    }
  }

 private:
  void require(bool condition, const Node* node, std::string_view rule) const {
    if (!condition) fatal(fmt::format("after {}, at v{}: {}\n{}", after_, node->id, rule, to_text(graph_)));
  }

  void check_available(const Node* user, const Node* value, const Block* block) const {
    require(value->kind != Kind::none || value->op == Op::anchor || value->is_constant(), user,
            "an input has no value");
    require(value->is_constant() || (defined_.contains(value->id) && value->block->dominates(block)), user,
            "an input does not dominate its use");
  }

  void check_edges(const Block* block) const {
    const Node* end = block->end();
    const size_t expected = end->op == Op::jump ? 1 : end->op == Op::branch ? 2 : 0;
    require(end->op == Op::table_switch || block->successors.size() == expected, end,
            "wrong number of successors");
    for (const Block* successor : block->successors) {
      require(std::ranges::count(successor->predecessors, block) == 1, end,
              "an edge is known at one end only");
      require(end->op == Op::jump || successor->predecessors.size() == 1, end, "an edge is critical");
    }
  }

  void check_node(const Block* block, const Node* node) {
    require(node->block == block && node->replacement == nullptr, node, "the node is in the wrong block");
    require(node->is(trait::ends_block) == (node == block->end()), node, "the block ends in the wrong place");
    const bool leaves = node->op == Op::guard || node->op == Op::trap || node->op == Op::raise;
    require(node->state != nullptr || !(leaves || node->is(trait::safepoint)), node, "the state is missing");
    if (node->is(trait::commutative) || node->op == Op::subtract) {
      require(node->inputs[0]->kind == node->kind && node->inputs[1]->kind == node->kind, node,
              "kinds differ");
    }
    for_each_use(node, [&](const Node* value) { check_available(node, value, block); });
    defined_.add(node->id);
  }

  void check_phi(const Block* block, const Node* phi) const {
    require(phi->inputs.size() == block->predecessors.size(), phi,
            "inputs and predecessors differ in number");
    for (size_t index = 0; index < phi->inputs.size(); ++index) {
      require(phi->inputs[index]->kind == phi->kind, phi, "kinds differ");
      check_available(phi, phi->inputs[index], block->predecessors[index]);
    }
  }

  const Graph& graph_;
  std::string_view after_;
  Bits defined_;
};

}  // namespace

void verify_graph(const Graph& graph, std::string_view after) { Verifier(graph, after).run(); }

}  // namespace fermata::vm::jit
