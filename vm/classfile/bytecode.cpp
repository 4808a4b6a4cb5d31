// The table of opcodes, and the decoding that rests on it.
#include "classfile/bytecode.hpp"

#include <array>

#include "classfile/descriptor.hpp"

namespace fermata::vm {
namespace {

using enum Opcode;

// Consecutive opcodes of one length. `effects` gives each one's operands, '>' and result, separated by
// spaces, and repeats when it runs out.
struct Family {
  Opcode first, last;
  uint8_t length;
  std::string_view effects;
};

constexpr Family families[] = {
    {nop, dconst_1, 1, ">V >A >I >I >I >I >I >I >I >J >J >F >F >F >D >D"},
    {bipush, bipush, 2, ">I"},
    {sipush, sipush, 3, ">I"},
    {ldc, ldc, 2, ">V"},
    {ldc_w, ldc2_w, 3, ">V"},
    {iload, aload, 2, ">I >J >F >D >A"},
    {iload_0, aload_3, 1, ">I >I >I >I >J >J >J >J >F >F >F >F >D >D >D >D >A >A >A >A"},
    {iaload, saload, 1, "AI>I AI>J AI>F AI>D AI>A AI>I AI>I AI>I"},
    {istore, astore, 2, "I>V J>V F>V D>V A>V"},
    {istore_0, astore_3, 1,
     "I>V I>V I>V I>V J>V J>V J>V J>V F>V F>V F>V F>V D>V D>V D>V D>V A>V A>V A>V A>V"},
    {iastore, sastore, 1, "AII>V AIJ>V AIF>V AID>V AIA>V AII>V AII>V AII>V"},
    {pop, swap, 1, ">V"},
    {iadd, drem, 1, "II>I JJ>J FF>F DD>D"},
    {ineg, dneg, 1, "I>I J>J F>F D>D"},
    {ishl, lushr, 1, "II>I JI>J"},
    {iand, lxor, 1, "II>I JJ>J"},
    {iinc, iinc, 3, ">V"},
    {i2l, i2s, 1, "I>J I>F I>D J>I J>F J>D F>I F>J F>D D>I D>J D>F I>I I>I I>I"},
    {lcmp, dcmpg, 1, "JJ>I FF>I FF>I DD>I DD>I"},
    {ifeq, ifle, 3, "I>V"},
    {if_icmpeq, if_icmple, 3, "II>V"},
    {if_acmpeq, jsr, 3, "AA>V AA>V >V >A"},
    {ret, ret, 2, ">V"},
    {tableswitch, lookupswitch, 0, "I>V"},
    {ireturn, return_, 1, "I>V J>V F>V D>V A>V >V"},
    {getstatic, invokestatic, 3, ">V >V A>V A>V A>V A>V >V"},
    {invokeinterface, invokedynamic, 5, "A>V >V"},
    {new_, new_, 3, ">A"},
    {newarray, newarray, 2, "I>A"},
    {anewarray, anewarray, 3, "I>A"},
    {arraylength, athrow, 1, "A>I A>V"},
    {checkcast, instanceof, 3, "A>A A>I"},
    {monitorenter, monitorexit, 1, "A>V"},
    {multianewarray, multianewarray, 4, ">A"},
    {ifnull, ifnonnull, 3, "A>V"},
    {goto_w, jsr_w, 5, ">V >A"},
};

constexpr auto opcode_traits = [] {
  std::array<OpcodeTraits, opcode_count> table{};
  for (const Family& family : families) {
    size_t start = 0;
    for (int opcode = distance(nop, family.first); opcode <= distance(nop, family.last); ++opcode) {
      size_t arrow = start;
      while (family.effects[arrow] != '>') ++arrow;
      table[opcode] = {family.length, family.effects.substr(start, arrow - start), family.effects[arrow + 1]};
      start = arrow + 3 < family.effects.size() ? arrow + 3 : 0;
    }
  }
  return table;
}();

}  // namespace

const OpcodeTraits& traits_of(Opcode opcode) { return opcode_traits[static_cast<size_t>(opcode)]; }

uint32_t instruction_length(Bytes bytecode, uint32_t bci) {
  const Opcode opcode = opcode_at(bytecode, bci);
  if (const uint32_t length = traits_of(opcode).length; length != 0) return length;
  if (opcode == wide) return opcode_at(bytecode, bci + 1) == iinc ? 6 : 4;
  return Switch::operands_start(bci) - bci + Switch(bytecode, bci).operands_size();
}

std::optional<LocalAccess> local_access_at(Bytes bytecode, uint32_t bci) {
  const bool is_wide = opcode_at(bytecode, bci) == wide;
  const Opcode opcode = opcode_at(bytecode, is_wide ? bci + 1 : bci);
  const auto operand = [&]() -> uint16_t {
    return is_wide ? read_u2(&bytecode[bci + 2]) : bytecode[bci + 1];
  };
  const auto slot = [&](Opcode first_short_form) -> uint16_t {
    return opcode < first_short_form ? operand() : distance(first_short_form, opcode) % 4;
  };
  if (is_between(opcode, iload, aload_3))
    return LocalAccess{LocalAccess::load, traits_of(opcode).result, slot(iload_0)};
  if (is_between(opcode, istore, astore_3))
    return LocalAccess{LocalAccess::store, traits_of(opcode).operands[0], slot(istore_0)};
  if (opcode == iinc) return LocalAccess{LocalAccess::increment, 'I', operand()};
  if (opcode == ret) return LocalAccess{LocalAccess::ret, 'A', operand()};
  return std::nullopt;
}

std::string_view loadable_descriptor(const ConstantPool& constants, uint16_t index) {
  switch (index < constants.size() ? constants[index].tag : Tag::unusable) {
    case Tag::int_value: return "I";
    case Tag::float_value: return "F";
    case Tag::long_value: return "J";
    case Tag::double_value: return "D";
    case Tag::class_name: return "Ljava/lang/Class;";
    case Tag::string: return "Ljava/lang/String;";
    case Tag::method_handle: return "Ljava/lang/invoke/MethodHandle;";
    case Tag::method_type: return "Ljava/lang/invoke/MethodType;";
    case Tag::dynamic: return constants.name_and_type_of(index).descriptor;
    default: return {};
  }
}

std::optional<Shuffle> shuffle_of(Opcode opcode) {
  static constexpr Shuffle shuffles[] = {{1, ""},     {2, ""},      {1, "00"},     {2, "101"}, {3, "2012"},
                                         {2, "0101"}, {3, "12012"}, {4, "230123"}, {2, "10"}};
  if (!is_between(opcode, pop, swap)) return std::nullopt;
  return shuffles[distance(pop, opcode)];
}

StackEffect stack_effect_at(const ConstantPool& constants, Bytes bytecode, uint32_t bci) {
  const Opcode opcode = opcode_at(bytecode, opcode_at(bytecode, bci) == wide ? bci + 1 : bci);
  const OpcodeTraits& traits = traits_of(opcode);
  uint32_t popped = 0;
  char result = traits.result;
  for (const char operand : traits.operands) popped += slots_for(operand);
  if (is_between(opcode, ldc, ldc2_w)) {
    result = loadable_descriptor(constants, constant_index_at(bytecode, bci))[0];
  } else if (is_between(opcode, getstatic, invokedynamic)) {
    const std::string_view descriptor =
        constants.name_and_type_of(constant_index_at(bytecode, bci)).descriptor;
    if (opcode == getstatic || opcode == getfield) {
      result = descriptor[0];
    } else if (opcode == putstatic || opcode == putfield) {
      popped += slots_for(descriptor[0]);
    } else {
      result =
          for_each_parameter(descriptor, [&](std::string_view type) { popped += slots_for(type[0]); })[0];
    }
  } else if (opcode == multianewarray) {
    popped = bytecode[bci + 3];
  }
  return {popped, slots_for(result), result == 'A' || is_reference_type(result)};
}

}  // namespace fermata::vm
