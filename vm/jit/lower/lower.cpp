// Each expansion here is the twin of C++ in heap/barrier/barrier.hpp, objects/heap_slot.hpp or
// heap/spaces/allocation_buffer.hpp, which has the reasons for its steps.
//
// A node that has users stays in the graph, and turns into the last step of its expansion. So no use has to
// be rewritten.
#include "jit/lower/lower.hpp"

#include <algorithm>

#include "heap/spaces/spaces.hpp"
#include "jit/callbacks/slow_paths.hpp"
#include "objects/heap_slot.hpp"
#include "references/heap_access.hpp"

namespace fermata::vm::jit {
namespace {

constexpr size_t is_marking_offset = offsetof(JavaThread, carrier.is_marking);
constexpr size_t buffer_top_offset = offsetof(JavaThread, carrier.allocation_buffer.top);
constexpr size_t buffer_end_offset = offsetof(JavaThread, carrier.allocation_buffer.end);

class Lowering {
 public:
  Lowering(Graph& graph, const HeapFacts& heap)
      : graph_(graph),
        heap_(heap),
        is_encoded_(heap.encoding.is_compressed || heap.encoding.is_scrambled),
        encoded_type_(heap.encoding.is_compressed ? Type::integer : Type::long_integer),
        encoded_kind_(heap.encoding.is_compressed ? Kind::i32 : Kind::i64) {}

  void run(const CompiledMethod* code_with_weak_slots) {
    std::vector<Node*> originals;
    for (Block* block : graph_.blocks) {
      const bool needs_entry_barrier = block == graph_.blocks[0] && code_with_weak_slots != nullptr;
      if (!needs_entry_barrier &&
          std::ranges::none_of(block->nodes, [&](Node* node) { return expands(*node); })) {
        for (Node* node : block->nodes) node->slot = SlotKind::none;
        continue;
      }
      block_ = block;
      originals.assign(block->nodes.begin(), block->nodes.end());
      block->nodes.clear();
      if (needs_entry_barrier) scan_objects_on_entry(code_with_weak_slots);
      for (Node* node : originals) lower_node(node);
    }
  }

 private:
  bool expands(const Node& node) const {
    if (node.slot == SlotKind::none) return node.op == Op::new_object || node.op == Op::new_array;
    return is_encoded_ ||
           (node.op == Op::load ? node.slot >= SlotKind::referent : node.slot != SlotKind::fresh);
  }

  void lower_node(Node* node) {
    graph_.position = node->position;
    const ScopeExit forget_position([this] { graph_.position = {}; });
    if (node->op == Op::new_object || node->op == Op::new_array) return lower_allocation(node);
    const SlotKind slot = std::exchange(node->slot, SlotKind::none);
    if (slot == SlotKind::none) {
      append(node);
    } else if (node->op == Op::load) {
      lower_load(node, slot);
    } else if (node->op == Op::store) {
      lower_store(node, slot);
    } else {
      lower_atomic(node);
    }
  }

  // Building blocks.

  Node* append(Node* node) {
    node->is_slow = is_on_slow_path_;
    return Graph::append(block_, node);
  }

  Node* add(Op op, Kind kind, std::initializer_list<Node*> inputs) {
    return append(graph_.new_node(op, kind, inputs));
  }

  Node* temporary(Op op, Kind kind, std::initializer_list<Node*> inputs) {
    Node* node = add(op, kind, inputs);
    node->lifetime = Lifetime::temporary;
    return node;
  }

  // Turns a node into another operation with the same result.
  void turn_into(Node* node, Op op, std::initializer_list<Node*> inputs) {
    node->op = op;
    node->inputs = inputs;
    node->type = Type::nothing;
    node->order = MemoryOrder::plain;
    node->value = 0;
    node->klass = nullptr;
    node->state = nullptr;
    append(node);
  }

