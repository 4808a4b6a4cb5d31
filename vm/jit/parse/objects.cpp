// Fields, arrays, allocation, type tests, monitors and athrow.
#include <algorithm>
#include <bit>

#include "interpreter/quickening.hpp"
#include "jit/ir/simplify.hpp"
#include "jit/parse/parser.hpp"
#include "objects/core_classes.hpp"
#include "objects/heap_slot.hpp"
#include "objects/loader.hpp"
#include "options/options.hpp"
#include "runtime/loading/shortcuts.hpp"

namespace fermata::vm::jit {
namespace {

// By distance from iaload or iastore.
constexpr std::string_view element_types = "IJFDLBCS";

// Fields that share an alias only cost each other some optimization, so any hash is correct. This one gives
// the fields of one class different aliases as far as it can, and starts each class at another.
uint8_t alias_of(const Field& field) {
  constexpr uintptr_t class_alignment = 64;  // The bits below it are the same for all classes.
  constexpr uintptr_t spread = 7;            // Has no factor in common with the number of aliases.
  const uintptr_t first = reinterpret_cast<uintptr_t>(field.holder) / class_alignment * spread;
  return (first + field.offset) % alias::field_count;
}

MemoryOrder order_of(const Field& field) {
  return field.is_volatile() ? MemoryOrder::sequential : MemoryOrder::plain;
}

uint8_t element_shift_of(Type type) { return std::countr_zero(size_of(type)); }

bool is_stable(const Field& field) {
  return field.info != nullptr && (field.info->vm_annotations & vm_annotation::stable) != 0;
}

// Natives set the standard streams, and reflection may set most final instance fields.
bool never_changes(const Field& field) {
  constexpr std::string_view trusted_packages[] = {"java/lang/invoke", "jdk/internal/foreign",
                                                   "jdk/internal/reflect"};
  const Class* holder = field.holder;
  if (!field.is_final() || holder->name == "java/lang/System") return false;
  return field.is_trusted_final() ||
         (holder->loader->is_boot() &&
          (holder == core.string || std::ranges::count(trusted_packages, holder->package_name()) != 0 ||
           holder->name.starts_with("java/util/concurrent/atomic/Atomic")));
}

// The final fields that a class assigns outside its initializers, as those before Java 9 may. It is taken
// for one of them if it only has the name and descriptor.
std::unordered_set<const Field*> find_reassigned_finals(Class& klass) {
  std::unordered_set<const Field*> fields;
  for (const MethodInfo& method : klass.file->methods) {
    const Bytes bytecode = method.code.bytecode;
    for (uint32_t bci = 0; bci < bytecode.size(); bci += instruction_length(bytecode, bci)) {
      const Opcode opcode = opcode_at(bytecode, bci);
      if ((opcode != Opcode::putstatic || method.name == "<clinit>") &&
          (opcode != Opcode::putfield || method.name == "<init>"))
        continue;
      const NameAndType member = klass.constants().name_and_type_of(constant_index_at(bytecode, bci));
      const Field* field = klass.find_field(member.name, member.descriptor);
      if (field != nullptr && field->is_final()) fields.insert(field);
    }
  }
  return fields;
}

}  // namespace

void know_declared_class(Node* value, Class* klass) {
  if (klass == nullptr || klass->is_interface() || (klass->is_array() && klass->element()->is_interface()))
    return;
  value->known_class = klass;
  value->is_exact = klass->element()->is_final();
}

uint8_t alias_of_elements(Type type) {
  return alias::first_element +
         element_types.find(static_cast<char>(type == Type::boolean ? Type::byte : type));
}

void Parser::parse_object_instruction() {
  if (opcode_ <= Opcode::sastore) return parse_element();
  if (opcode_ <= Opcode::putfield) return parse_field();
  Class* klass = class_from_id(static_cast<uint32_t>(instruction_->operand));
  switch (opcode_) {
    case Opcode::new_: return parse_concatenation(klass) ? void() : push(allocate(klass, nullptr));
    case Opcode::newarray:
    case Opcode::anewarray: {
      Node* length = pop(Kind::i32);
      check_length(length);
      return push(allocate(klass, length));
    }
    case Opcode::multianewarray: {
      const size_t dimensions = instruction_->small;
      Arguments arguments{graph_.long_constant(reinterpret_cast<intptr_t>(klass)),
                          graph_.int_constant(static_cast<int32_t>(dimensions))};
      depth_ -= dimensions;
      for (Node* length : std::span(values_.operands).subspan(depth_, dimensions)) {
        check_length(length);
        arguments.push_back(length);
      }
      Node* array = runtime_call(Kind::reference, allocate_multi_array, arguments);
      array->known_class = klass;
      array->is_exact = array->is_non_null = true;
      return push(array);
    }
    case Opcode::arraylength: return push(length_of(check_not_null(pop(Kind::reference))));
    case Opcode::checkcast: return push(check_cast(guess_for_type_test(pop(Kind::reference), klass), klass));
    case Opcode:: instanceof:
      return push(add(new_conditional(Op::test, Condition::instance,
                                      guess_for_type_test(pop(Kind::reference), klass), nullptr, klass)));
    case Opcode::monitorenter: return lock(check_not_null(pop(Kind::reference)), bci_ + 1);
    case Opcode::monitorexit:
      // The interpreter deals with any exit but that from the monitor which this frame entered last.
      if (values_.locks.size() <= (method_->is_synchronized() ? 1 : 0)) return trap(SiteKind::exception);
      guard(Condition::equal, pop(Kind::reference), values_.locks.back(), nullptr, SiteKind::exception);
      add(Op::unlock, Kind::none, {values_.locks.back()});
      return values_.locks.pop_back();
    default:
      FERMATA_VM_ASSERT(opcode_ == Opcode::athrow);
      dispatch_exception(check_not_null(pop(Kind::reference)));
  }
}

// A test for one class is cheaper than any other, and tells later calls their targets.
Node* Parser::guess_for_type_test(Node* object, Class* klass) {
  const bool is_cheap = klass->element()->is_final() ||
                        (object->known_class != nullptr && object->known_class->is_subtype_of(klass));
  return is_cheap ? object : guess_class(object, opcode_ == Opcode::checkcast ? klass : core.object);
}

void Parser::lock(Node* object, uint32_t next_bci) {
  values_.locks.push_back(object);
  add(Op::lock, Kind::none, {object})->state = make_state(next_bci, values_, depth_);
}

Node* Parser::allocate(Class* klass, Node* length) {
  Node* object = length != nullptr ? add(Op::new_array, Kind::reference, {length})
                                   : add(Op::new_object, Kind::reference);
  object->state = state_before();
  object->klass = object->known_class = klass;
  object->is_exact = object->is_non_null = true;
  parsing_.has_removable_objects = is_optimizing() && options.removes_allocations;
  return object;
}

// Leaves an object with a finalizer to the interpreter: a slow path may be run twice, and registering the
// object must not.
void Parser::require_no_finalizer(Node* object) {
  if (object == nullptr || object->kind != Kind::reference) throw Bailout{"an operand has the wrong type"};
  if (Class* known = object->known_class; known != nullptr && !known->has_finalizer) {
    if (object->is_exact) return;
    // Pairs with the store when a subclass is laid out. It is read again before the code is installed.
    if (!known->has_finalizable_subclass.load()) {
      heap_.keep(known);
      return heap_.assumed_false.push_back(&known->has_finalizable_subclass);
    }
  }
  Node* has_finalizer = access(Op::load, {add(Op::class_of, Kind::i64, {object}),
                                          offsetof(Class, has_finalizer), Type::boolean, alias::immutable});
  guard(Condition::equal, has_finalizer, graph_.int_constant(0), nullptr, SiteKind::exception);
}

Node* Parser::length_of(Node* array) {
  if (array->is_object()) return heap_.read(array, offsetof(Object, length), Type::integer);
  if (origin_of(array)->op == Op::new_array) return origin_of(array)->inputs[0];
  Node* length = access(Op::load, {array, offsetof(Object, length), Type::integer, alias::immutable});
  length->is_array_length = true;
  return length;
}

void Parser::parse_element() {
  const bool is_store = opcode_ >= Opcode::iastore;
  const int position = distance(is_store ? Opcode::iastore : Opcode::iaload, opcode_);
  const auto type = static_cast<Type>(element_types[position]);
  Node* value = is_store ? pop(kind_of(type)) : nullptr;
  Node* index = pop(Kind::i32);
  Node* array = check_not_null(pop(Kind::reference));
  index = check_index(index, array);
  if (is_store && type == Type::reference) {
    value = check_store(value, array);
    if (!value->is_constant()) add_resume_point();
  }
  const Address address{array, Object::elements_offset, type, alias_of_elements(type),
                        index, element_shift_of(type)};
  if (is_store) {
    if (type == Type::byte && array->known_class != primitive_array_class(Type::byte) &&
        compute(Op::bit_and, value, graph_.int_constant(1)) != value) {
      // A boolean array keeps only the lowest bit.
      Node* is_bytes = add(
          new_conditional(Op::test, Condition::exactly, array, nullptr, primitive_array_class(Type::byte)));
      value = compute(Op::bit_and, value,
                      compute(Op::bit_or, add(Op::negate, Kind::i32, {is_bytes}), graph_.int_constant(1)));
    }
    access(Op::store, address, {value});
    return;
  }
  // An element of a @Stable array is a constant once it is not zero.
  if (array->stable_dimensions > 0 && index->is_constant()) {
    Node* element = heap_.read(array, address.offset + (index->value << address.scale), type);
    if (element->is_object())
      element->stable_dimensions = std::max<int>(element->stable_dimensions, array->stable_dimensions - 1);
    if (!element->is_constant(0)) return push(element);
  }
  Node* element = access(Op::load, address);
  if (type == Type::reference && array->known_class != nullptr)
    know_declared_class(element, array->known_class->component);
  push(element);
}

bool Parser::is_reassigned(const Field& field) {
  if (field.holder->file->major_version >= first_version_with_strict_finals) return false;
  const auto [entry, is_new] = parsing_.reassigned_finals.try_emplace(field.holder);
  if (!field.holder->methods.empty()) heap_.sources.insert(field.holder->methods.data());  // Any one will do.
  if (is_new) entry->second = find_reassigned_finals(*field.holder);
  return entry->second.contains(&field);
}

// The value as a constant, or null if it may still change.
Node* Parser::folded_field(Node* object, const Field& field) {
  if (!object->is_object() ||
      !object->known_class->is_subtype_of(field.is_static() ? core.klass : field.holder))
    return nullptr;
  if (field.is_static() && !field.holder->is_initialized()) return nullptr;
  const bool is_target = field.name == "target" && field.holder->name == "java/lang/invoke/CallSite";
  if (is_target ? !parsing_.task.trusts_call_sites : !is_stable(field) && !never_changes(field))
    return nullptr;
  if (is_reassigned(field)) return nullptr;
  Node* value = heap_.read(object, field.offset, field.type);
  // An instance may still be under construction, but no string or part of a method handle is published that
  // early.
  const bool is_complete =
      field.is_static() || field.holder == core.string ||
      (field.holder->loader->is_boot() && field.holder->package_name() == "java/lang/invoke");
  if (value->is_constant(0) && (!is_complete || !field.is_final() || is_target)) return nullptr;
  if (is_target)
    heap_.assumed_targets.push_back(
        {static_cast<size_t>(object->value - 1), static_cast<size_t>(value->value - 1)});
  if (is_stable(field) && value->is_object())
    value->stable_dimensions = field.descriptor.find_first_not_of('[');
  return value;
}

Node* Parser::read_field(Node* object, const Field& field) {
  if (Node* constant = folded_field(object, field)) return constant;
  if (Node* number = number_in_box(object, kind_of(field.type))) return number;
  if (const auto known = parsing_.final_fields.find({origin_of(object), &field});
      known != parsing_.final_fields.end())
    return known->second;
  // The collector clears a referent at any time, without a store that the compiler could see.
  Node* value = access(
      Op::load, {object, field.offset, field.type, is_referent(field) ? alias::unknown : alias_of(field)});
  value->order = order_of(field);
  if (is_referent(field)) value->slot = SlotKind::referent;
  if (field.type == Type::reference)
    know_declared_class(value, heap_.loaded_class(field.holder, field.descriptor));
  return value;
}

void Parser::write_field(Node* object, const Field& field, Node* value) {
  if (field.type == Type::reference && !value->is_constant()) add_resume_point();
  access(Op::store, {object, field.offset, field.type, alias_of(field)}, {value})->order = order_of(field);
}

const Field& Parser::resolved_field() const {
  // Pairs with the store that resolves the constant, which comes before any to the instruction.
  return *static_cast<Field*>(
      method_->holder->resolved[constant_index_at(bytecode_, bci_)].load(std::memory_order_acquire));
}

// An instruction that has run only within its class's initializer has its operands, but stays unresolved.
// Null for any other unresolved instruction.
Class* Parser::class_being_initialized() const {
  switch (opcode_) {
    case Opcode::getstatic:
    case Opcode::putstatic:
      return data_cell<void*>(instruction_) != nullptr ? resolved_field().holder : nullptr;
    case Opcode::invokestatic: {
      const Method* callee = data_cell<Method*>(instruction_);
      return callee != nullptr ? callee->holder : nullptr;
    }
    case Opcode::new_: {
      const auto id = static_cast<uint32_t>(instruction_->operand);
      return id != 0 ? class_from_id(id) : nullptr;
    }
    default: return nullptr;
  }
}

// False if the unresolved instruction cannot be compiled.
bool Parser::require_initialization() {
  Class* klass = class_being_initialized();
  if (klass == nullptr) return false;
  if (klass->is_initialized()) return true;
  heap_.keep(klass);
  // If this thread is the initializer, it stays so for as long as this frame lasts.
  Node* initializer = access(Op::load, {graph_.long_constant(reinterpret_cast<intptr_t>(klass)),
                                        offsetof(Class, initializer), Type::long_integer, alias::immutable});
  guard(Condition::equal, initializer, graph_.thread(), nullptr, SiteKind::unexpected);
  return true;
}

void Parser::parse_field() {
  const Field& field = resolved_field();
  const bool is_store = opcode_ == Opcode::putfield || opcode_ == Opcode::putstatic;
  Node* value = is_store ? pop(kind_of(field.type)) : nullptr;
  Node* object = field.is_static() ? heap_.mirror_of(field.holder) : check_not_null(pop(Kind::reference));
  if (!is_store) return push(read_field(object, field));
  if (field.type == Type::boolean) value = narrowed(value, field.type);
  write_field(object, field, value);
  note_final_field(object, field, value);
}

// So the parser sees what a new lambda has captured, in time to inline its calls. The constructor must have
// one way through, for the store to come before every load that is parsed later.
void Parser::note_final_field(Node* object, const Field& field, Node* value) {
  object = origin_of(object);
  if (object->op != Op::new_object || field.type != Type::reference || !field.is_trusted_final()) return;
  if (object->block == block_ && outline_->blocks().size() == 1 && !is_reassigned(field)) {
    parsing_.final_fields[{object, &field}] = value;
  } else {
    parsing_.final_fields.erase({object, &field});
  }
}

}  // namespace fermata::vm::jit
