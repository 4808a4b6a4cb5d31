// The parser of one method or inlined call. Each .cpp file beside this one handles one group of bytecodes.
//
// An instruction that the interpreter has not resolved has never run, and becomes a trap.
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

// Guesses at how often a branch is taken, where no profile says.
constexpr float nearly_always = 0.999F, mostly = 0.9F, half_the_time = 0.5F;

// What the parsers of one compilation share.
struct Parsing {
  Graph& graph;
  HeapView& heap;
  const Task& task;
  std::atomic<int32_t>& countdown;
  Block* block;  // Where nodes go; null after a path has ended.
  std::unordered_map<const Method*, Outline> outlines{};
  std::unordered_map<const Class*, std::unordered_set<const Field*>> reassigned_finals{};
  // Those of new objects, which nothing can change.
  std::map<std::pair<const Node*, const Field*>, Node*> final_fields{};
  size_t inlined_bytes = 0;  // Of bytecode, so far.
  size_t frame_slots = 0;    // Of the methods that are being parsed.
  bool has_removable_objects =
      false;  // Whether escape analysis will run, and has anything to look at so far.
};

// One for each slot, with null after a long or double.
using Arguments = std::vector<Node*>;

// The verifier lets any object pass for an interface, so such a declaration proves nothing. `klass` may be
// null.
void know_declared_class(Node* value, Class* klass);
// By the type of a primitive array's elements, or Type::reference.
uint8_t alias_of_elements(Type type);

class Parser {
 public:
  Parser(Parsing& parsing, Method* method, const Parser* caller, FrameState* caller_state);

  // Leaves the current block at the method's joined returns, and gives the result.
  Node* run(Arguments arguments);
  void run_from_loop();
  // The ways in which an exception has left the inlined method, for the caller's handlers.
  std::span<const std::pair<Block*, Node*>> throws() const { return throws_; }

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
  void look_at_instruction();
  void parse_instruction();
  void parse_return();
  const Profile* profile_for_handlers() const {
    return parsing_.task.compiles_handlers ? &profile_ : nullptr;
  }
  BytecodePosition position_of(uint32_t bci) const { return {inlining_, static_cast<uint16_t>(bci)}; }
  void go_to(uint32_t bci);
  Values join(std::vector<Path>& paths);
  Node* join(std::span<const std::pair<Block*, Node*>> results);
  template <typename Ways, typename BlockOf>
  void start_merge(const Ways& ways, BlockOf block_of);
  void open_loop(Target& target, const Outline::Block& outline);
  void close_loop(Target& target, uint32_t bci);
  FrameState* make_state(uint32_t bci, const Values& values, size_t operand_count);
  // At the start of the current instruction, which the interpreter would run again.
  FrameState* state_before();
  // Escape analysis needs a state wherever it makes an object after all: before an instruction that may let
  // one escape, and on each way into a merge.
  bool wants_resume_points() const { return parsing_.has_removable_objects; }
  void add_resume_point();
  void add_resume_points(std::span<const Path> paths, uint32_t bci);

  // branches.cpp.
  void parse_branch();
  bool may_leave_loop_at_top() const;
  void assume(Condition condition, Node* left, Node* right);
  void parse_switch();
  struct Case;
  void switch_among(Node* key, std::span<const Case> cases, uint32_t fallback,
                    FunctionRef<void(uint32_t)> leave);

  // profiling.cpp: counting in the first tier, and reading the counts in the second.
  bool is_profiling() const { return parsing_.task.tier == Tier::profiling; }
  bool is_optimizing() const { return parsing_.task.tier == Tier::optimizing; }
  bool has_trapped() const { return profile_.has(Profile::trapped, bci_); }
  // Whether what has not happened in that many runs of this instruction may be taken never to happen.
  bool may_rely_on(float runs) const;
  void count(Counter& counter);
  // The counters for the ways on from this instruction. Empty in a tier that neither writes nor reads them.
  std::span<Counter> outcomes(size_t count);
  // Of two outcomes. It is never 0 or 1.
  float share_of_first(std::span<const Counter> counters) const;
  void count_down(int32_t amount, FrameState* state);
  float rounds_of_loop(uint32_t header_bci);
  struct LikelyClass {
    Class* klass;
    float share;
  };
  struct LikelyClasses {
    std::vector<LikelyClass> classes;  // The commonest first.
    bool is_complete = false;          // Whether the instruction may be taken never to meet another, or null.
  };
  // The first tier counts the object instead, and gives none.
  LikelyClasses likely_classes(Node* object, const Class* expected);
  // The object, perhaps behind a guard that it has the only class that the instruction has seen.
  Node* guess_class(Node* object, const Class* expected);