  // Another operation on the address of an access.
  Node* at_address_of(const Node& access, Op op, Kind kind) {
    Node* node = temporary(op, kind, {access.inputs[0], access.inputs[1]});
    node->value = access.value;
    node->scale = access.scale;
    return node;
  }

  void store(Type type, Node* base, size_t offset, Node* value) {
    Node* node = add(Op::store, Kind::none, {base, zero_, value});
    node->type = type;
    node->value = static_cast<int64_t>(offset);
  }

  Node* thread_field(Type type, size_t offset) {
    Node* field = graph_.new_node(Op::thread_field, type == Type::boolean ? Kind::i32 : Kind::i64);
    field->type = type;
    field->value = static_cast<int64_t>(offset);
    return field;
  }

  Node* pointer(const void* address) { return graph_.long_constant(reinterpret_cast<intptr_t>(address)); }

  void slow_path_if(Condition condition, Node* left, Node* right) {
    add(Op::slow_path_if, Kind::none, {left, right})->condition = condition;
  }

  // The encoding.

  // A store of a compressed reference takes the low half of the result.
  Node* encode(Node* reference) {
    if (reference->is_constant(0)) return graph_.constant(encoded_kind_, 0);
    Node* bits = temporary(Op::copy, Kind::i64, {reference});
    if (heap_.encoding.is_compressed) bits = temporary(Op::shift_unsigned, Kind::i64, {bits, shift()});
    return heap_.encoding.is_scrambled ? temporary(Op::negate, Kind::i64, {bits}) : bits;
  }

  Node* shift() { return graph_.int_constant(compression_shift); }

  Node* unscramble(Node* encoded) {
    return heap_.encoding.is_scrambled ? temporary(Op::negate, encoded_kind_, {encoded}) : encoded;
  }

  Node* decode_to_address(Node* encoded) {
    Node* bits = unscramble(encoded);
    return heap_.encoding.is_compressed ? temporary(Op::shift_left, Kind::i64, {bits, shift()}) : bits;
  }

  // Appends an access that gives a reference.
  void append_decoding(Node* access) {
    if (!is_encoded_) return void(append(access));
    FERMATA_VM_ASSERT(access->state == nullptr);  // Only an access outside the heap may fault.
    Node* encoded = append(graph_.copy_of(*access));
    encoded->kind = encoded_kind_;
    encoded->type = encoded_type_;
    // No temporary, so that it is decoded in the register where it stays. And an atomic operation needs the
    // scratch registers for itself.
    encoded->lifetime = Lifetime::untraced;
    Node* bits = unscramble(encoded);
    heap_.encoding.is_compressed ? turn_into(access, Op::shift_left, {bits, shift()})
                                 : turn_into(access, Op::copy, {bits});
  }

  // The barriers.

  void begin_slow_path_if(Condition condition, Node* left, Node* right) {
    slow_path_if(condition, left, right);
    is_on_slow_path_ = true;
  }

  void end_slow_path() {
    is_on_slow_path_ = false;
    add(Op::rejoin, Kind::none, {});
  }

  void skip_call_if(Condition condition, Node* left, Node* right) {
    add(Op::skip_call_if, Kind::none, {left, right})->condition = condition;
  }

  template <typename Parameter>
  void call(void (*function)(Parameter*), Node* argument, bool may_be_null = false) {
    Node* node = add(Op::call_leaf, Kind::none, {argument});
    node->value = reinterpret_cast<intptr_t>(function);
    node->needs_null_test = may_be_null;
  }

  // Not 0 if the old generation is being marked.
  Node* is_marking() {
    if (is_marking_ == nullptr) is_marking_ = thread_field(Type::boolean, is_marking_offset);
    return is_marking_;
  }

  template <typename Parameter>
  void call_while_marking(void (*function)(Parameter*), Node* argument, bool may_be_null = false) {
    begin_slow_path_if(Condition::not_equal, is_marking(), zero_);
    call(function, argument, may_be_null);
    end_slow_path();
  }

