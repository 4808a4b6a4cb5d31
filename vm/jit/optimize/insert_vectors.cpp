// The nodes and blocks around a vector_loop.
#include "jit/ir/simplify.hpp"
#include "jit/optimize/vectorize.hpp"

namespace fermata::vm::jit {
namespace {

// Adds arithmetic before the end of a block.
struct Arithmetic {
  Graph& graph;
  Block* block;

  Node* operator()(Op op, Node* left, Node* right) const {
    return add(graph.new_node(op, left->kind, {left, right}));
  }
  Node* operator()(Op op, Node* left, int64_t right) const {
    return (*this)(op, left, graph.constant(left->kind, right));
  }
  Node* convert(Kind kind, Node* value) const { return add(graph.new_node(Op::convert, kind, {value})); }
  Node* test(Condition condition, Node* left, Node* right) const {
    Node* node = graph.new_node(Op::test, Kind::i32, {left, right});
    node->condition = condition;
    return add(node);
  }
  Node* add(Node* node) const { return insert_simplified(graph, block, node); }
};

// Gives the block that runs if `rounds` is not 0. Both ways meet in the header's new predecessor.
Block* branch_before(Graph& graph, Block* header, Node* rounds) {
  Block* fork = header->predecessors[0];
  Block *taken = graph.new_block(fork->frequency), *skipped = graph.new_block(fork->frequency / 2),
        *merge = graph.new_block(fork->frequency);
  fork->nodes.pop_back();
  fork->successors.clear();
  Graph::append(fork, graph.new_node(Op::branch, Kind::none, {rounds, graph.int_constant(0)}))->condition =
      Condition::not_equal;
  for (Block* way : {taken, skipped}) {
    Graph::connect(fork, way);
    graph.end_with_jump(way, merge);
  }
  Graph::append(merge, graph.new_node(Op::jump, Kind::none));
  merge->successors.push_back(header);
  header->predecessors[0] = merge;
  return taken;
}

}  // namespace

// Vectors do all lanes of one access before any of the next. That is wrong if the next is in the same array,
// and ahead by less than a vector.
Node* test_independence(Graph& graph, const VectorPlan& plan, Block* block) {
  const Arithmetic compute{graph, block};
  Node* all = graph.int_constant(1);
  for (const auto& [earlier, later] : plan.dependences) {
    const Stream &first = plan.streams[earlier], &second = plan.streams[later];
    if (first.addend == second.addend) continue;
    Node* lead = compute(Op::subtract, second.addend, first.addend);
    Node* is_apart =
        compute.test(Condition::not_below, compute(Op::add, lead, -1),
                     graph.int_constant(static_cast<int32_t>(plan.program.most_lanes_at_once() - 1)));
    Node* differ = compute.test(Condition::not_equal, first.array, second.array);
    all = compute(Op::bit_and, all, compute(Op::bit_or, is_apart, differ));
  }
  return compute(Op::subtract, graph.int_constant(0), all);
}

void insert_vector_loop(Graph& graph, const VectorPlan& plan, Node* counter, Node* end, Node* independence) {
  Block* const header = counter->block;
  Node* const first = counter->inputs[0];
  const Arithmetic before{graph, header->predecessors[0]};
  Node* distance = before(Op::subtract, before.convert(Kind::i64, end), before.convert(Kind::i64, first));
  Node* left = before.convert(Kind::i32, before(Op::maximum, distance, graph.long_constant(0)));
  Node* rounds = before(Op::bit_and, left,
                        before(Op::bit_and, independence, -static_cast<int64_t>(plan.program.lanes())));

  const Arithmetic within{graph, branch_before(graph, header, rounds)};
  Node* node = graph.new_node(Op::vector_loop,
                              plan.reduced_phi != nullptr ? plan.reduced_phi->kind : Kind::none, {rounds});
  for (const Stream& stream : plan.streams)
    node->inputs.insert(node->inputs.end(), {stream.array, within(Op::add, first, stream.addend)});
  node->inputs.insert(node->inputs.end(), plan.invariants.begin(), plan.invariants.end());
  node->vector = &graph.vector_programs.emplace_back(plan.program);
  Graph::insert_before_end(within.block, node);
  const auto advance = [&](Node* phi, Op op, Node* amount) {
    Node* merged = graph.new_phi(header->predecessors[0], phi->kind);
    merged->inputs = {within(op, phi->inputs[0], amount), phi->inputs[0]};
    phi->inputs[0] = merged;
  };
  advance(counter, Op::add, rounds);
  if (plan.program.reduction) advance(plan.reduced_phi, plan.program.reduction->op, node);
}

}  // namespace fermata::vm::jit
