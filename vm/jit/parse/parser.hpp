// The parser of one method or inlined call. Each .cpp file beside this one handles one group of bytecodes.
//
// The interpreter's translation is the profile. An instruction that it has not resolved has never run, and
// becomes a trap.
#pragma once

#include <optional>
#include <unordered_map>
#include <unordered_set>

#include "classfile/bytecode.hpp"
#include "interpreter/operations.hpp"
#include "jit/callbacks/slow_paths.hpp"
#include "jit/parse/outline.hpp"
#include "jit/parse/parse.hpp"
#include "jit/routines/routine.hpp"

namespace fermata::vm::jit {

// What the parsers of one compilation share.
struct Parsing {
  Graph& graph;
  HeapView& heap;
  const Task& task;
  Block* block;  // Where nodes go; null after a path has ended.
  std::unordered_map<const Method*, Outline> outlines{};
  std::unordered_map<const Class*, std::unordered_set<const Field*>> reassigned_finals{};
  size_t inlined_bytes = 0;  // Of bytecode, so far.
  size_t frame_slots = 0;    // Of the methods that are being parsed.
};

// One for each slot, with null after a long or double.
using Arguments = std::vector<Node*>;

class Parser {
 public:
  Parser(Parsing& parsing, Method* method, const Parser* caller, FrameState* caller_state);

  // Leaves the current block at the method's joined returns, and gives the result.
  Node* run(Arguments arguments);
  void run_from_loop();

 private:
  // The interpreter's frame, in nodes.
  struct Values {
    std::vector<Node*> locals, operands, locks;
  };
  // One way to reach a bytecode: the block where it ends so far, and the frame there.
  struct Path {
    Block* block;
    Values values;
  };
  // The start of a block of the bytecode, and the ways that lead there. Only a loop has the last three.
  struct Target {
    std::vector<Path> paths, back_edges;
    Block* header = nullptr;
    Values header_values;
  };
  // The operands of an access. A reference whose base is no object is a root.
  struct Address {
    Node* base;
    int64_t offset;
    Type type;
    uint8_t alias;
    Node* index = nullptr;
    uint8_t scale = 0;
  };

  // parser.cpp: blocks, merges and states.
  void parse_blocks(uint32_t entry);
  void parse_block(uint32_t start);
  void parse_instruction();
  void parse_branch();
  void parse_switch();
  void parse_return();
  struct Case;
  void switch_among(Node* key, std::span<const Case> cases, uint32_t fallback);
  void go_to(uint32_t bci);
  Values join(std::vector<Path>& paths);
  Node* join(std::span<const std::pair<Block*, Node*>> results);
  void open_loop(Target& target, const Outline::Block& outline);
  void close_loop(Target& target, uint32_t bci);
  FrameState* make_state(uint32_t bci, const Values& values, size_t operand_count);
  // At the start of the current instruction, which the interpreter would run again.
  FrameState* state_before();

  // builder.cpp: making nodes.
  // Gives the node, or an existing one that has the same value.
  Node* add(Node* node);
  Node* add(Op op, Kind kind, std::initializer_list<Node*> inputs = {});
  Node* compute(Op op, Node* left, Node* right) { return add(op, left->kind, {left, right}); }
  // Only makes the node, and does not add it.
  Node* new_conditional(Op op, Condition condition, Node* left, Node* right, Class* klass = nullptr);
  Node* guard(Condition condition, Node* left, Node* right, Class* klass = nullptr,
              SiteKind kind = SiteKind::exception);
  Node* non_null(Node* object) { return guard(Condition::not_equal, object, graph_.null()); }
  // Ends the block. The two are for the condition holding and failing; one is null if that cannot happen.
  std::pair<Block*, Block*> branch(Condition condition, Node* left, Node* right, Class* klass = nullptr);
  Node* refine(Node* object, Class* exact_class);
  void trap(SiteKind kind);
  Node* access(Op op, const Address& address, std::initializer_list<Node*> values = {});
  Node* runtime_call(Kind kind, RuntimeFunction function, std::span<Node* const> arguments);
  void fence(MemoryOrder order);
  Node* narrowed(Node* value, Type type);
  void push(Node* value);
  Node* pop(Kind kind);
  Node* pop(char type) { return pop(type == 'A' ? Kind::reference : kind_of(static_cast<Type>(type))); }

  // values.cpp: constants, locals and arithmetic. False for any other instruction.
  bool parse_value_instruction();
  void parse_local(LocalAccess access);
  void parse_constant();
  void parse_arithmetic();

  // objects.cpp.
  void parse_object_instruction();
  Class* class_being_initialized() const;
  bool require_initialization();
  const Field& resolved_field() const;
  void parse_field();
  void parse_element();
  Node* read_field(Node* object, const Field& field);
  bool is_reassigned(const Field& field);
  Node* folded_field(Node* object, const Field& field);
  Node* length_of(Node* array);
  Node* allocate(Class* klass, Node* length);
  void require_no_finalizer(Node* object);
  void lock(Node* object, uint32_t next_bci);

  // calls.cpp.
  void parse_call();
  Node* call_virtual(Method* resolved, Class* required, Arguments& arguments);
  Method* devirtualize(Method* resolved, const Node* receiver);
  Node* call_by_profile(Method* resolved, std::span<Class* const> classes, Arguments& arguments);
  Node* call_linker(Method* linker, Arguments& arguments);
  Node* call(Method* method, Arguments& arguments);
  Node* call_routine(Routine routine, Method* method, const Arguments& arguments);
  Node* emit_call(Op op, Method* method, const Arguments& arguments);
  bool should_inline(const Method* callee) const;
  FrameState* state_during_call() { return make_state(bci_, values_, depth_); }

  // intrinsics.cpp. Each gives the result, which may be null, if it has replaced the call with nodes.
  using Intrinsic = std::optional<Node*>;
  Intrinsic intrinsic(Method* method, const Arguments& arguments);
  Intrinsic number_intrinsic(Method* method, const Arguments& arguments);
  Node* identity_hash(Method* method, const Arguments& arguments);
  Intrinsic class_intrinsic(Method* method, const Arguments& arguments);
  Intrinsic unsafe_intrinsic(Method* method, const Arguments& arguments);
  Intrinsic string_intrinsic(Method* method, const Arguments& arguments);

  Parsing& parsing_;
  Graph& graph_;
  HeapView& heap_;
  Block*& block_;
  Method* method_;
  const Parser* caller_;
  FrameState* caller_state_;
  Bytes bytecode_;
  const Outline* outline_ = nullptr;
  std::vector<Target> targets_;
  std::vector<std::pair<Block*, Node*>> returns_;
  size_t block_index_ = 0;

  // Popping only lowers depth_, so the operands from before the instruction last until it pushes.
  Values values_;
  size_t depth_ = 0, depth_before_ = 0;
  uint32_t bci_ = 0;
  Opcode opcode_ = Opcode::nop;
  Instruction* instruction_ = nullptr;
  FrameState* state_before_ = nullptr;
};

}  // namespace fermata::vm::jit