  // The code holds its objects weakly, and running it may store one where the marker has already looked. This
  // precedes the parameters, which is safe because it needs no register that they arrive in.
  void scan_objects_on_entry(const CompiledMethod* code) {
    call_while_marking(scan_code_objects, pointer(code));
  }

  // Of an object that is not null. A young object's pages are all young, or it holds no references.
  Node* page_state_of(Node* object) {
    Node* address = temporary(Op::copy, Kind::i64, {object});
    Node* index = temporary(Op::shift_unsigned, Kind::i64, {address, graph_.int_constant(PageTable::shift)});
    const auto table = static_cast<int64_t>(heap_.page_table);
    const bool is_near = heap_.page_table <= INT32_MAX;
    Node* base = is_near ? index : temporary(Op::add, Kind::i64, {index, graph_.long_constant(table)});
    Node* state = temporary(Op::load, Kind::i32, {base, zero_});
    state->value = is_near ? table : 0;
    state->type = Type::byte;
    return state;
  }

  Node* overwritten_address(const Node& access) {
    Node* old = at_address_of(access, Op::load, encoded_kind_);
    old->type = encoded_type_;
    old->order = MemoryOrder::opaque;
    return decode_to_address(old);
  }

  // Barrier::before_storing. A store into a young object pays for one test, and the rest is out of line.
  void before_storing(const Node& access, Node* value) {
    Node* const young = graph_.int_constant(static_cast<int32_t>(PageState::young));
    const bool stores_null = value->is_constant(0);
    begin_slow_path_if(Condition::not_equal, page_state_of(access.inputs[0]), young);
    skip_call_if(Condition::equal, is_marking(), zero_);
    call(remember_for_marking, overwritten_address(access), true);
    if (!stores_null) {
      if (!value->is_non_null) skip_call_if(Condition::equal, value, graph_.constant(Kind::reference, 0));
      Node* moves_soon =
          temporary(Op::bit_and, Kind::i32, {page_state_of(value), graph_.int_constant(moves_soon_bit)});
      skip_call_if(Condition::equal, moves_soon, zero_);
      // An old value on the same page moves soon too, so the slot is remembered already. That test needs none
      // for null, and spares most calls to a field that gets one new object after another.
      Node* differing_bits = temporary(Op::bit_xor, Kind::i64, {overwritten_address(access), value});
      skip_call_if(Condition::below, differing_bits, graph_.long_constant(PageTable::page_size));
      call(remember_slot, at_address_of(access, Op::address, Kind::i64));
    }
    end_slow_path();
  }

  // A constant, such as the mirror with a static field, would be put in a register anew for each of its uses.
  void keep_in_register(Node*& object) {
    if (!object->is_constant() || object->is_constant(0)) return;
    object = add(Op::copy, Kind::reference, {object});
    object->is_non_null = true;
  }

  // The accesses.

  void lower_load(Node* load, SlotKind slot) {
    if (slot >= SlotKind::referent) {
      call_while_marking(slot == SlotKind::referent ? before_loading_referent : before_peeking_at_referent,
                         load->inputs[0]);
    }
    append_decoding(load);
  }

  void lower_store(Node* store, SlotKind slot) {
    if (slot != SlotKind::fresh) {
      keep_in_register(store->inputs[0]);
      keep_in_register(store->inputs[2]);
      before_storing(*store, store->inputs[2]);
    }
    if (is_encoded_) {
      store->inputs[2] = encode(store->inputs[2]);
      store->type = encoded_type_;
    }
    append(store);
  }

  // The first value is the one to store.
  void lower_atomic(Node* atomic) {
    keep_in_register(atomic->inputs[0]);
    keep_in_register(atomic->inputs[2]);
    before_storing(*atomic, atomic->inputs[2]);
    for (size_t index = 2; is_encoded_ && index < atomic->inputs.size(); ++index) {
      Node* encoded = atomic->inputs[index] = encode(atomic->inputs[index]);
      if (encoded->is_temporary()) encoded->lifetime = Lifetime::untraced;  // There may be two at once.
    }
    append_decoding(atomic);
  }

