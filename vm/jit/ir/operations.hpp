// The operations of the compiler's intermediate form. Inputs are in parentheses.
#pragma once

#include <cstdint>

namespace fermata::vm::jit {

// An int or float is kept with its upper half zero.
enum class Kind : uint8_t { none, i32, i64, f32, f64, reference };

constexpr bool is_real(Kind kind) { return kind == Kind::f32 || kind == Kind::f64; }
constexpr bool is_wide(Kind kind) { return kind == Kind::i64 || kind == Kind::f64; }

namespace trait {
constexpr uint8_t pure = 1;  // Depends on its inputs alone, and does nothing else.
constexpr uint8_t commutative = 2;
constexpr uint8_t safepoint = 4;  // Objects may move here. Has a state.
constexpr uint8_t calls = 8;      // No register survives it.
constexpr uint8_t orders = 16;    // Memory may have changed in any way.
constexpr uint8_t ends_block = 32;
}  // namespace trait

// clang-format off
#define FERMATA_JIT_OPERATIONS(X) \
  X(constant, pure)        /* `value` is the bits, or the number of an object. In no block. */ \
  X(parameter, 0)          /* `value` is the slot. */ \
  X(phi, 0)                /* One input for each predecessor. */ \
  X(anchor, 0)             /* Stands for the branch that leads to its block. */ \
  X(refine, pure)          /* (value, proof): the value, with what the proof has shown about it. */ \
  X(thread, pure)          /* The address of the JavaThread. */ \
  X(add, pure | commutative) X(subtract, pure) X(multiply, pure | commutative) \
  X(divide, pure) X(remainder, pure)  /* An integer divisor is not 0. No remainder is real. */ \
  X(bit_and, pure | commutative) X(bit_or, pure | commutative) X(bit_xor, pure | commutative) \
  X(shift_left, pure) X(shift_right, pure) X(shift_unsigned, pure) X(rotate_left, pure) \
  X(minimum, pure | commutative) X(maximum, pure | commutative) X(multiply_high, pure | commutative) \
  X(negate, pure) X(absolute, pure) X(square_root, pure) X(reverse_bytes, pure) \
  X(leading_zeros, pure) X(trailing_zeros, pure) X(count_bits, pure) \
  X(round, pure)           /* (double): to the nearest integer, down or up, as `value` is 0, 1 or 2. */ \
  X(convert, pure)         /* (value): to the node's kind, as Java does. */ \
  X(narrow, pure)          /* (int): to `type`, and back to int. */ \
  X(reinterpret, pure)     /* (value): the same bits. */ \
  X(compare, pure)         /* (left, right): -1, 0 or 1, or `value` if unordered. */ \
  X(test, pure)            /* 1 if the condition holds, else 0. */ \
  X(guard, 0)              /* The first input if the condition holds. Otherwise leaves compiled code. */ \
  X(class_of, pure)        /* (object): the address of its Class. */ \
  X(load, 0)               /* (base, index): a `type` at base + `value` + (index << scale). */ \
                           /* It has a `klass` only if it reads an array's length. */ \
  X(store, 0)              /* (base, index, value) */ \
  X(exchange, orders)      /* (base, index, value). This and the next two are atomic, and give the old value. */ \
  X(fetch_add, orders)     /* (base, index, addend) */ \
  X(compare_exchange, orders)  /* (base, index, value, expected) */ \
  X(fence, orders)         /* Keeps earlier stores before later loads if `value` is 1. */ \
  X(remember, 0)           /* (object): shows it to a concurrent marker. */ \
  X(keep_alive, 0)         /* (object) */ \
  X(pause, orders)         /* A hint that the thread is spinning. */ \
  X(new_object, safepoint) /* Of `klass`. */ \
  X(new_array, safepoint)  /* (length) */ \
  X(lock, safepoint | orders) X(unlock, orders)  /* (object). The state is that with the lock held. */ \
  X(poll, safepoint) \
  X(runtime_call, safepoint)  /* (arguments...): calls the RuntimeFunction in `value`. */ \
  X(call, safepoint | calls | orders)  /* (one argument for each slot...): of `method`. */ \
  X(call_virtual, safepoint | calls | orders)   /* Of what the receiver selects for `method`. */ \
  X(call_indirect, safepoint | calls | orders)  /* Of the Method in a last input. */ \
  X(call_routine, safepoint | calls | orders)   /* Of the Routine in `value`, or if that declines, `method`. */ \
  X(jump, ends_block) \
  X(branch, ends_block)    /* To the first successor if the condition holds. */ \
  X(table_switch, ends_block)  /* (index): to the successor that Block::cases names. The index is in range. */ \
  X(finish, ends_block)    /* (result, if any): returns. */ \
  X(raise, ends_block)     /* (throwable) */ \
  X(trap, ends_block)      /* Leaves compiled code. */
// clang-format on

#define FERMATA_ENUMERATOR(name, traits) name,
enum class Op : uint8_t { FERMATA_JIT_OPERATIONS(FERMATA_ENUMERATOR) };
#undef FERMATA_ENUMERATOR

constexpr bool has_trait(Op op, uint8_t wanted) {
  using namespace trait;
#define FERMATA_TRAITS(name, traits) traits,
  constexpr uint8_t table[] = {FERMATA_JIT_OPERATIONS(FERMATA_TRAITS)};
#undef FERMATA_TRAITS
  return (table[static_cast<uint8_t>(op)] & wanted) != 0;
}

// What a test, guard or branch asks of its inputs. Each is followed by its opposite. For reals, the node's
// `value` is 1 if the condition holds when they are unordered.
// clang-format off
#define FERMATA_JIT_CONDITIONS(X) \
  X(equal) X(not_equal) X(less) X(at_least) X(greater) X(at_most) \
  X(below) X(not_below)        /* Unsigned. */ \
  X(instance) X(not_instance)  /* (object): as instanceof `klass`. */ \
  X(castable) X(not_castable)  /* (object): null or an instance. */ \
  X(exactly) X(not_exactly)    /* (object, not null): its class is `klass`. */ \
  X(storable) X(not_storable)  /* (object, array): as aastore. */
// clang-format on

#define FERMATA_ENUMERATOR(name) name,
enum class Condition : uint8_t { FERMATA_JIT_CONDITIONS(FERMATA_ENUMERATOR) };
#undef FERMATA_ENUMERATOR

constexpr Condition opposite(Condition condition) {
  return static_cast<Condition>(static_cast<uint8_t>(condition) ^ 1);
}

// The same question with the inputs swapped. Not for `below` and what follows it.
constexpr Condition mirrored(Condition condition) {
  using enum Condition;
  return condition == less       ? greater
         : condition == greater  ? less
         : condition == at_least ? at_most
         : condition == at_most  ? at_least
                                 : condition;
}

}  // namespace fermata::vm::jit
