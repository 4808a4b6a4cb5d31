// The operations of a translated method.
//
// A translation is an array of 8-byte cells, which have nothing to do with those of
// runtime/allocation/cells.hpp. Each bytecode becomes one cell with an Instruction, followed by data cells
// where noted.
//
// An operation that needs resolving starts as `unresolved` and is rewritten once: operands
// first, and then the operation. A fused operation replaces only the first of the instructions that it stands
// for. It reads their operands in place, and runs the first alone whenever anything is unusual, so branches
// and exceptions never notice it.
#pragma once

#include <cstdint>

#include "objects/members.hpp"

// Families in the order of their bytecodes. `small` and `operand` are unused unless noted.
// clang-format off
#define FERMATA_CONDITIONS(X, prefix) \
  X(prefix##equal) X(prefix##not_equal) X(prefix##less) X(prefix##at_least) X(prefix##greater) X(prefix##at_most)
#define FERMATA_ELEMENTS(X, prefix) \
  X(prefix##int) X(prefix##wide) X(prefix##reference) X(prefix##byte) X(prefix##char) X(prefix##short)
#define FERMATA_INT_OPERATORS(X, prefix) \
  X(prefix##add) X(prefix##subtract) X(prefix##multiply) X(prefix##shift_left) X(prefix##shift_right) \
  X(prefix##shift_unsigned) X(prefix##and) X(prefix##or) X(prefix##xor)
#define FERMATA_FLOAT_OPERATORS(X, prefix) \
  X(prefix##add) X(prefix##subtract) X(prefix##multiply) X(prefix##divide) X(prefix##remainder) X(prefix##negate)

#define FERMATA_OPERATIONS(X) \
  X(unresolved) X(nothing) \
  /* Covers another operation. See watched_instructions.hpp. */ \
  X(watched) \
  /* operand: the value. The others have it, or the address of its cell, in a data cell. */ \
  X(constant) X(constant_long_form) X(constant_wide) X(constant_cell) \
  /* operand: the local. increment adds the data cell; increment_small adds `small`. */ \
  X(load) X(load_wide) X(store) X(store_wide) X(increment) X(increment_small) \
  X(pop) X(pop2) X(dup) X(dup_x1) X(dup_x2) X(dup2) X(dup2_x1) X(dup2_x2) X(swap) \
  FERMATA_INT_OPERATORS(X, int_) X(int_divide) X(int_remainder) X(int_negate) \
  FERMATA_INT_OPERATORS(X, long_) X(long_divide) X(long_remainder) X(long_negate) \
  FERMATA_FLOAT_OPERATORS(X, float_) FERMATA_FLOAT_OPERATORS(X, double_) \
  X(i2l) X(i2f) X(i2d) X(l2i) X(l2f) X(l2d) X(f2i) X(f2l) X(f2d) X(d2i) X(d2l) X(d2f) X(i2b) X(i2c) X(i2s) \
  /* operand: the result if unordered. */ \
  X(long_compare) X(float_compare) X(double_compare) \
  /* operand: the distance in cells, which only jump_back and count_loop may have negative. */ \
  /* count_loop has its counter in a data cell. */ \
  FERMATA_CONDITIONS(X, if_zero_) FERMATA_CONDITIONS(X, if_) X(if_same) X(if_not_same) X(if_null) X(if_not_null) \
  X(jump) X(jump_back) X(count_loop) \
  /* operand: the number of cases. Then a SwitchCase for the default, and one for each case. */ \
  X(table_switch) X(lookup_switch) \
  X(return_nothing) X(return_value) X(return_wide) X(return_boolean) \
  FERMATA_ELEMENTS(X, element_) FERMATA_ELEMENTS(X, set_element_) X(array_length) \
  /* operand: the offset. The volatile forms have the Type in `small`. */ \
  FERMATA_ELEMENTS(X, field_) FERMATA_ELEMENTS(X, set_field_) X(set_field_boolean) \
  X(referent) X(volatile_field) X(set_volatile_field) \
  /* data cell: the address. small: the Type. operand: whether it is volatile. */ \
  X(static_int) X(static_wide) X(static_reference) X(any_static) X(set_any_static) \
  /* small: the argument slots. operand: the table index, or the id of a class that the receiver must */ \
  /* have. Data cells: the Method or LinkedCall, and a ReceiverProfile. */ \
  X(call_static) X(call_direct) X(call_direct_checked) X(call_virtual) X(call_interface) X(call_checked) \
  X(call_linked) X(call_empty_constructor) \
  /* operand: the class id. new_multi_array has the dimensions in `small`. */ \
  X(new_object) X(new_array) X(new_multi_array) X(check_cast) X(instance_of) \
  X(raise) X(monitor_enter) X(monitor_exit) \
  /* Before the first bytecode, in this order. Without a compiler, `nothing` stands for the second. */ \
  X(enter_synchronized) X(count_call) \
  /* Before a return from Object.<init>. */ \
  X(make_finalizable) \
  /* Fused. */ \
  X(load_load) X(load_constant) X(store_load) X(increment_jump_back) X(load_array_length) \
  X(load_field_int) X(load_field_reference) X(load_if_null) X(load_if_not_null) \
  FERMATA_INT_OPERATORS(X, load_int_) FERMATA_INT_OPERATORS(X, constant_int_) \
  FERMATA_CONDITIONS(X, load_if_zero_) FERMATA_CONDITIONS(X, load_if_) FERMATA_CONDITIONS(X, constant_if_) \
  FERMATA_CONDITIONS(X, load_load_if_) FERMATA_CONDITIONS(X, load_constant_if_) \
  FERMATA_ELEMENTS(X, load_element_) FERMATA_ELEMENTS(X, load_load_element_)
// clang-format on

namespace fermata::vm {

#define FERMATA_ENUMERATOR(name) name,
enum class Operation : uint8_t { FERMATA_OPERATIONS(FERMATA_ENUMERATOR) };
#undef FERMATA_ENUMERATOR

constexpr Operation operator+(Operation first, int steps) {
  return static_cast<Operation>(static_cast<int>(first) + steps);
}

// The places in a FERMATA_ELEMENTS family, to add to its first member. A float moves as an int does, a long
// and a double are wide, and a boolean moves as a byte.
namespace element_kind {
constexpr int integer = 0, wide = 1, reference = 2, byte = 3, character = 4, short_integer = 5;
}

// An operation that does only the first instruction's work.
constexpr Operation unfused(Operation operation) {
  using enum Operation;
  if (operation < load_load) return operation;
  if (operation == store_load) return store;
  if (operation == increment_jump_back) return increment_small;
  const bool starts_with_constant = (operation >= constant_int_add && operation <= constant_int_xor) ||
                                    (operation >= constant_if_equal && operation <= constant_if_at_most);
  return starts_with_constant ? constant : load;
}

constexpr int call_cells = 3;

// The `small` of an unresolved getfield whose previous cell is a plain load.
constexpr uint8_t follows_load = 1;

// In a table switch, the default's key is the lowest.
struct SwitchCase {
  int32_t key, distance;
};

// The classes that a call has met, as hints: threads race to write them, and a class may be unloaded.
struct ReceiverProfile {
  static constexpr uint32_t many = UINT32_MAX;
  uint32_t first, second;
};

template <typename T>
T& data_cell(Instruction* instruction, int index = 1) {
  static_assert(sizeof(T) == sizeof(Instruction));  // NOLINT(bugprone-sizeof-expression)
  return *reinterpret_cast<T*>(instruction + index);
}

inline Operation operation_of(const Instruction* instruction) {
  // Pairs with publish_operation, so that the operands are seen.
  return static_cast<Operation>(__atomic_load_n(&instruction->operation, __ATOMIC_ACQUIRE));
}

inline void publish_operation(Instruction* instruction, Operation operation) {
  __atomic_store_n(&instruction->operation, static_cast<uint8_t>(operation), __ATOMIC_RELEASE);
}

}  // namespace fermata::vm