  // checks.cpp. Those with a result give their first argument, which has passed.
  bool fails_often() const;
  struct Failure;
  Node* check(const Failure& failure, Condition condition, Node* left, Node* right, Class* klass = nullptr);
  Node* make_exception(const Failure& failure);
  Node* check_not_null(Node* object);
  Node* check_divisor(Node* divisor);
  Node* check_index(Node* index, Node* array);
  Node* check_cast(Node* object, Class* klass);
  Node* check_store(Node* value, Node*& array);
  void check_length(Node* length);

  // exceptions.cpp.
  bool wants_exceptions() const;
  void check_for_exception(Node* call);
  // Ends the block. The current instruction has thrown, and has no operands left.
  void dispatch_exception(Node* exception);
  void enter_handler(uint32_t bci, Node* exception);
  void unwind(Node* exception, SiteKind kind);

  // builder.cpp: making nodes.
  // Gives the node, or an existing one that has the same value.
  Node* add(Node* node);
  Node* add(Op op, Kind kind, std::initializer_list<Node*> inputs = {});
  Node* compute(Op op, Node* left, Node* right) { return add(op, left->kind, {left, right}); }
  // Only makes the node, and does not add it.
  Node* new_conditional(Op op, Condition condition, Node* left, Node* right, Class* klass = nullptr);
  Node* guard(Condition condition, Node* left, Node* right, Class* klass = nullptr,
              SiteKind kind = SiteKind::failed_check);
  Node* non_null(Node* object) { return guard(Condition::not_equal, object, graph_.null()); }
  // Ends the block. The two are for the condition holding and failing; one is null if that cannot happen.
  std::pair<Block*, Block*> branch(Condition condition, Node* left, Node* right, Class* klass = nullptr,
                                   float probability = 0.5F);
  // The same with both ways, whatever is known.
  std::pair<Block*, Block*> fork(Node* branch, float probability);
  // Fills in the ways from a branch, and joins their results.
  Node* choose(std::pair<Block*, Block*> ways, FunctionRef<Node*()> if_true, FunctionRef<Node*()> if_false);
  // The object, which the branch to this block has shown not to be null. The class may be unknown.
  Node* refine(Node* object, Class* exact_class);
  void trap(SiteKind kind);
  Node* access(Op op, const Address& address, std::initializer_list<Node*> values = {});
  Node* runtime_call(Kind kind, RuntimeFunction function, std::span<Node* const> arguments);
  template <typename Function>
  Node* call_function(Kind kind, Function* function, std::initializer_list<Node*> arguments,
                      uint8_t written_alias = alias::immutable) {
    Node* node = add(Op::call_function, kind, arguments);
    node->value = reinterpret_cast<intptr_t>(function);
    node->alias = written_alias;
    return node;
  }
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
  Node* guess_for_type_test(Node* object, Class* klass);
  void note_final_field(Node* object, const Field& field, Node* value);
  Node* read_field(Node* object, const Field& field);
  void write_field(Node* object, const Field& field, Node* value);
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
  LikelyClasses likely_receivers(Method* resolved, Class* required, Node* receiver);
  Node* call_by_profile(Method* resolved, Class* required, Arguments& arguments);
  Node* call_linker(Method* linker, Arguments& arguments);
  Node* call(Method* method, Arguments& arguments);
  Node* call_routine(Method* method, const Arguments& arguments);
  Node* emit_call(Op op, Method* method, const Arguments& arguments);
  Node* call_inline(Method* method, const Arguments& arguments);
  FrameState* state_during_call() { return make_state(bci_, values_, depth_); }

  // inlining.cpp.
  bool should_inline(const Method* callee) const;
  bool is_worth_inlining_by_profile(const Method& callee, size_t recursions) const;

