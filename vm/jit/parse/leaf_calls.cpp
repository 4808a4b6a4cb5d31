// Methods of the JDK whose usual case is a call of a short C function. Unlike a routine, that is no
// safepoint, leaves some registers alone, and lets the optimizer keep what it knows of other memory.
#include <algorithm>
#include <bit>

#include "jit/callbacks/leaf_functions.hpp"
#include "jit/parse/parser.hpp"
#include "support/math.hpp"

namespace fermata::vm::jit {
namespace {

constexpr std::pair<std::string_view, double (*)(double)> functions_of_one[] = {
    {"sin", java_sine}, {"cos", java_cosine}, {"tan", java_tangent},
    {"exp", std::exp},  {"log", std::log},    {"log10", java_log10},
};

Class* primitive_array_class_of(const Node* array) {
  return array->known_class != nullptr && array->known_class->shape == Shape::primitive_array
             ? array->known_class
             : nullptr;
}

uint8_t alias_written_by(const Leaf& leaf, const Method& method, const Arguments& arguments) {
  if (leaf.written)
    return leaf.written == Type::nothing ? alias::immutable : alias_of_elements(*leaf.written);
  if (method.name != "arraycopy") return alias::unknown;
  // Its arrays have the same sort of element.
  for (const Node* argument : arguments) {
    if (argument->known_class != nullptr && argument->known_class->is_array())
      return alias_of_elements(argument->known_class->component->type);
  }
  return alias::unknown;
}

}  // namespace

// The leaf first, if there is one. Until it has declined here, the code has no other way.
Node* Parser::call_implementation(const Implementation& implementation, Method* method,
                                  const Arguments& arguments) {
  const Leaf& leaf = implementation.leaf;
  if (leaf.address == nullptr || is_profiling()) return call_routine(method, arguments);
  Node* given = add(Op::call_function, leaf.allocates ? Kind::reference : Kind::i64);
  given->value = leaf.address();
  given->alias = alias_written_by(leaf, *method, arguments);
  if (leaf.allocates) given->inputs.push_back(graph_.thread());
  std::ranges::copy_if(arguments, std::back_inserter(given->inputs),
                       [](const Node* argument) { return argument != nullptr; });

  // It declines whenever the thread's buffer is used up, and the routine would too.
  if (leaf.allocates) {
    fence(MemoryOrder::publication);
    Node* call = nullptr;
    Node* object = choose(
        branch(Condition::not_equal, given, graph_.null(), nullptr, nearly_always), [&] { return given; },
        [&] { return call = emit_call(Op::call, method, arguments); });
    object->know_as_much_as(method->name == "clone" ? *arguments[0] : *call);
    return object;
  }
  const auto result = [&] {
    return method->result_type == Type::nothing ? graph_.constant(Kind::none, 0)
                                                : add(Op::convert, Kind::i32, {given});
  };
  if (!has_trapped()) {
    guard(Condition::at_least, given, graph_.long_constant(0), nullptr, SiteKind::unexpected);
    return result();
  }
  return choose(branch(Condition::at_least, given, graph_.long_constant(0), nullptr, nearly_always), result,
                [&] { return call_routine(method, arguments); });
}

Parser::Intrinsic Parser::math_function(Method* method, const Arguments& arguments) {
  if (method->name == "pow") {
    return arguments[2]->is_constant(std::bit_cast<int64_t>(2.0))
               ? compute(Op::multiply, arguments[0], arguments[0])
               : call_function(Kind::f64, java_power, {arguments[0], arguments[2]});
  }
  for (const auto& [name, function] : functions_of_one) {
    if (method->name == name) return call_function(Kind::f64, function, {arguments[0]});
  }
  return {};
}

// System.arraycopy. If it ever throws, it is compiled as a call the next time.
Parser::Intrinsic Parser::copy_primitives(Method* method, const Arguments& arguments) {
  Class* klass = primitive_array_class_of(arguments[0]);
  if (klass == nullptr) klass = primitive_array_class_of(arguments[2]);
  if (klass == nullptr || is_profiling() || has_trapped()) return {};
  const auto check = [&](Condition condition, Node* left, Node* right, Class* wanted = nullptr) {
    return guard(condition, left, right, wanted, SiteKind::unexpected);
  };
  Node *from_index = arguments[1], *to_index = arguments[3], *count = arguments[4];
  check(Condition::at_least, compute(Op::bit_or, compute(Op::bit_or, from_index, to_index), count),
        graph_.int_constant(0));
  const auto checked_array = [&](Node* array, Node* index) {
    array = check(Condition::exactly, check(Condition::not_equal, array, graph_.null()), nullptr, klass);
    check(Condition::at_most, count, compute(Op::subtract, length_of(array), index));
    return array;
  };
  Node *from = checked_array(arguments[0], from_index), *to = checked_array(arguments[2], to_index);

  const auto is_few_bytes = [&](const Node* number) {
    return number->is_constant() && number->value >= 0 && number->value <= few_bytes &&
           klass->component->type == Type::byte;
  };
  if (is_few_bytes(count)) {
    copy_few_bytes(from, from_index, to, to_index, count->value);
    return nullptr;
  }
  const auto bytes = [&](Node* elements) {
    return compute(Op::shift_left, add(Op::convert, Kind::i64, {elements}),
                   graph_.int_constant(klass->element_shift));
  };
  Node* longest = graph_.int_constant(static_cast<int32_t>(bulk_chunk_size >> klass->element_shift));
  const auto copy_at_once = [&] {
    return call_function(Kind::none, copy_elements,
                         {from, bytes(from_index), to, bytes(to_index), bytes(count)},
                         alias_of_elements(klass->component->type));
  };
  Node* const nothing = graph_.constant(Kind::none, 0);
  const auto copy_any = [&] {
    choose(branch(Condition::at_most, count, longest, nullptr, nearly_always), copy_at_once,
           [&] { return call_routine(method, arguments); });
    return nothing;
  };
  // A constant array is mostly copied whole, though for a string only later passes may see that.
  if (Node* whole = from->is_object() ? length_of(from) : nullptr; whole != nullptr && is_few_bytes(whole)) {
    const auto copy_whole = [&] {
      copy_few_bytes(from, from_index, to, to_index, whole->value);
      return nothing;
    };
    return choose(branch(Condition::equal, count, whole, nullptr, mostly), copy_whole, copy_any);
  }
  copy_any();
  return nullptr;
}

// As when a constant string is appended. The last word may overlap the one before, and all are read first.
void Parser::copy_few_bytes(Node* from, Node* from_index, Node* to, Node* to_index, int64_t count) {
  const Type type = count >= 8   ? Type::long_integer
                    : count >= 4 ? Type::integer
                    : count >= 2 ? Type::character
                                 : Type::byte;
  const int64_t width = size_of(type);
  std::vector<std::pair<int64_t, Node*>> words;
  for (int64_t start = 0; start < count; start += width) {
    const int64_t offset = Object::elements_offset + std::min(start, count - width);
    // The unknown alias keeps the load below the checks.
    words.emplace_back(offset, access(Op::load, {from, offset, type, alias::unknown, from_index}));
  }
  for (const auto& [offset, word] : words)
    access(Op::store, {to, offset, type, alias_of_elements(Type::byte), to_index}, {word});
}

}  // namespace fermata::vm::jit
