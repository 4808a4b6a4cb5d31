// A chain such as   new StringBuilder().append(name).append(count).toString()   as one array of the final
// length, and no builder. That is how javac wrote + for strings before Java 9.
//
// The arguments must be computed without any effect. The whole chain then counts as one instruction:
// whichever of its guards fails, the interpreter starts again at the `new`, and the next compilation keeps
// the builder.
#include <algorithm>

#include "interpreter/translator.hpp"
#include "jit/callbacks/leaf_functions.hpp"
#include "jit/parse/parser.hpp"
#include "objects/core_classes.hpp"
#include "objects/loader.hpp"

namespace fermata::vm::jit {
namespace {

constexpr auto powers_of_ten = [] {
  std::array<uint64_t, 20> powers{1};
  for (size_t exponent = 1; exponent < powers.size(); ++exponent)
    powers[exponent] = 10 * powers[exponent - 1];
  return powers;
}();

// How many values an instruction takes, if it gives one and has no effect.
std::optional<size_t> count_operands_of_expression(Bytes bytecode, uint32_t bci) {
  const Opcode opcode = opcode_at(bytecode, bci);
  if (const auto access = local_access_at(bytecode, bci))
    return access->kind == LocalAccess::load ? std::optional<size_t>(0) : std::nullopt;
  if (is_between(opcode, Opcode::aconst_null, Opcode::ldc2_w) || opcode == Opcode::getstatic) return 0;
  if (opcode == Opcode::getfield || opcode == Opcode::arraylength) return 1;
  if (is_between(opcode, Opcode::iaload, Opcode::saload)) return 2;
  if (is_between(opcode, Opcode::iadd, Opcode::dcmpg)) return traits_of(opcode).operands.size();
  return {};
}

// With the parentheses.
std::string_view parameters_of(const Method& method) {
  return method.descriptor.substr(0, method.descriptor.find(')') + 1);
}

// Whether the method may come at this point of a chain, with that many values above the builder.
bool continues_chain(const Method& method, bool is_first, size_t argument_count) {
  const std::string_view parameters = parameters_of(method);
  if (method.is_constructor() != is_first || argument_count != (parameters == "()" ? 0 : 1)) return false;
  const bool takes_text = parameters == "(Ljava/lang/String;)";
  if (is_first) return takes_text || parameters == "()";
  return method.name == "toString" ||
         (method.name == "append" &&
          (takes_text || parameters == "(C)" || parameters == "(I)" || parameters == "(J)"));
}

}  // namespace

struct Parser::ChainCall {
  uint32_t bci;
  const Method* method;
};

struct Parser::Piece {
  Type type;  // Type::reference for text, whose value is its array. An int has become a long.
  Node* value;
  Node* size;  // A long.
};

// From the constructor to toString. Empty unless the current `new` begins a chain that has always gone well.
std::vector<Parser::ChainCall> Parser::find_chain(const Class* builder) const {
  std::vector<ChainCall> calls;
  size_t value_count = 0;
  const uint32_t second = bci_ + instruction_length(bytecode_, bci_);
  if (has_trapped() || profile_.fails_often(bci_) || opcode_at(bytecode_, second) != Opcode::dup) return {};
  for (uint32_t bci = second;; bci += instruction_length(bytecode_, bci)) {
    Instruction* instruction = translation_of(*method_).at(bci);
    const Operation operation = operation_of(instruction);
    if (outline_->block_at(bci) != Outline::no_block || profile_.fails_often(bci) ||
        operation == Operation::watched || operation == Operation::unresolved ||
        operation == Operation::call_linked)
      return {};
    if (bci == second) continue;
    if (const auto operand_count = count_operands_of_expression(bytecode_, bci)) {
      if (*operand_count > value_count) return {};
      value_count = value_count - *operand_count + 1;
      continue;
    }
    if (!is_between(opcode_at(bytecode_, bci), Opcode::invokevirtual, Opcode::invokespecial)) return {};
    const Method* method = data_cell<Method*>(instruction);
    if (method->holder != builder || !continues_chain(*method, calls.empty(), std::exchange(value_count, 0)))
      return {};
    calls.push_back({bci, method});
    if (method->name == "toString") return calls;
  }
}

// A builder's methods mostly hand over to those of its superclass, and an agent may have changed either.
bool Parser::may_skip_calls(std::span<const ChainCall> calls) {
  for (const ChainCall& call : calls) {
    for (const Class* klass : {call.method->holder, call.method->holder->super}) {
      for (const Method& method : klass->methods) {
        if (method.name != call.method->name || parameters_of(method) != parameters_of(*call.method))
          continue;
        if (method.forbids_shortcuts) return false;
        heap_.sources.insert(&method);
      }
    }
  }
  return true;
}

// False, with nothing done, if the current `new` is to be compiled as it stands.
bool Parser::parse_concatenation(Class* klass) {
  if (!is_optimizing() || klass->name != "java/lang/StringBuilder" || !klass->loader->is_boot()) return false;
  const std::vector<ChainCall> calls = find_chain(klass);
  if (calls.empty() || !may_skip_calls(calls)) return false;

  state_before();  // It stays the state of every node of the chain.
  is_in_chain_ = true;
  std::vector<Piece> pieces;
  bci_ += instruction_length(bytecode_, bci_);  // At the dup, which has no builder to copy.
  for (const ChainCall& call : calls) {
    while (block_ != nullptr && (bci_ += instruction_length(bytecode_, bci_)) != call.bci) {
      look_at_instruction();
      parse_instruction();
    }
    if (block_ == nullptr) break;  // A debugger has just set a breakpoint.
    const std::string_view parameters = parameters_of(*call.method);
    if (parameters != "()") pieces.push_back(pop_piece(type_of(parameters.substr(1))));
  }
  if (block_ != nullptr) push(concatenate(pieces));
  is_in_chain_ = false;
  return true;
}

Parser::Piece Parser::pop_piece(Type type) {
  const auto expect = [&](Condition condition, Node* left, Node* right) {
    return guard(condition, left, right, nullptr, SiteKind::unexpected);
  };
  const auto as_long = [&](Node* number) {
    return number->kind == Kind::i64 ? number : add(Op::convert, Kind::i64, {number});
  };
  Node* value = pop(kind_of(type));
  if (type == Type::character)
    return {type, expect(Condition::below, value, graph_.int_constant(UINT8_MAX + 1)),
            graph_.long_constant(1)};
  if (type != Type::reference) {
    Node* number = as_long(value);
    return {Type::long_integer, number, as_long(length_in_decimal(number))};
  }
  Node* text = expect(Condition::not_equal, value, graph_.null());
  constexpr int32_t latin1 = 0;
  expect(Condition::equal, read_field(text, *core.string->find_field("coder", "B")),
         graph_.int_constant(latin1));
  Node* bytes =
      expect(Condition::not_equal, read_field(text, *core.string->find_field("value", "[B")), graph_.null());
  return {type, bytes, as_long(length_of(bytes))};
}

// The number of bits gives the number of digits, or one less. Read without a sign, the least long's
// magnitude is right too.
Node* Parser::length_in_decimal(Node* number) {
  constexpr int32_t log10_of_two = 1233, fraction_bits = 12;
  // Zero has as many digits as one, and no other even number gains a digit by this.
  Node* magnitude = compute(Op::bit_or, add(Op::absolute, Kind::i64, {number}), graph_.long_constant(1));
  Node* bits = compute(Op::subtract, graph_.int_constant(64), add(Op::leading_zeros, Kind::i32, {magnitude}));
  Node* estimate = compute(Op::shift_unsigned, compute(Op::multiply, bits, graph_.int_constant(log10_of_two)),
                           graph_.int_constant(fraction_bits));
  Node* table = graph_.long_constant(reinterpret_cast<intptr_t>(powers_of_ten.data()));
  Node* power = access(Op::load, {table, 0, Type::long_integer, alias::unknown, estimate, 3});
  Node* digits =
      compute(Op::add, estimate, add(new_conditional(Op::test, Condition::not_below, magnitude, power)));
  return compute(Op::add, digits,
                 add(new_conditional(Op::test, Condition::less, number, graph_.long_constant(0))));
}

Node* Parser::concatenate(std::span<const Piece> pieces) {
  const auto as_int = [&](Node* number) { return add(Op::convert, Kind::i32, {number}); };
  std::vector<Node*> offsets{graph_.long_constant(0)};
  for (const Piece& piece : pieces) offsets.push_back(compute(Op::add, offsets.back(), piece.size));
  // A long text needs polls, and the JDK may give a shared string for an empty one.
  guard(Condition::below, compute(Op::add, offsets.back(), graph_.long_constant(-1)),
        graph_.long_constant(bulk_chunk_size), nullptr, SiteKind::unexpected);

  Node* bytes = allocate(primitive_array_class(Type::byte), as_int(offsets.back()));
  const uint8_t written = alias_of_elements(Type::byte);
  for (size_t index = 0; const auto& [type, value, size] : pieces) {
    Node* offset = offsets[index++];
    if (type == Type::character) {
      access(Op::store, {bytes, Object::elements_offset, Type::byte, written, as_int(offset)}, {value});
    } else if (type == Type::long_integer) {
      call_function(Kind::none, write_in_decimal, {bytes, offset, size, value}, written);
    } else if (size->is_constant() && size->value <= few_bytes) {
      copy_few_bytes(value, graph_.int_constant(0), bytes, as_int(offset), size->value);
    } else {
      call_function(Kind::none, copy_elements, {value, graph_.long_constant(0), bytes, offset, size},
                    written);
    }
  }
  Node* string = allocate(core.string, nullptr);
  write_field(string, *core.string->find_field("value", "[B"), bytes);
  fence(MemoryOrder::publication);
  return string;
}

}  // namespace fermata::vm::jit
