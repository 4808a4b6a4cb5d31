// The compiler's intermediate form: blocks of nodes in static single assignment.
//
// A node that is safe only after a check takes the check's result as its input, so no pass can move it above
// the check. An exception reaches a compiled handler by ordinary branches. No
// edge leads from a block with several successors to one with several predecessors, and a loop header has
// exactly two predecessors: the entry, and then the back edge.
#pragma once

#include <deque>
#include <map>
#include <memory_resource>
#include <span>
#include <string>

#include "frames/compiled_code.hpp"
#include "jit/ir/operations.hpp"
#include "jit/ir/vector_program.hpp"

namespace fermata::vm::jit {

struct Block;
struct Node;
using Nodes = std::pmr::vector<Node*>;
using Blocks = std::pmr::vector<Block*>;

// Thrown by any stage that gives up. The method is then left to the interpreter.
struct Bailout {
  const char* reason;
};

// What the interpreter needs to take over at one bytecode. It becomes a Scope of the compiled method.
//
// A chain of states may begin with some that have no method. Each holds the parts of a removed object that
// the rest of the chain refers to.
struct FrameState {
  FrameState* caller;  // Of the method that this one is inlined into, or null.
  Method* method;
  uint16_t bci, operand_count, lock_count;
  // The locals, then the operands, then the locked objects. Null if dead, or the second half of a long.
  std::span<Node*> values;
  const Node* removed = nullptr;
};

// Memory that one store may change. Places with different numbers never overlap.
namespace alias {
constexpr uint8_t field_count = 52;             // Fields are hashed into these.
constexpr uint8_t first_element = field_count;  // One for each element type.
constexpr uint8_t outside_heap = 63;
constexpr uint8_t count = 64;      // So that a set of them is one word.
constexpr uint8_t immutable = 64;  // No store changes it.
constexpr uint8_t unknown = 65;    // Such a load stays where it is, and such a store may change anything.
}  // namespace alias

// How long a value may be kept. Only lowering makes values of the last two sorts, which stay in their block.
enum class Lifetime : uint8_t {
  any,
  // A raw address or an encoded reference. No collection would update it, so it must not cross a safepoint.
  untraced,
  // The same, and it is dead once the next temporary is defined. So one scratch register serves them all, and
  // none ever makes another value spill.
  temporary,
};

// An operation and its result. operations.hpp says which members each operation reads.
struct Node {
  Op op;
  Kind kind;
  Condition condition = Condition::equal;
  Type type = Type::nothing;
  uint8_t scale = 0, alias = alias::unknown;
  MemoryOrder order = MemoryOrder::plain;
  SlotKind slot = SlotKind::none;
  SiteKind site_kind = SiteKind::slow_path;  // Why `state` would be needed.
  Lifetime lifetime = Lifetime::any;
  bool is_slow = false;          // Whether it runs only on the slow path that the next rejoin ends.
  bool is_array_length = false;  // Of a load.
  // Whether the frequencies of a branch's successors come from counts, or a guard stands for such a branch.
  bool is_measured = false;
  bool needs_null_test = true;  // Of a type test or leaf call: whether its first input may be null.
  uint32_t id = 0;
  BytecodePosition position;  // Only for profilers. Most nodes that a pass makes have none.
  int64_t value = 0;
  Class* klass = nullptr;
  Method* method = nullptr;
  const VectorProgram* vector = nullptr;
  Nodes inputs;
  FrameState* state = nullptr;
  Block* block = nullptr;
  Node* replacement = nullptr;  // There are no use lists, so uses change in Graph::apply_replacements.

  // What is known of a reference. The class is never an interface.
  Class* known_class = nullptr;
  bool is_exact = false, is_non_null = false;
  uint8_t stable_dimensions = 0;  // Of a constant array whose elements change at most once.

  bool is(uint8_t trait) const { return has_trait(op, trait); }
  bool is_temporary() const { return lifetime == Lifetime::temporary; }
  // Whether it is a means for threads to communicate. A publication fence only guards against data races.
  bool synchronizes() const { return order != MemoryOrder::plain && order != MemoryOrder::publication; }
  bool is_constant() const { return op == Op::constant; }
  bool is_constant(int64_t bits) const { return op == Op::constant && value == bits; }
  // Whether it is a constant reference other than null.
  bool is_object() const { return op == Op::constant && kind == Kind::reference && value != 0; }

  void know_as_much_as(const Node& other) {
    known_class = other.known_class;
    is_exact = other.is_exact;
    is_non_null = other.is_non_null;
  }
};

// The value behind any guards and refinements.
inline Node* origin_of(Node* node) {
  while (node->op == Op::guard || node->op == Op::refine) node = node->inputs[0];
  return node;
}

// The node itself, or what a pass has replaced it with.
inline Node* current(Node* node) {
  while (node != nullptr && node->replacement != nullptr) node = node->replacement;
  return node;
}

struct Loop {
  Block* header;
  Loop* parent;
  Blocks blocks;  // In order, with those of inner loops.

  bool contains(const Block* block) const;
  bool contains(const Node* node) const { return node->block != nullptr && contains(node->block); }
  Block* preheader() const;  // The only way in.
  Block* latch() const;      // Where the back edge starts.
};

struct Block {
  explicit Block(std::pmr::memory_resource* arena)
      : phis(arena), nodes(arena), predecessors(arena), successors(arena), cases(arena) {}

