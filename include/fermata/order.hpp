// Memory barriers named by what they order, for code that synchronizes through plain memory.
// Each also stops the compiler from moving accesses across it. This header needs no library.
//
// xy() keeps every earlier access of kind x before every later access of kind y.
#pragma once

#include <type_traits>

namespace fermata::order {

#if defined(__x86_64__)
// The processor reorders only a store with a later load. A locked add orders those for ordinary memory
// at less cost than mfence; below the stack pointer it delays no load of a live slot.
#define FERMATA_ORDER_LOADLOAD ""
#define FERMATA_ORDER_STORESTORE ""
#define FERMATA_ORDER_ACQUIRE ""
#define FERMATA_ORDER_RELEASE ""
#define FERMATA_ORDER_FENCE "lock addl $0, -4(%%rsp)"
#elif defined(__aarch64__)
#define FERMATA_ORDER_LOADLOAD "dmb ishld"
#define FERMATA_ORDER_STORESTORE "dmb ishst"
#define FERMATA_ORDER_ACQUIRE "dmb ishld"
#define FERMATA_ORDER_RELEASE "dmb ish"
#define FERMATA_ORDER_FENCE "dmb ish"
#elif defined(__powerpc64__)
#define FERMATA_ORDER_LOADLOAD "lwsync"
#define FERMATA_ORDER_STORESTORE "lwsync"
#define FERMATA_ORDER_ACQUIRE "lwsync"
#define FERMATA_ORDER_RELEASE "lwsync"
#define FERMATA_ORDER_FENCE "sync"
#elif defined(__riscv)
#define FERMATA_ORDER_LOADLOAD "fence r, r"
#define FERMATA_ORDER_STORESTORE "fence w, w"
#define FERMATA_ORDER_ACQUIRE "fence r, rw"
#define FERMATA_ORDER_RELEASE "fence rw, w"
#define FERMATA_ORDER_FENCE "fence rw, rw"
#else
#error "fermata/order.hpp supports x86-64, aarch64, ppc64 and riscv64"
#endif

// Earlier loads stay before all later accesses.
inline void acquire() { __asm__ volatile(FERMATA_ORDER_ACQUIRE ::: "memory"); }
// All earlier accesses stay before later stores.
inline void release() { __asm__ volatile(FERMATA_ORDER_RELEASE ::: "memory"); }
// All earlier accesses stay before all later ones.
inline void fence() { __asm__ volatile(FERMATA_ORDER_FENCE ::: "memory", "cc"); }

inline void loadload() { __asm__ volatile(FERMATA_ORDER_LOADLOAD ::: "memory"); }
inline void storestore() { __asm__ volatile(FERMATA_ORDER_STORESTORE ::: "memory"); }
inline void loadstore() { acquire(); }
inline void storeload() { fence(); }

#undef FERMATA_ORDER_LOADLOAD
#undef FERMATA_ORDER_STORESTORE
#undef FERMATA_ORDER_ACQUIRE
#undef FERMATA_ORDER_RELEASE
#undef FERMATA_ORDER_FENCE

// The accesses below take an aligned integer or pointer, and never tear it. On RISC-V they spell out the
// mapping of the atomics ABI, because g++ 12 orders device I/O as well, and stores with a swap.

template <typename T>
T load_acquire(const volatile T* address) {
#if defined(__riscv)
  const T value = *address;
  acquire();
  return value;
#else
  return __atomic_load_n(address, __ATOMIC_ACQUIRE);
#endif
}

template <typename T>
void release_store(volatile T* address, std::common_type_t<T> value) {
#if defined(__riscv)
  release();
  *address = value;
#else
  __atomic_store_n(address, value, __ATOMIC_RELEASE);
#endif
}

// Sequentially consistent, as a Java volatile is. On POWER a store may reach one processor before
// another, so acquiring loads would let two readers disagree on the order of two independent writes;
// this load begins with a full barrier there.
template <typename T>
T load_seq_cst(const volatile T* address) {
#if defined(__riscv)
  fence();
  return load_acquire(address);
#else
  return __atomic_load_n(address, __ATOMIC_SEQ_CST);
#endif
}

template <typename T>
void store_seq_cst(volatile T* address, std::common_type_t<T> value) {
#if defined(__riscv)
  release_store(address, value);
  fence();
#else
  __atomic_store_n(address, value, __ATOMIC_SEQ_CST);
#endif
}

}  // namespace fermata::order
