// Methods of the JDK whose usual case is a call of a short C function. Unlike a routine, that is no
// safepoint, leaves some registers alone, and lets the optimizer keep what it knows of other memory.
#include <algorithm>
#include <bit>

#include "jit/callbacks/leaf_functions.hpp"
#include "jit/parse/parser.hpp"
#include "support/math.hpp"

namespace fermata::vm::jit {
namespace {

constexpr float nearly_always = 0.999F;

constexpr std::pair<std::string_view, double (*)(double)> functions_of_one[] = {
    {"sin", java_sine}, {"cos", java_cosine}, {"tan", java_tangent},
    {"exp", std::exp},  {"log", std::log},    {"log10", java_log10},
};

Class* primitive_array_class_of(const Node* array) {
  return array->known_class != nullptr && array->known_class->shape == Shape::primitive_array
             ? array->known_class
             : nullptr;
}

}  // namespace

Parser::Intrinsic Parser::math_function(Method* method, const Arguments& arguments) {
  if (method->name == "pow") {
    return arguments[2]->is_constant(std::bit_cast<int64_t>(2.0))
               ? compute(Op::multiply, arguments[0], arguments[0])
               : call_function(Kind::f64, java_power, {arguments[0], arguments[2]});
  }
  if (method->name == "fma") {
    return method->result_type == Type::single_float
               ? call_function(Kind::f32, fmaf, {arguments[0], arguments[1], arguments[2]})
               : call_function(Kind::f64, ::fma, {arguments[0], arguments[2], arguments[4]});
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
  return choose(branch(Condition::at_most, count, longest, nullptr, nearly_always), copy_at_once,
                [&] { return call_routine(routine_for(*method), method, arguments); });
}

// StringLatin1.equals, which String also uses for wide characters.
Node* Parser::compare_strings(Method* method, const Arguments& arguments) {
  Node *one = non_null(arguments[0]), *other = non_null(arguments[1]), *length = length_of(one);
  const auto compare_elements = [&] {
    return choose(
        branch(Condition::at_most, length, graph_.int_constant(bulk_chunk_size), nullptr, nearly_always),
        [&] {
          return call_function(Kind::i32, have_equal_elements, {one, other, length});
        },
        [&] { return call_routine(routine_for(*method), method, arguments); });
  };
  return choose(branch(Condition::equal, length, length_of(other)), compare_elements,
                [&] { return graph_.int_constant(0); });
}

}  // namespace fermata::vm::jit