  // intrinsics.cpp. Each gives the result, which may be null, if it has replaced the call with nodes.
  using Intrinsic = std::optional<Node*>;
  Intrinsic intrinsic(Method* method, const Arguments& arguments);
  Intrinsic number_intrinsic(Method* method, const Arguments& arguments);
  Intrinsic exact_arithmetic(Method* method, const Arguments& arguments);
  Node* identity_hash(Method* method, const Arguments& arguments);
  Intrinsic class_intrinsic(Method* method, const Arguments& arguments);
  Intrinsic unsafe_intrinsic(Method* method, const Arguments& arguments);
  Intrinsic string_intrinsic(Method* method, const Arguments& arguments);
  Intrinsic caller_class();

  // new_objects.cpp.
  Intrinsic make_box(const Method& maker, Node* number);
  Intrinsic clone_instance(Node* original);

  // concatenation.cpp.
  struct ChainCall;
  struct Piece;
  bool parse_concatenation(Class* klass);
  std::vector<ChainCall> find_chain(const Class* builder) const;
  bool may_skip_calls(std::span<const ChainCall> calls);
  Piece pop_piece(Type type);
  Node* length_in_decimal(Node* number);
  Node* concatenate(std::span<const Piece> pieces);

  // class_questions.cpp.
  Intrinsic class_question(Method* method, const Arguments& arguments);
  Intrinsic ask_known_class(std::string_view name, Class* klass, const Arguments& arguments);
  Intrinsic ask_unknown_class(Method* method, const Arguments& arguments);
  Node* class_behind(Node* mirror);
  Node* superclass_of(Node* mirror);
  Intrinsic length_of_unknown_array(Node* object);
  Node* test_subtype(Node* candidate, Node* mirror);

  // thread_intrinsics.cpp
  Intrinsic thread_intrinsic(Method* method, const Arguments& arguments);
  bool may_change_current_thread() const;

  // leaf_calls.cpp: intrinsics that call a C function.
  Node* call_implementation(const Implementation& implementation, Method* method, const Arguments& arguments);
  Intrinsic math_function(Method* method, const Arguments& arguments);
  Intrinsic copy_primitives(Method* method, const Arguments& arguments);
  static constexpr int64_t few_bytes = 4 * sizeof(uint64_t);
  void copy_few_bytes(Node* from, Node* from_index, Node* to, Node* to_index, int64_t count);

  // short_strings.cpp: methods of StringLatin1.
  struct ByteRange {
    Node *array, *first, *end;
  };
  Intrinsic short_string_intrinsic(Method* method, const Arguments& arguments);
  ByteRange checked_range(Node* array, Node* first, Node* end);
  Node* differing_bits(Type type, Node* one, Node* one_index, Node* other, Node* other_index, int64_t offset);
  Node* compare_strings(Method* method, const Arguments& arguments);
  std::pair<Block*, Block*> branch_if_between_one_and(int32_t most, Node* number, float probability);
  Node* match_places(Node* first, Node* count, FunctionRef<Node*(Node*, int32_t)> match);
  Node* match_bytes(Node* array, Node* end, int32_t width, Node* distance, Node* byte);
  Node* find_character(Method* method, const Arguments& arguments);
  Node* differing_bits_of_run(Node* text, Node* place, Node* wanted, Node* length);
  Node* find_string(const ByteRange& range, Node* wanted, Node* length, FunctionRef<Node*()> by_call);

  Parsing& parsing_;
  Graph& graph_;
  HeapView& heap_;
  Block*& block_;
  Method* method_;
  const Parser* caller_;
  FrameState* caller_state_;
  uint16_t inlining_;  // In Graph::inlinings.
  Bytes bytecode_;
  Profile& profile_;
  const Outline* outline_ = nullptr;
  std::vector<Target> targets_;
  std::vector<std::pair<Block*, Node*>> returns_, throws_;
  size_t block_index_ = 0;

  // Popping only lowers depth_, so the operands from before the instruction last until it pushes.
  Values values_;
  size_t depth_ = 0, depth_before_ = 0;
  uint32_t bci_ = 0;
  Opcode opcode_ = Opcode::nop;
  Instruction* instruction_ = nullptr;
  FrameState* state_before_ = nullptr;
  bool is_in_chain_ = false;  // Then that state is an earlier instruction's. See concatenation.cpp.
};

}  // namespace fermata::vm::jit
