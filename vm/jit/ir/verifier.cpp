// Checks the rules of the intermediate form.
#include <fmt/core.h>

#include <algorithm>

#include "jit/ir/bit_set.hpp"
#include "jit/ir/graph.hpp"

namespace fermata::vm::jit {
namespace {

class Verifier {
 public:
  Verifier(const Graph& graph, std::string_view after)
      : graph_(graph), after_(after), defined_(graph.nodes.size()), facts_(graph.nodes.size()) {}

  void run() {
    for (const Block* block : graph_.blocks) {
      require(!block->nodes.empty(), nullptr, "a block is empty");
      check_edges(block);
      for (const Node* phi : block->phis) defined_.add(phi->id);
      for (const Node* node : block->nodes) check_node(block, node);
    }
    for (const Block* block : graph_.blocks) {
      for (const Node* phi : block->phis) check_phi(block, phi);
    }
  }

 private:
  enum class Path : uint8_t { both, fast, slow };
  struct Facts {
    Path path = Path::both;  // On which the node runs.
    uint32_t safepoints_before = 0;
    const Block* available_in = nullptr;  // The last block that has used it.
  };

  void require(bool condition, const Node* node, std::string_view rule) const {
    if (condition) return;
    const std::string place = node != nullptr ? fmt::format(", at v{}", node->id) : "";
    fatal(fmt::format("after {}{}: {}\n{}", after_, place, rule, to_text(graph_)));
  }

  void check_available(const Node* user, const Node* value, const Block* block) const {
    require(value->kind != Kind::none || value->op == Op::anchor || value->is_constant(), user,
            "an input has no value");
    require(value->is(trait::floating) || (defined_.contains(value->id) && value->block->dominates(block)),
            user, "an input does not dominate its use");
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
    const bool leaves = node->op == Op::guard || node->op == Op::trap || node->op == Op::throw_;
    require(node->state != nullptr || !(leaves || node->is(trait::safepoint)), node, "the state is missing");
    if (node->is(trait::commutative) || node->op == Op::subtract) {
      // A barrier may take a reference for its address, if the result is soon gone.
      const bool takes_address = node->is_temporary() && node->inputs[1]->kind == Kind::reference;
      require(node->inputs[0]->kind == node->kind && (node->inputs[1]->kind == node->kind || takes_address),
              node, "kinds differ");
    }
    for_each_use(node, [&](const Node* value) {
      // Most states name the same values as the one before.
      if (std::exchange(facts_[value->id].available_in, block) != block) check_available(node, value, block);
    });
    check_order(node);
    check_slow_path(node);
    check_lifetimes(node);
    defined_.add(node->id);
  }

  void check_order(const Node* node) const {
    using enum MemoryOrder;
    const MemoryOrder order = node->order;
    const bool fits = node->op == Op::fence   ? order != plain && order != opaque
                      : node->op == Op::load  ? order != release && order != publication
                      : node->op == Op::store ? order != acquire && order != publication
                      : is_access(node->op)   ? order != plain && order != publication
                      : node->op == Op::lock || node->op == Op::unlock ? order == plain || order == sequential
                                                                       : order == plain;
    require(fits, node, "the memory order does not suit the operation");
  }

  // The shape is: slow_path_if, then fast nodes and more of slow_path_if, then slow nodes, then rejoin.
  void check_slow_path(const Node* node) {
    if (node->op == Op::rejoin) {
      require(path_ == Path::slow, node, "there is no slow path to rejoin");
      require(node->inputs.empty() || (is_computed_on(Path::fast, node->inputs[0]) &&
                                       is_computed_on(Path::slow, node->inputs[1])),
              node, "an input is not computed on this path");
      path_ = Path::both;

      return;
    }
    if (node->is_slow) {
      require(path_ != Path::both, node, "nothing leads to the slow path");
      path_ = Path::slow;
    }
    require(node->is_slow == (path_ == Path::slow), node, "the slow path does not rejoin");
    for_each_use(node, [&](const Node* value) {
      require(is_computed_on(path_, value), node, "an input is not computed on this path");
    });
    // The slow path skips these nodes, so its reference map would list a register that was never written.
    require(path_ != Path::fast ||
                (node->kind != Kind::reference && node->state == nullptr && !node->is(trait::ends_block)),
            node, "the node must not be skipped");
    require(node->op != Op::skip_call_if || node->is_slow, node, "only a slow path may skip a call");
    facts_[node->id].path = path_;
    if (node->op == Op::slow_path_if) path_ = Path::fast;
  }

  bool is_computed_on(Path path, const Node* value) const {
    return facts_[value->id].path == Path::both || facts_[value->id].path == path;
  }

  void check_lifetimes(const Node* node) {
    for (const Node* input : node->inputs) {
      if (input->lifetime == Lifetime::any) continue;
      // The fast value of a rejoin has not been through the safepoint of the slow path.
      const bool is_fast_value = node->op == Op::rejoin && input == node->inputs[0];
      const uint32_t safepoints = is_fast_value ? safepoints_on_fast_path_ : safepoints_;
      require(input->block == node->block && facts_[input->id].safepoints_before == safepoints, node,
              "an untraced value may cross a safepoint");
      require(!input->is_temporary() || input == temporary_, node, "a temporary has been overwritten");
    }
    for_each_value(node->state, [&](const Node* value) {
      require(value->lifetime == Lifetime::any, node, "an untraced value is in a state");
    });
    if (node->is(trait::safepoint)) ++safepoints_;
    if (!node->is_slow) safepoints_on_fast_path_ = safepoints_;
    facts_[node->id].safepoints_before = safepoints_;
    // Only these operations are certain to leave the scratch register alone.
    const bool keeps_temporary =
        node->op == Op::load || node->op == Op::store || node->op == Op::slow_path_if;
    temporary_ = node->is_temporary() ? node : keeps_temporary ? temporary_ : nullptr;
  }

  void check_phi(const Block* block, const Node* phi) const {
    require(phi->inputs.size() == block->predecessors.size(), phi,
            "inputs and predecessors differ in number");
    for (size_t index = 0; index < phi->inputs.size(); ++index) {
      require(phi->inputs[index]->kind == phi->kind, phi, "kinds differ");
      check_available(phi, phi->inputs[index], block->predecessors[index]);
      require(phi->inputs[index]->lifetime == Lifetime::any, phi, "an untraced value may cross a safepoint");
    }
  }

  const Graph& graph_;
  std::string_view after_;
  BitSet defined_;
  std::vector<Facts> facts_;  // By id.
  // At the node that is being checked.
  Path path_ = Path::both;
  const Node* temporary_ = nullptr;
  uint32_t safepoints_ = 0, safepoints_on_fast_path_ = 0;
};

}  // namespace

void verify_graph(const Graph& graph, std::string_view after) { Verifier(graph, after).run(); }

}  // namespace fermata::vm::jit
