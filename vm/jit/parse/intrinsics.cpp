// Methods of the JDK that become nodes instead of calls.
#include <algorithm>

#include "jit/parse/parser.hpp"
#include "objects/core_classes.hpp"
#include "objects/lock_word.hpp"
#include "runtime/invoke/forwarding.hpp"

namespace fermata::vm::jit {
namespace {

struct NumberIntrinsic {
  std::string_view name;
  Op op;
  std::string_view result_types;  // Of the overloads that the operation serves, as in descriptors.
  Rounding rounding{};
};

constexpr NumberIntrinsic number_intrinsics[] = {
    {"min", Op::minimum, "IJFD"},
    {"max", Op::maximum, "IJFD"},
    {"fma", Op::multiply_add, "FD"},
    {"abs", Op::absolute, "IJFD"},
    {"sqrt", Op::square_root, "D"},
    {"rint", Op::round, "D", Rounding::to_nearest_even},
    {"floor", Op::round, "D", Rounding::down},
    {"ceil", Op::round, "D", Rounding::up},
    {"multiplyHigh", Op::multiply_high, "J"},
    {"numberOfLeadingZeros", Op::leading_zeros, "I"},
    {"numberOfTrailingZeros", Op::trailing_zeros, "I"},
    {"bitCount", Op::count_bits, "I"},
    {"reverseBytes", Op::reverse_bytes, "IJ"},
    {"rotateLeft", Op::rotate_left, "IJ"},
    {"floatToRawIntBits", Op::reinterpret, "I"},
    {"intBitsToFloat", Op::reinterpret, "F"},
    {"doubleToRawLongBits", Op::reinterpret, "J"},
    {"longBitsToDouble", Op::reinterpret, "D"},
};

struct ExactOperation {
  std::string_view name;
  Op op;
  Condition fits;
};

constexpr ExactOperation exact_operations[] = {
    {"addExact", Op::add, Condition::sum_fits},
    {"subtractExact", Op::subtract, Condition::difference_fits},
    {"multiplyExact", Op::multiply, Condition::product_fits},
};

constexpr std::string_view number_classes[] = {"java/lang/Math", "java/lang/StrictMath", "java/lang/Integer",
                                               "java/lang/Long", "java/lang/Float",      "java/lang/Double"};

constexpr std::pair<std::string_view, Type> unsafe_types[] = {
    {"Int", Type::integer},        {"Long", Type::long_integer},   {"Reference", Type::reference},
    {"Byte", Type::byte},          {"Short", Type::short_integer}, {"Char", Type::character},
    {"Float", Type::single_float}, {"Double", Type::double_float}, {"Boolean", Type::boolean},
};

// From what follows the type in the name of an access.
MemoryOrder order_named_by(std::string_view suffix, bool is_atomic) {
  if (suffix == "Acquire") return MemoryOrder::acquire;
  if (suffix == "Release") return MemoryOrder::release;
  if (suffix == "Opaque" || suffix == "Plain") return MemoryOrder::opaque;  // Only an atomic is called plain.
  return suffix == "Volatile" || is_atomic ? MemoryOrder::sequential : MemoryOrder::plain;
}

bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

}  // namespace

Parser::Intrinsic Parser::intrinsic(Method* method, const Arguments& arguments) {
  const std::string_view holder = method->holder->name, name = method->name;
  if (name == "valueOf") return make_box(*method, arguments[0]);
  if (method->holder == core.object && name == "clone") return clone_instance(arguments[0]);
  if (holder == "java/lang/Math") {
    if (const Intrinsic result = math_function(method, arguments)) return result;
    if (const Intrinsic result = exact_arithmetic(method, arguments)) return result;
  }
  if (std::ranges::find(number_classes, holder) != std::end(number_classes))
    return number_intrinsic(method, arguments);
  if (holder == "jdk/internal/misc/Unsafe") return unsafe_intrinsic(method, arguments);
  if (holder == "java/lang/StringUTF16") return string_intrinsic(method, arguments);
  if (holder == "java/lang/System" && name == "arraycopy") return copy_primitives(method, arguments);
  if (holder == "java/lang/StringLatin1") return short_string_intrinsic(method, arguments);
  if (holder == "jdk/internal/reflect/Reflection" && name == "getCallerClass") return caller_class();
  if (name == "ensureMaterializedForStackWalk") return add(Op::keep_alive, Kind::none, {arguments[0]});
  // As the check of an array's index, it can leave a counted loop.
  if (holder == "jdk/internal/util/Preconditions" && name == "checkIndex" &&
      method->result_type == Type::integer)
    return guard(Condition::below, arguments[0],
                 guard(Condition::at_least, arguments[1], graph_.int_constant(0)));
  if (holder == "java/lang/Thread" || holder == "java/lang/VirtualThread" ||
      holder == "jdk/internal/vm/Continuation")
    return thread_intrinsic(method, arguments);
  if (holder == "java/lang/ref/Reference" && name == "reachabilityFence")
    return arguments[0]->is_constant(0) ? nullptr : add(Op::keep_alive, Kind::none, {arguments[0]});
  if (holder == "java/lang/ref/Reference" && (name == "get" || name == "refersTo0")) {
    Node* referent = access(Op::load, {arguments[0], HeapView::offset_in(method->holder, "referent"),
                                       Type::reference, alias::unknown});
    referent->slot = name == "get" ? SlotKind::referent : SlotKind::peeked;
    return name == "get" ? referent
                         : add(new_conditional(Op::test, Condition::equal, referent, arguments[1]));
  }
  if (holder == "java/lang/invoke/MethodHandleImpl" && name == "isCompileConstant")
    return graph_.int_constant(arguments[0]->is_constant() ? 1 : 0);
  if (holder == "java/lang/invoke/MethodHandleImpl" && name == "profileBoolean") return arguments[0];
  if ((method->holder == core.object && name == "hashCode") ||
      (holder == "java/lang/System" && name == "identityHashCode"))
    return identity_hash(method, arguments);
  return class_intrinsic(method, arguments);
}

// The hash is in the lock word, unless it has yet to be made or the monitor is inflated.
Node* Parser::identity_hash(Method* method, const Arguments& arguments) {
  constexpr float as_a_rule = 0.98F;
  const auto hash_of_object = [&] {
    Node* word = access(Op::load, {arguments[0], offsetof(Object, lock_word), Type::integer, alias::unknown});
    Node* tag = compute(Op::bit_and, word, graph_.int_constant(lock_tag_mask));
    return choose(
        branch(Condition::equal, tag, graph_.int_constant(hashed_tag), nullptr, as_a_rule),
        [&] { return compute(Op::shift_unsigned, word, graph_.int_constant(lock_tag_bits)); },
        [&] { return call_routine(method, arguments); });
  };
  return choose(branch(Condition::not_equal, arguments[0], graph_.null(), nullptr, as_a_rule), hash_of_object,
                [&] { return graph_.int_constant(0); });
}

// The answer is a constant if the caller has been inlined too.
Parser::Intrinsic Parser::caller_class() {
  if (!method_->has_annotation(vm_annotation::caller_sensitive)) return {};
  for (const Parser* outer = caller_; outer != nullptr; outer = outer->caller_) {
    if (!only_forwards(*outer->method_)) return heap_.mirror_of(outer->method_->holder);
  }
  return {};
}

Parser::Intrinsic Parser::number_intrinsic(Method* method, const Arguments& arguments) {
  const auto* known = std::ranges::find(number_intrinsics, method->name, &NumberIntrinsic::name);
  if (known == std::end(number_intrinsics) ||
      known->result_types.find(static_cast<char>(method->result_type)) == std::string_view::npos)
    return {};
  Node* node = graph_.new_node(known->op, kind_of(method->result_type));
  node->value = static_cast<int64_t>(known->rounding);
  std::ranges::copy_if(arguments, std::back_inserter(node->inputs),
                       [](const Node* argument) { return argument != nullptr; });
  return add(node);
}

// Where it has ever overflowed, the method's own code is compiled instead.
Parser::Intrinsic Parser::exact_arithmetic(Method* method, const Arguments& arguments) {
  const auto* known = std::ranges::find(exact_operations, method->name, &ExactOperation::name);
  if (known == std::end(exact_operations) || has_trapped()) return {};
  Node *left = arguments[0], *right = arguments[slot_count(method->result_type)];
  if (right->kind != left->kind) right = add(Op::convert, left->kind, {right});
  guard(known->fits, left, right, nullptr, SiteKind::unexpected);
  return compute(known->op, left, right);
}

// The callers have checked the index.
Parser::Intrinsic Parser::string_intrinsic(Method* method, const Arguments& arguments) {
  if (method->name != "getChar" && method->name != "putChar") return {};
  Address address{
      non_null(arguments[0]), Object::elements_offset, Type::character, alias::unknown, arguments[1], 1};
  if (method->name == "getChar") return access(Op::load, address);  // Its alias keeps it below the check.
  address.alias = alias_of_elements(Type::byte);
  return access(Op::store, address, {arguments[2]});
}

Parser::Intrinsic Parser::class_intrinsic(Method* method, const Arguments& arguments) {
  const std::string_view name = method->name;
  if (method->holder == core.object && name == "getClass") {
    if (arguments[0]->is_exact) return heap_.mirror_of(arguments[0]->known_class);
    Node* mirror = access(Op::load, {add(Op::class_of, Kind::i64, {arguments[0]}),
                                     offsetof(Class, mirror_object), Type::reference, alias::immutable});
    mirror->known_class = core.klass;
    mirror->is_exact = mirror->is_non_null = true;
    return mirror;
  }
  if (method->holder == core.klass && !method->is_static()) return class_question(method, arguments);
  if (method->holder->name != "java/lang/reflect/Array") return {};
  if (name == "getLength") return length_of_unknown_array(arguments[0]);
  if (name != "newArray") return {};
  const Class* component = heap_.mirrored_class(arguments[0]);
  // Pairs with the store in array_class_of.
  Class* klass = component != nullptr ? component->array_class.load(std::memory_order_acquire) : nullptr;
  if (klass == nullptr) return {};
  return allocate(klass, guard(Condition::at_least, arguments[1], graph_.int_constant(0)));
}

// An access is named by what it does, its type and its ordering: getIntVolatile, weakCompareAndSetLongPlain.
Parser::Intrinsic Parser::unsafe_intrinsic(Method* method, const Arguments& arguments) {
  std::string_view name = method->name;
  if (name == "loadFence" || name == "storeFence" || name == "fullFence") {
    fence(name == "loadFence"    ? MemoryOrder::acquire
          : name == "storeFence" ? MemoryOrder::release
                                 : MemoryOrder::sequential);
    return nullptr;
  }
  if (name == "allocateInstance") {
    Class* klass = heap_.mirrored_class(arguments[1]);
    const bool is_plain =
        klass != nullptr && klass->is_initialized() && !klass->is_abstract() && klass != core.klass;
    return is_plain ? Intrinsic(allocate(klass, nullptr)) : Intrinsic();
  }
  if (!method->descriptor.starts_with("(Ljava/lang/Object;J")) return {};

  const bool gives_success = take_prefix(name, "compareAndSet") || take_prefix(name, "weakCompareAndSet");
  Op op = Op::compare_exchange;
  if (!gives_success && !take_prefix(name, "compareAndExchange")) {
    op = take_prefix(name, "getAndAdd")   ? Op::fetch_add
         : take_prefix(name, "getAndSet") ? Op::exchange
         : take_prefix(name, "get")       ? Op::load
         : take_prefix(name, "put")       ? Op::store
                                          : Op::trap;
  }
  const auto* named =
      std::ranges::find_if(unsafe_types, [&](const auto& entry) { return take_prefix(name, entry.first); });
  if (op == Op::trap || named == std::end(unsafe_types)) return {};
  const Type type = named->second;
  const bool is_atomic = op != Op::load && op != Op::store;
  // The slots are the Unsafe, the base, the two of the offset, and then the values.
  constexpr size_t first_value = 4;
  const size_t value_count = op == Op::load ? 0 : op == Op::compare_exchange ? 2 : 1;
  const size_t width = slot_count(type);
  // The JDK builds narrower atomics from those of an int, and unaligned accesses from their parts.
  const bool has_atomics = type == Type::integer || type == Type::long_integer || type == Type::reference;
  if (name == "Parts" || arguments.size() != first_value + value_count * width || (is_atomic && !has_atomics))
    return {};

  // With a null base, the offset is an address outside the heap, where no reference may lie.
  Node* base = type == Type::reference ? non_null(arguments[1]) : arguments[1];
  Address address{base, 0, type, alias::unknown, arguments[2]};
  // A load keeps the unknown alias, which holds it below the checks of its offset.
  if (op == Op::store && base->is_constant(0)) address.alias = alias::outside_heap;
  if (op == Op::store && base->known_class != nullptr && base->known_class->shape == Shape::primitive_array)
    address.alias = alias_of_elements(base->known_class->component->type);
  Node* node = value_count == 0 ? access(op, address)
               : value_count == 1
                   ? access(op, address, {arguments[first_value]})
                   : access(op, address, {arguments[first_value + width], arguments[first_value]});
  node->order = order_named_by(name, is_atomic);
  // Memory outside the heap may belong to a truncated file. Then the interpreter tries again, and throws.
  if (!base->is_non_null) {
    node->state = state_before();
    node->site_kind = SiteKind::exception;
  }
  if (op == Op::load && type == Type::reference) node->slot = SlotKind::referent;  // The offset could be any.
  if (gives_success) return add(new_conditional(Op::test, Condition::equal, node, arguments[first_value]));
  return op == Op::load && type == Type::boolean
             ? add(new_conditional(Op::test, Condition::not_equal, node, graph_.int_constant(0)))
             : node;
}

}  // namespace fermata::vm::jit
