// jdk.internal.misc.Unsafe: reading and writing single values, plainly or atomically.
//
// The orderings here pair with whatever the Java program does to the same variable.
#include "natives/builtin.hpp"
#include "natives/raw_memory.hpp"

namespace fermata::vm {
namespace {

// Calls `access(T*)`. Only memory outside the heap can belong to a truncated file.
template <typename T, typename Access>
T at(JavaThread& thread, Handle base, int64_t offset, Access access) {
  if (!base.is_null()) [[likely]]
    return access(base->address<T>(offset));
  T result{};
  access_native_memory(thread, [&] { result = access(reinterpret_cast<T*>(offset)); });
  return result;
}

// What atomic instructions can work on. Any byte but zero is a true boolean.
template <typename T>
using Bits =
    std::conditional_t<std::is_same_v<T, bool>, uint8_t,
                       std::conditional_t<std::is_same_v<T, float>, int32_t,
                                          std::conditional_t<std::is_same_v<T, double>, int64_t, T>>>;

template <typename T>
T from_bits(Bits<T> bits) {
  if constexpr (std::is_same_v<T, bool>) {
    return bits != 0;
  } else {
    return std::bit_cast<T>(bits);
  }
}

// A plain access may be unaligned, which the relaxed load and store allow on every supported processor.
constexpr int plain = __ATOMIC_RELAXED, sequential = __ATOMIC_SEQ_CST;

template <typename T, int order>
T get(JavaThread& thread, Unused, Handle base, int64_t offset) {
  return from_bits<T>(
      at<Bits<T>>(thread, base, offset, [](Bits<T>* address) { return __atomic_load_n(address, order); }));
}

template <typename T, int order>
void put(JavaThread& thread, Unused, Handle base, int64_t offset, T value) {
  at<Bits<T>>(thread, base, offset, [bits = std::bit_cast<Bits<T>>(value)](Bits<T>* address) {
    __atomic_store_n(address, bits, order);
    return bits;
  });
}

template <typename T>
T compare_and_exchange(JavaThread& thread, Unused, Handle base, int64_t offset, T expected, T value) {
  return at<T>(thread, base, offset, [=](T* address) {
    T found = expected;
    __atomic_compare_exchange_n(address, &found, value, false, sequential, sequential);
    return found;
  });
}

template <typename T>
bool compare_and_set(JavaThread& thread, Unused, Handle base, int64_t offset, T expected, T value) {
  return compare_and_exchange(thread, {}, base, offset, expected, value) == expected;
}

template <typename T>
T get_and_add(JavaThread& thread, Unused, Handle base, int64_t offset, T delta) {
  return at<T>(thread, base, offset,
               [=](T* address) { return __atomic_fetch_add(address, delta, sequential); });
}

// The collector would not know of a reference outside the heap.
HeapSlot* reference_slot(JavaThread& thread, Handle base, int64_t offset) {
  require_non_null(thread, base);
  return base->slot_at(offset);
}

template <bool is_volatile>
Ref get_reference(JavaThread& thread, Unused, Handle base, int64_t offset) {
  HeapSlot* slot = reference_slot(thread, base, offset);
  if (base->klass()->shape == Shape::reference && slot == referent_slot(base.get())) [[unlikely]] {
    return load_referent(base.get());
  }
  return is_volatile ? load_reference_volatile(slot) : load_reference(slot);
}

template <auto store>
void put_reference(JavaThread& thread, Unused, Handle base, int64_t offset, Handle value) {
  HeapSlot* slot = reference_slot(thread, base, offset);
  store(slot, value.get());
}

Ref exchange_reference(JavaThread& thread, Unused, Handle base, int64_t offset, Handle expected,
                       Handle value) {
  HeapSlot* slot = reference_slot(thread, base, offset);
  return compare_and_exchange_reference(slot, expected.get(), value.get());
}

bool set_reference(JavaThread& thread, Unused, Handle base, int64_t offset, Handle expected, Handle value) {
  const Ref found = exchange_reference(thread, {}, base, offset, expected, value);
  return found == expected.get();
}

template <std::memory_order order>
void fence(JavaThread&, Unused) {
  std::atomic_thread_fence(order);
}

#define FERMATA_ACCESS(name, T)                                           \
  builtin<get<T, plain>>("get" name), builtin<put<T, plain>>("put" name), \
      builtin<get<T, sequential>>("get" name "Volatile"), builtin<put<T, sequential>>("put" name "Volatile")

// All but the first two are written in Java, as loops or as calls of a stronger access.
// NOLINTBEGIN(bugprone-macro-parentheses): T is a type.
#define FERMATA_ATOMIC_ACCESS(name, letter, T)                                                         \
  builtin<compare_and_set<T>>("compareAndSet" name),                                                   \
      builtin<compare_and_exchange<T>>("compareAndExchange" name),                                     \
      builtin<compare_and_set<T>>("weakCompareAndSet" name "(Ljava/lang/Object;J" letter letter ")Z"), \
      builtin<get_and_add<T>>("getAndAdd" name "(Ljava/lang/Object;J" letter ")" letter),              \
      builtin<get<T, __ATOMIC_ACQUIRE>>("get" name "Acquire(Ljava/lang/Object;J)" letter),             \
      builtin<put<T, __ATOMIC_RELEASE>>("put" name "Release(Ljava/lang/Object;J" letter ")V"),         \
      builtin<get<T, plain>>("get" name "Unaligned(Ljava/lang/Object;J)" letter),                      \
      builtin<put<T, plain>>("put" name "Unaligned(Ljava/lang/Object;J" letter ")V")
// NOLINTEND(bugprone-macro-parentheses)

constexpr Builtin access_methods[] = {
    FERMATA_ACCESS("Boolean", bool),
    FERMATA_ACCESS("Byte", int8_t),
    FERMATA_ACCESS("Char", uint16_t),
    FERMATA_ACCESS("Short", int16_t),
    FERMATA_ACCESS("Int", int32_t),
    FERMATA_ACCESS("Long", int64_t),
    FERMATA_ACCESS("Float", float),
    FERMATA_ACCESS("Double", double),
    FERMATA_ATOMIC_ACCESS("Int", "I", int32_t),
    FERMATA_ATOMIC_ACCESS("Long", "J", int64_t),
    builtin<get_reference<false>>("getReference"),
    builtin<get_reference<true>>("getReferenceVolatile"),
    builtin<get_reference<true>>("getReferenceAcquire(Ljava/lang/Object;J)Ljava/lang/Object;"),
    builtin<put_reference<store_reference>>("putReference"),
    builtin<put_reference<store_reference>>("putReferenceRelease(Ljava/lang/Object;JLjava/lang/Object;)V"),
    builtin<put_reference<store_reference_volatile>>("putReferenceVolatile"),
    builtin<exchange_reference>("compareAndExchangeReference"),
    builtin<set_reference>("compareAndSetReference"),
    builtin<fence<std::memory_order_acquire>>("loadFence"),
    builtin<fence<std::memory_order_release>>("storeFence"),
    builtin<fence<std::memory_order_seq_cst>>("fullFence"),
};

}  // namespace

extern const BuiltinClass unsafe_access_builtins{"jdk/internal/misc/Unsafe", access_methods};

}  // namespace fermata::vm
