// The natives of java.lang.Class that read the VM's Class. For a constant mirror most answers are constants.
#include "jit/parse/parser.hpp"
#include "objects/core_classes.hpp"

namespace fermata::vm::jit {

Parser::Intrinsic Parser::class_question(Method* method, const Arguments& arguments) {
  Class* klass = heap_.mirrored_class(arguments[0]);
  const Intrinsic answer = klass != nullptr ? ask_known_class(method->name, klass, arguments) : Intrinsic();
  return answer ? answer : ask_unknown_class(method, arguments);
}

Parser::Intrinsic Parser::ask_known_class(std::string_view name, Class* klass, const Arguments& arguments) {
  const auto truth = [&](bool holds) { return graph_.int_constant(holds ? 1 : 0); };
  if (name == "isArray") return truth(klass->is_array());
  if (name == "isPrimitive") return truth(klass->is_primitive());
  if (name == "getModifiers") return graph_.int_constant(klass->modifiers);
  if (name == "isInterface") return truth(klass->is_interface());
  if (name == "isAssignableFrom") {
    const Class* other = heap_.mirrored_class(arguments[1]);
    return other != nullptr ? truth(other->is_subtype_of(klass)) : Intrinsic();
  }
  if (klass->is_primitive()) return {};
  if (name == "isInstance")
    return add(new_conditional(Op::test, Condition::instance, arguments[1], nullptr, klass));
  if (name == "cast") return guard(Condition::castable, arguments[1], nullptr, klass);
  return {};
}

Node* Parser::class_behind(Node* mirror) {
  return access(Op::load,
                {mirror, HeapView::offset_in(core.klass, "vm_class"), Type::long_integer, alias::immutable});
}

Parser::Intrinsic Parser::ask_unknown_class(Method* method, const Arguments& arguments) {
  const auto member = [&](size_t offset, Type type) {
    return access(Op::load, {class_behind(arguments[0]), static_cast<int64_t>(offset), type, alias::unknown});
  };
  const auto differs = [&](Node* value, int64_t number) {
    return add(new_conditional(Op::test, Condition::not_equal, value, graph_.constant(value->kind, number)));
  };
  const std::string_view name = method->name;
  if (name == "isArray") return differs(member(offsetof(Class, component), Type::long_integer), 0);
  if (name == "isPrimitive")
    return differs(member(offsetof(Class, type), Type::byte), static_cast<char>(Type::reference));
  if (name == "isHidden") return member(offsetof(Class, is_hidden), Type::boolean);
  if (name == "isInterface")
    return differs(compute(Op::bit_and, member(offsetof(Class, flags), Type::character),
                           graph_.int_constant(access::is_interface)),
                   0);
  if (name == "getSuperclass") return superclass_of(arguments[0]);
  if (name == "getModifiers") return member(offsetof(Class, modifiers), Type::character);
  if (name == "isAssignableFrom") {
    Node* candidate = class_behind(non_null(arguments[1]));
    return test_subtype(candidate, arguments[0]);
  }
  if (name != "isInstance") return {};
  const auto test_object = [&] {
    Node* candidate = add(Op::class_of, Kind::i64, {refine(arguments[1], nullptr)});
    return test_subtype(candidate, arguments[0]);
  };
  return choose(branch(Condition::not_equal, arguments[1], graph_.null(), nullptr, mostly), test_object,
                [&] { return graph_.int_constant(0); });
}

// Array.getLength. If it ever throws, it is compiled as a call the next time.
Parser::Intrinsic Parser::length_of_unknown_array(Node* object) {
  if (has_trapped()) return {};
  object = guard(Condition::not_equal, object, graph_.null(), nullptr, SiteKind::unexpected);
  Node* component = access(Op::load, {add(Op::class_of, Kind::i64, {object}), offsetof(Class, component),
                                      Type::long_integer, alias::immutable});
  guard(Condition::not_equal, component, graph_.long_constant(0), nullptr, SiteKind::unexpected);
  // The unknown alias keeps the load below that check.
  return access(Op::load, {object, offsetof(Object, length), Type::integer, alias::unknown});
}

// To the VM, an interface extends Object.
Node* Parser::superclass_of(Node* mirror) {
  const auto member = [&](Node* klass, int64_t offset, Type type) {
    return access(Op::load, {klass, offset, type, alias::unknown});
  };
  const auto none = [&] { return graph_.null(); };
  Node *klass = class_behind(mirror), *super = member(klass, offsetof(Class, super), Type::long_integer);
  Node* interface_bit = compute(Op::bit_and, member(klass, offsetof(Class, flags), Type::character),
                                graph_.int_constant(access::is_interface));
  const auto of_class = [&] {
    return choose(
        branch(Condition::not_equal, super, graph_.long_constant(0), nullptr, mostly),
        [&] { return member(super, offsetof(Class, mirror_object), Type::reference); }, none);
  };
  return choose(branch(Condition::equal, interface_bit, graph_.int_constant(0), nullptr, mostly), of_class,
                none);
}

// `candidate` is the address of a Class.
Node* Parser::test_subtype(Node* candidate, Node* mirror) {
  Node* wanted = class_behind(mirror);
  const Class* known = heap_.mirrored_class(mirror);
  if (known == nullptr || known->display_index == Class::display_size)
    return add(new_conditional(Op::test, Condition::subclass, candidate, wanted));
  const auto entry = static_cast<int64_t>(offsetof(Class, display) + known->display_index * sizeof(Class*));
  return add(new_conditional(Op::test, Condition::equal,
                             access(Op::load, {candidate, entry, Type::long_integer, alias::unknown}),
                             wanted));
}

}  // namespace fermata::vm::jit
