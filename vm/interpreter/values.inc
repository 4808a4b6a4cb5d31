// Part of the dispatch loop: constants, locals, the operand stack and arithmetic.
// clang-format off

do_nothing: NEXT(1);
do_constant: *top++ = constant_operand(pc); NEXT(1);
do_constant_long_form: *top++ = data_cell<Slot>(pc); NEXT(2);
do_constant_wide: *top = data_cell<Slot>(pc); top += 2; NEXT(2);
do_constant_cell: push(top, load_reference(data_cell<HeapSlot*>(pc))); NEXT(2);

do_load: *top++ = locals[pc->operand]; NEXT(1);
do_load_wide: *top = locals[pc->operand]; top += 2; NEXT(1);
do_store: locals[pc->operand] = *--top; NEXT(1);
do_store_wide: top -= 2; locals[pc->operand] = *top; NEXT(1);
do_load_load: top[0] = locals[pc[0].operand]; top[1] = locals[pc[1].operand]; top += 2; NEXT(2);
do_load_constant: top[0] = locals[pc->operand]; top[1] = constant_operand(pc + 1); top += 2; NEXT(2);
do_store_load: locals[pc[0].operand] = top[-1]; top[-1] = locals[pc[1].operand]; NEXT(2);

#define INCREMENT(amount) locals[pc->operand] = Slot::of(locals[pc->operand].as<uint32_t>() + (amount))
do_increment: INCREMENT(data_cell<Slot>(pc).as<uint32_t>()); NEXT(2);
do_increment_small: INCREMENT(static_cast<int8_t>(pc->small)); NEXT(1);
do_increment_jump_back: INCREMENT(static_cast<int8_t>(pc->small)); POLL_AND_NEXT(1 + pc[1].operand);

do_pop: top -= 1; NEXT(1);
do_pop2: top -= 2; NEXT(1);
do_dup: top[0] = top[-1]; top += 1; NEXT(1);
do_dup_x1: top[0] = top[-1]; top[-1] = top[-2]; top[-2] = top[0]; top += 1; NEXT(1);
do_dup_x2: top[0] = top[-1]; top[-1] = top[-2]; top[-2] = top[-3]; top[-3] = top[0]; top += 1; NEXT(1);
do_dup2: top[0] = top[-2]; top[1] = top[-1]; top += 2; NEXT(1);
do_dup2_x1:
  top[1] = top[-1]; top[0] = top[-2]; top[-1] = top[-3];
  top[-2] = top[1]; top[-3] = top[0]; top += 2; NEXT(1);
do_dup2_x2:
  top[1] = top[-1]; top[0] = top[-2]; top[-1] = top[-3]; top[-2] = top[-4];
  top[-3] = top[1]; top[-4] = top[0]; top += 2; NEXT(1);
do_swap: std::swap(top[-1], top[-2]); NEXT(1);

// Each expression is in `left` and `right`. Integers are unsigned where they may wrap.
#define BINARY(name, Left, RightSource, cells, expression) \
  do_##name: { const auto right = RightSource; const auto left = pop<Left>(top); push<Left>(top, expression); NEXT(cells); }
#define INT_OPERATOR(name, T, expression) \
  BINARY(int_##name, T, pop<T>(top), 1, expression) \
  BINARY(load_int_##name, T, locals[pc->operand].as<T>(), 2, expression) \
  BINARY(constant_int_##name, T, static_cast<T>(pc->operand), 2, expression)
#define INTEGER_OPERATOR(name, expression) \
  INT_OPERATOR(name, uint32_t, expression) \
  BINARY(long_##name, uint64_t, pop<uint64_t>(top), 1, expression)
#define SHIFT(name, Int, Long, symbol) \
  INT_OPERATOR(name, Int, left symbol (right & 31)) \
  BINARY(long_##name, Long, pop<int32_t>(top), 1, left symbol (right & 63))
#define FLOAT_OPERATOR(name, expression) \
  BINARY(float_##name, float, pop<float>(top), 1, expression) \
  BINARY(double_##name, double, pop<double>(top), 1, expression)

INTEGER_OPERATOR(add, left + right)
INTEGER_OPERATOR(subtract, left - right)
INTEGER_OPERATOR(multiply, left * right)
INTEGER_OPERATOR(and, left & right)
INTEGER_OPERATOR(or, left | right)
INTEGER_OPERATOR(xor, left ^ right)
SHIFT(shift_left, uint32_t, uint64_t, <<)
SHIFT(shift_right, int32_t, int64_t, >>)
SHIFT(shift_unsigned, uint32_t, uint64_t, >>)
FLOAT_OPERATOR(add, left + right)
FLOAT_OPERATOR(subtract, left - right)
FLOAT_OPERATOR(multiply, left * right)
FLOAT_OPERATOR(divide, left / right)
FLOAT_OPERATOR(remainder, std::fmod(left, right))

#define DIVISION(name, T, function) \
  do_##name: { \
    if (UNLIKELY(top[-slots_of<T>].as<T>() == 0)) goto division_by_zero; \
    const T right = pop<T>(top), left = pop<T>(top); \
    push(top, function(left, right)); \
    NEXT(1); \
  }
DIVISION(int_divide, int32_t, java_divide)
DIVISION(int_remainder, int32_t, java_remainder)
DIVISION(long_divide, int64_t, java_divide)
DIVISION(long_remainder, int64_t, java_remainder)
division_by_zero:
  RAISE(new_throwable(thread, errors::arithmetic, "/ by zero"));

#define UNARY(name, From, To, expression) \
  do_##name: { const auto value = pop<From>(top); push(top, static_cast<To>(expression)); NEXT(1); }
UNARY(int_negate, uint32_t, uint32_t, 0 - value)
UNARY(long_negate, uint64_t, uint64_t, 0 - value)
UNARY(float_negate, float, float, -value)
UNARY(double_negate, double, double, -value)
UNARY(i2l, int32_t, int64_t, value)
UNARY(i2f, int32_t, float, value)
UNARY(i2d, int32_t, double, value)
UNARY(l2i, int64_t, int32_t, value)
UNARY(l2f, int64_t, float, value)
UNARY(l2d, int64_t, double, value)
UNARY(f2i, float, int32_t, java_truncate<int32_t>(value))
UNARY(f2l, float, int64_t, java_truncate<int64_t>(value))
UNARY(f2d, float, double, value)
UNARY(d2i, double, int32_t, java_truncate<int32_t>(value))
UNARY(d2l, double, int64_t, java_truncate<int64_t>(value))
UNARY(d2f, double, float, value)
UNARY(i2b, int32_t, int8_t, value)
UNARY(i2c, int32_t, uint16_t, value)
UNARY(i2s, int32_t, int16_t, value)

#define COMPARISON(name, T) \
  do_##name: { const T right = pop<T>(top), left = pop<T>(top); push(top, java_compare(left, right, pc->operand)); NEXT(1); }
COMPARISON(long_compare, int64_t)
COMPARISON(float_compare, float)
COMPARISON(double_compare, double)
// clang-format on