  // Allocation.

  // Until the rejoin, the memory is a plain number, so no reference map can list it before it has its header.
  void lower_allocation(Node* allocation) {
    const Class* klass = allocation->klass;
    Node* length = allocation->op == Op::new_array ? allocation->inputs[0] : nullptr;
    Node* memory = may_fit_in_buffer(klass, length) ? take_from_buffer(klass, length) : nullptr;

    Node* call = memory != nullptr ? graph_.copy_of(*allocation) : allocation;
    call->op = Op::runtime_call;
    call->value = reinterpret_cast<intptr_t>(length != nullptr ? allocate_array : allocate_object);
    call->inputs.insert(call->inputs.begin(), pointer(klass));
    append(call);
    if (memory != nullptr) {
      call->is_slow = true;
      call->lifetime = Lifetime::temporary;
      turn_into(allocation, Op::rejoin, {memory, call});
    }
    add(Op::fence, Kind::none, {})->order = MemoryOrder::publication;
  }

  static size_t longest_small_array(const Class* klass) {
    return (large_object_threshold - Object::elements_offset) >> klass->element_shift;
  }

  // A negative length reads as too long, here and at run time, so the runtime gets to throw.
  static bool may_fit_in_buffer(const Class* klass, const Node* length) {
    if (length == nullptr) return klass->instance_size <= large_object_threshold;
    return !length->is_constant() || static_cast<size_t>(length->value) <= longest_small_array(klass);
  }

  // The fast path. The buffer has been zeroed, so only the class and the length are left to write.
  Node* take_from_buffer(const Class* klass, Node* length) {
    Node* memory = add(Op::load, Kind::i64, {graph_.thread(), zero_});
    memory->type = Type::long_integer;
    memory->value = buffer_top_offset;
    memory->lifetime = Lifetime::untraced;
    Node* end = end_of_object(memory, klass, length);
    slow_path_if(Condition::below, thread_field(Type::long_integer, buffer_end_offset), end);
    store(Type::long_integer, graph_.thread(), buffer_top_offset, end);
    store(Type::integer, memory, offsetof(Object, class_id),
          graph_.int_constant(static_cast<int32_t>(klass->id)));
    if (length != nullptr) store(Type::integer, memory, offsetof(Object, length), length);
    return memory;
  }

  Node* end_of_object(Node* memory, const Class* klass, Node* length) {
    if (length == nullptr || length->is_constant()) {
      const size_t size = length != nullptr ? klass->array_size(length->value) : klass->instance_size;
      return temporary(Op::add, Kind::i64, {memory, graph_.long_constant(static_cast<int64_t>(size))});
    }
    slow_path_if(Condition::not_below, length,
                 graph_.int_constant(static_cast<int32_t>(longest_small_array(klass) + 1)));
    Node* end = temporary(Op::address, Kind::i64, {memory, length});
    end->scale = klass->element_shift;
    end->value = Object::elements_offset + Object::alignment - 1;
    return temporary(Op::bit_and, Kind::i64, {end, graph_.long_constant(-int64_t{Object::alignment})});
  }

  Graph& graph_;
  const HeapFacts& heap_;
  const bool is_encoded_;  // Whether a slot holds anything but the plain address.
  const Type encoded_type_;
  const Kind encoded_kind_;
  Node* const zero_ = graph_.int_constant(0);
  Node* is_marking_ = nullptr;
  Block* block_ = nullptr;
  bool is_on_slow_path_ = false;
};

}  // namespace

HeapFacts describe_heap() { return {java_barrier.pages().biased_address(), reference_encoding}; }

void lower(Graph& graph, const HeapFacts& heap, const CompiledMethod* code_with_weak_slots) {
  Lowering(graph, heap).run(code_with_weak_slots);
}

}  // namespace fermata::vm::jit
