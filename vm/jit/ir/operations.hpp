// The operations of the compiler's intermediate form, with the operands of each.
#pragma once

#include <cstdint>

#include "objects/slot.hpp"

namespace fermata::vm::jit {

// What a register holds. An int or float is kept with its upper half zero. Only values of the kind
// `reference` appear in reference maps, so each must be null or the plain address of an initialized object.
enum class Kind : uint8_t { none, i32, i64, f32, f64, reference };

constexpr Kind kind_of(Type type) {
  switch (type) {
    case Type::long_integer: return Kind::i64;
    case Type::single_float: return Kind::f32;
    case Type::double_float: return Kind::f64;
    case Type::reference: return Kind::reference;
    case Type::nothing: return Kind::none;
    default: return Kind::i32;
  }
}

constexpr bool is_float(Kind kind) { return kind == Kind::f32 || kind == Kind::f64; }
// Whether it takes two slots of a Java frame.
constexpr bool is_wide(Kind kind) { return kind == Kind::i64 || kind == Kind::f64; }

namespace trait {
constexpr uint8_t pure = 1;              // Depends on its inputs alone, and does nothing else.
constexpr uint8_t commutative = 2;       // Its two inputs may be swapped.
constexpr uint8_t safepoint = 4;         // Objects may move here. Has a state.
constexpr uint8_t calls = 8;             // No register survives it.
constexpr uint8_t clobbers_memory = 16;  // Afterwards, any field or element may have another value.
constexpr uint8_t ends_block = 32;
constexpr uint8_t floating = 64;     // It lies in no block, is available everywhere, and takes no register.
constexpr uint8_t calls_leaf = 128;  // Only the registers that a C function preserves survive it.
}  // namespace trait

// Inputs are in parentheses, and words in `quotes` are members of Node. "Address" stands for the two inputs
// (base, index), which name the place base + `value` + (index << `scale`). "Condition" stands for the one or
// two inputs of the node's `condition`.
// clang-format off
#define FERMATA_JIT_OPERATIONS(X) \
  X(constant, pure | floating)  /* `value` is the bits. For an object, see HeapView::objects. */ \
  X(thread, pure | floating)    /* The address of the JavaThread. */ \
  X(removed, floating)          /* Only in states: stands for Graph::removed_objects[`value`]. */ \
  X(parameter, 0)               /* The argument in the slot `value`. They precede all other values. */ \
  X(phi, 0)                     /* (one value for each predecessor...) */ \
  X(anchor, 0)                  /* Stands for the branch that leads to its block, as a proof. */ \
  X(refine, pure)               /* (value, proof): the value, with what a guard or anchor has shown of it. */ \
  X(box, pure)                  /* (object, number): the object, which valueOf gave. `klass` has its cache. */ \
  \
  /* Arithmetic as in Java, in the node's kind. */ \
  X(add, pure | commutative)            /* (left, right) */ \
  X(subtract, pure)                     /* (left, right) */ \
  X(multiply, pure | commutative)       /* (left, right) */ \
  X(divide, pure)                       /* (dividend, divisor): an integer divisor is not 0. */ \
  X(remainder, pure)                    /* (dividend, divisor): integers only, and the divisor is not 0. */ \
  X(bit_and, pure | commutative)        /* (left, right) */ \
  X(bit_or, pure | commutative)         /* (left, right) */ \
  X(bit_xor, pure | commutative)        /* (left, right) */ \
  X(shift_left, pure)                   /* (integer, distance): the distance is an int, modulo the width. */ \
                                        /* After lowering it may widen an int, with zeros, and give a reference. */ \
  X(shift_right, pure)                  /* (integer, distance): copies the sign. */ \
  X(shift_unsigned, pure)               /* (integer, distance): to the right. */ \
  X(rotate_left, pure)                  /* (integer, distance) */ \
  X(minimum, pure | commutative)        /* (number, number) */ \
  X(maximum, pure | commutative)        /* (number, number) */ \
  X(multiply_high, pure | commutative)  /* (long, long): the upper half of the signed product. */ \
  X(multiply_add, pure)                 /* (left, right, addend): floats, rounded only once. */ \
  X(negate, pure)                       /* (number) */ \
  X(absolute, pure)                     /* (number) */ \
  X(square_root, pure)                  /* (double) */ \
  X(reverse_bytes, pure)                /* (integer) */ \
  X(leading_zeros, pure)                /* (integer): gives an int. */ \
  X(trailing_zeros, pure)               /* (integer): gives an int. */ \
  X(count_bits, pure)                   /* (integer): gives an int. */ \
  X(round, pure)                        /* (double): to a whole double, by the Rounding in `value`. */ \
  X(convert, pure)                      /* (number): to the node's kind. */ \
  X(narrow, pure)                       /* (int): to `type`, and back to int. */ \
  X(reinterpret, pure)                  /* (number): the bits of a float as an integer, or the reverse. */ \
  X(compare, pure)                      /* (left, right): -1, 0 or 1, or `value` if either is NaN. */ \
  \
  X(test, pure)      /* (condition): 1 if it holds, else 0. */ \
  X(select, pure)    /* (condition of two inputs, if it holds, if not): no input is a float. */ \
  X(guard, 0)        /* (condition): its first input if it holds. Otherwise deoptimizes to `state`. */ \
  X(class_of, pure)  /* (object, not null): the address of its Class. */ \
  \
  /* Accesses to a `type` in memory, with an `order`, an `alias` and a `slot`. One with a `state` may */ \
  /* fault, and then deoptimizes. The last three are atomic, and give the value that they found. */ \
  X(load, 0)                            /* (address) */ \
  X(store, 0)                           /* (address, value) */ \
  X(exchange, clobbers_memory)          /* (address, value) */ \
  X(fetch_add, clobbers_memory)         /* (address, addend) */ \
  X(compare_exchange, clobbers_memory)  /* (address, value, expected) */ \
  X(fence, 0)                           /* Orders the accesses around it, as `order` says. */ \
  \
  X(match_bytes, 0)                     /* (array, index, byte): a long with a bit for each of the 1 << `scale` */ \
                                        /* bytes at array + index + `value`, set if it is that byte. */ \
  X(keep_alive, 0)                      /* (object): keeps it in the reference maps up to here. */ \
  X(resume_point, 0)                    /* Has a `state` for any allocation that is moved to after it. */ \
  X(pause, clobbers_memory)             /* A hint that the thread is spinning. */ \
  X(new_object, safepoint)              /* A zeroed instance of `klass`. Lowering expands it. */ \
  X(new_array, safepoint)               /* (length): the same for an array. Throws if it is negative. */ \
  X(lock, safepoint | clobbers_memory)  /* (object, not null). The `state` is that with the lock held. */ \
  X(unlock, clobbers_memory)            /* (object, which this frame has locked) */ \
  X(poll, safepoint)                    /* Stops here if another thread has asked for that. */ \
  X(runtime_call, safepoint)            /* (arguments...): calls the RuntimeFunction in `value`. */ \
  X(call_function, calls_leaf)          /* (arguments...): calls the C function in `value`. It writes `alias`. */ \
  X(vector_loop, calls_leaf | clobbers_memory)  /* (rounds, operands...): runs `vector`. See vector_program.hpp. */ \
  \
  /* The first tier's profiling. Each has the address of its counters in `value`. */ \
  X(count, 0)               /* Adds one. */ \
  X(count_class, 0)         /* (object): notes its class in a ClassCounts. */ \
  X(count_down, safepoint)  /* (amount, a constant): subtracts it, and below zero reports the code as hot. */ \
  \
  /* Each takes (one argument for each slot...), and has the `state` of the caller during the call. */ \
  X(call, safepoint | calls | clobbers_memory)           /* Of `method`. */ \
  X(call_virtual, safepoint | calls | clobbers_memory)   /* Of what the receiver selects for `method`. */ \
  X(call_indirect, safepoint | calls | clobbers_memory)  /* Of the Method in one more input. */ \
  X(call_routine, safepoint | calls | clobbers_memory)   /* Of the Routine in `value`, or else `method`. */ \
  \
  /* Only lowering makes these. See "Slow paths" in README.md for the last two. */ \
  X(thread_field, floating)  /* The `type` at offset `value` of the JavaThread, when its user runs. */ \
  X(copy, pure)              /* (value): the same 64 bits. It may turn a reference to an i64, or back. */ \
  X(address, pure)           /* (address): as an i64. */ \
  X(call_leaf, 0)            /* (argument): calls the function in `value`, which reaches no safepoint. */ \
                             /* With `needs_null_test`, a null argument skips the call. */ \
  X(slow_path_if, 0)         /* (condition): if it holds, only slow nodes run until the next rejoin. */ \
  X(skip_call_if, 0)         /* (condition): if it holds, a slow path goes on after its next call_leaf. */ \
  X(rejoin, 0)               /* (), or (fast value, slow value): gives that of the path which was taken. */ \
  \
  X(jump, ends_block)          /* To the only successor. */ \
  X(branch, ends_block)        /* (condition): to the first successor if it holds, else to the second. */ \
  X(table_switch, ends_block)  /* (index, in range): to the successor that Block::cases names. */ \
  X(return_, ends_block)       /* (result, if any) */ \
  X(throw_, ends_block)        /* (throwable, not null): unwinds, starting at `state`. */ \
  X(trap, ends_block)          /* Deoptimizes to `state`. */
// clang-format on

#define FERMATA_ENUMERATOR(name, traits) name,
enum class Op : uint8_t { FERMATA_JIT_OPERATIONS(FERMATA_ENUMERATOR) };
#undef FERMATA_ENUMERATOR

namespace trait {
#define FERMATA_TRAITS(name, traits) traits,
constexpr uint8_t by_op[] = {FERMATA_JIT_OPERATIONS(FERMATA_TRAITS)};
#undef FERMATA_TRAITS
}  // namespace trait

// Whether it has any of the wanted traits.
constexpr bool has_trait(Op op, uint8_t wanted) {
  return (trait::by_op[static_cast<uint8_t>(op)] & wanted) != 0;
}

// Whether its first two inputs are an address that it reads or writes.
constexpr bool is_access(Op op) { return op >= Op::load && op <= Op::compare_exchange; }

// Whether it has a condition.
constexpr bool is_conditional(Op op) {
  return op == Op::test || op == Op::select || op == Op::guard || op == Op::branch ||
         op == Op::slow_path_if || op == Op::skip_call_if;
}

enum class Rounding : uint8_t { to_nearest_even, down, up };

// What other threads may observe of an access, in the terms of java.lang.invoke.VarHandle. The passes go by
// this alone, and the back end decides which instructions its processor needs for it.
enum class MemoryOrder : uint8_t {
  plain,       // It may be merged with another, moved or dropped.
  opaque,      // It happens each time, in program order for its own place. C++ calls this relaxed.
  acquire,     // Also, no later access moves before it. For a fence: before the loads that precede it.
  release,     // Also, no earlier access moves after it. For a fence: after the stores that follow it.
  sequential,  // Also, all such accesses have one total order. Java calls this volatile.
  // For a fence only: earlier stores come before later ones. Whoever then finds a new object, even through a
  // data race, sees its header and its final fields.
  publication,
};

// What an access of a reference touches. Lowering picks the barrier and the encoding by it.
enum class SlotKind : uint8_t {
  none,      // No slot of the heap: a primitive, or a root, which holds a plain address.
  strong,    // A field or an element.
  fresh,     // The same, in an object that is so new that a store needs no barrier.
  referent,  // Perhaps Reference.referent, which a load makes strongly reachable again.
  peeked,    // Reference.referent, loaded only to be compared.
};

// What a conditional node asks of its inputs. Each is followed by its opposite. For floats, the node's
// `value` is 1 if the condition holds when either is NaN.
// clang-format off
#define FERMATA_JIT_CONDITIONS(X) \
  X(equal) X(not_equal)        /* (left, right) */ \
  X(less) X(at_least)          /* (number, number) */ \
  X(greater) X(at_most)        /* (number, number) */ \
  X(below) X(not_below)        /* (integer, integer): unsigned. */ \
  /* (integer, integer): whether the exact result fits their kind. Not for a select. */ \
  X(sum_fits) X(sum_overflows) X(difference_fits) X(difference_overflows) X(product_fits) X(product_overflows) \
  X(instance) X(not_instance)  /* (object): as instanceof `klass`. */ \
  X(castable) X(not_castable)  /* (object): null or an instance of `klass`. */ \
  X(exactly) X(not_exactly)    /* (object, not null): its class is `klass`. */ \
  X(storable) X(not_storable)  /* (object, array): as aastore. */ \
  X(subclass) X(not_subclass)  /* (address of a Class, the same): whether the first is a subtype of the second. */
// clang-format on

#define FERMATA_ENUMERATOR(name) name,
enum class Condition : uint8_t { FERMATA_JIT_CONDITIONS(FERMATA_ENUMERATOR) };
#undef FERMATA_ENUMERATOR

constexpr Condition opposite(Condition condition) {
  return static_cast<Condition>(static_cast<uint8_t>(condition) ^ 1);
}

// Whether it is the second of its pair.
constexpr bool is_negated(Condition condition) { return (static_cast<uint8_t>(condition) & 1) != 0; }

constexpr bool is_type_test(Condition condition) { return condition >= Condition::instance; }

constexpr bool is_overflow_test(Condition condition) {
  return condition >= Condition::sum_fits && !is_type_test(condition);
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