  Nodes phis, nodes;  // The last node ends the block.
  Blocks predecessors, successors;
  std::pmr::vector<uint32_t> cases;    // Of a table_switch: for each index, the position of a successor.
  FrameState* header_state = nullptr;  // At the top of a loop.
  bool may_speculate = true;           // Whether checks may be moved out of that loop.
  bool has_thinned_polls = false;      // Whether it is counted, and has lost the poll of each round.

  float frequency = 1;  // How often it runs for each call of the method, if Graph::has_frequencies.

  // From analyze_control_flow.
  uint32_t index = 0;
  Block* dominator = nullptr;  // The immediate one.
  Loop* loop = nullptr;        // The innermost one.

  Node* end() const { return nodes.back(); }
  bool is_loop_header() const { return loop != nullptr && loop->header == this; }
  // How often it runs for each round of the loop around it, or else for each call.
  float share() const {
    const Loop* around = is_loop_header() ? loop->parent : loop;
    return around != nullptr ? frequency / around->header->frequency : frequency;
  }
  bool dominates(const Block* other) const {
    while (other->index > index) other = other->dominator;
    return other == this;
  }
};

// A loop's blocks have consecutive indices. For a block before the header, the difference wraps around.
inline bool Loop::contains(const Block* block) const { return block->index - header->index < blocks.size(); }
inline Block* Loop::preheader() const { return header->predecessors[0]; }
inline Block* Loop::latch() const { return header->predecessors[1]; }

// Owns all its parts, which are freed together and never destroyed one by one.
class Graph {
  std::pmr::monotonic_buffer_resource arena_{64 * kib};

 public:
  Graph() { new_block(); }

  Blocks blocks{&arena_};  // The entry first. After analyze_control_flow, each loop is one run.
  std::pmr::vector<Loop*> loops{&arena_};  // Inner loops before outer ones.
  Nodes nodes{&arena_};                    // By id, whether still in use or not.

  std::vector<RemovedObject> removed_objects;
  std::deque<VectorProgram> vector_programs;
  std::vector<Inlining> inlinings;
  BytecodePosition position;     // For the nodes that are made from now on.
  bool has_frequencies = false;  // Whether they come from a profile.

  Block* new_block(float frequency = 1);
  Loop* new_loop(Block* header);
  Node* new_node(Op op, Kind kind, std::initializer_list<Node*> inputs = {});
  Node* copy_of(const Node& original);
  Node* new_phi(Block* block, Kind kind);
  // The values are left for the caller to fill.
  FrameState* new_state(const FrameState& shape, size_t value_count);
  // The state with each phi of the loop's header replaced by its value on entry.
  FrameState* state_on_entry(const Loop& loop) { return state_on_entry(loop, *loop.header->header_state); }

  // An int is sign-extended in `value`.
  Node* constant(Kind kind, int64_t value);
  Node* int_constant(int32_t value) { return constant(Kind::i32, value); }
  Node* long_constant(int64_t value) { return constant(Kind::i64, value); }
  Node* null() { return constant(Kind::reference, 0); }
  Node* thread();

  static Node* append(Block* block, Node* node);
  static Node* insert_before_end(Block* block, Node* node);
  static void connect(Block* from, Block* to);
  void end_with_jump(Block* from, Block* to);
  // Also takes the edge's inputs out of the phis of `to`.
  static void disconnect(Block* from, Block* to);

  // A copy that lives as long as the graph.
  template <typename T>
  std::span<const T> keep(const std::vector<T>& items) {
    if (items.empty()) return {};
    T* copy = std::pmr::polymorphic_allocator<T>(&arena_).allocate(items.size());
    return {copy, std::uninitialized_copy(items.begin(), items.end(), copy)};
  }

  // Makes every use of a replaced node a use of its replacement, and drops the replaced nodes.
  void apply_replacements();

 private:
  FrameState* state_on_entry(const Loop& loop, const FrameState& at_top);

  template <typename T, typename... Arguments>
  T* make(Arguments&&... arguments) {
    return new (arena_.allocate(sizeof(T), alignof(T))) T{std::forward<Arguments>(arguments)...};
  }

  std::pmr::vector<FrameState*> states_{&arena_};
  std::pmr::map<std::pair<Kind, int64_t>, Node*> constants_{&arena_};
  Node* thread_ = nullptr;
};

template <typename Visit>
void for_each_value(FrameState* state, Visit visit) {
  for (; state != nullptr; state = state->caller) {
    for (Node* value : state->values) {
      if (value != nullptr) visit(value);
    }
  }
}

// Inputs, and the values of the state.
template <typename Visit>
void for_each_use(const Node* node, Visit visit) {
  for (Node* input : node->inputs) visit(input);
  for_each_value(node->state, visit);
}

// Drops unreachable blocks, orders the rest, and finds dominators and loops. Throws Bailout for a loop with
// two entries.
void analyze_control_flow(Graph& graph);

// One node to a line, as -XX:+PrintIR shows it.
std::string to_text(const Graph& graph);

// Ends the process if the graph breaks a rule of README.md. `after` names the pass to blame.
void verify_graph(const Graph& graph, std::string_view after);

}  // namespace fermata::vm::jit
