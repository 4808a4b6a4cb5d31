#include "heap/barrier/neighbour_copy.hpp"

#include <algorithm>
#include <cstring>

namespace fermata::vm {
namespace {

constexpr size_t most_references = 1024, pages_per_reference = 4;

// Parts of the table have no memory. But the entries of two objects do, and no third page of it lies between.
static_assert(most_references * pages_per_reference <= PageTable::page_size);

// Relaxed, as in PageTable::state_of.
template <typename Word>
Word take_states(const PageState*& entry) {
  const Word states = __atomic_load_n(reinterpret_cast<const Word*>(entry), __ATOMIC_RELAXED);
  entry += sizeof states;
  return states;
}

bool any_moves_soon(const PageState* entry, const PageState* end) {
  uint64_t states = 0;
  while (entry != end && reinterpret_cast<uintptr_t>(entry) % sizeof states != 0)
    states |= take_states<uint8_t>(entry);
  while (entry + sizeof states <= end) states |= take_states<uint64_t>(entry);
  while (entry != end) states |= take_states<uint8_t>(entry);
  constexpr uint64_t in_each_byte = UINT64_MAX / UINT8_MAX;
  return (states & moves_soon_bit * in_each_byte) != 0;
}

// The extremes of the encoded references in each lane. Null counts for neither.
template <typename Bits, size_t size>
struct Extremes {
  using Vector [[gnu::vector_size(size)]] = Bits;
  Vector below_lowest = ~Vector{}, highest{};  // Less one, null is the greatest number.

  [[gnu::always_inline]] void include(const Extremes& other) {
    below_lowest = other.below_lowest < below_lowest ? other.below_lowest : below_lowest;
    highest = other.highest > highest ? other.highest : highest;
  }

  // Of all lanes: the lowest and the highest.
  [[gnu::always_inline]] std::pair<Bits, Bits> overall() const {
    if constexpr (size == 2 * sizeof(Bits)) {
      return {std::min(below_lowest[0], below_lowest[1]) + 1, std::max(highest[0], highest[1])};
    } else {
      Extremes<Bits, size / 2> halves[2];
      for (size_t half = 0; half < 2; ++half) {
        std::memcpy(&halves[half].below_lowest,
                    reinterpret_cast<const char*>(&below_lowest) + half * size / 2, size / 2);
        std::memcpy(&halves[half].highest, reinterpret_cast<const char*>(&highest) + half * size / 2,
                    size / 2);
      }
      halves[0].include(halves[1]);
      return halves[0].overall();
    }
  }
};

// The source is read once, into a buffer, and before the table: a free page may become young at any time, and
// get an object that another thread stores into the source. A vector access tears no aligned element.
template <typename Encoded, size_t vector_size>
[[gnu::always_inline]] inline bool copy_by_vectors(PageTable pages, HeapSlot* target, const HeapSlot* source,
                                                   size_t count) {
  using Bits = std::underlying_type_t<Encoded>;
  using Lanes = Extremes<Bits, vector_size>;
  constexpr size_t lanes = vector_size / sizeof(Bits);
  auto* const to = reinterpret_cast<Bits*>(target);
  const auto* const from = reinterpret_cast<const Bits*>(source);
  struct [[gnu::packed]] Unaligned {
    typename Lanes::Vector run;
  };
  const auto move = [](Bits * place, const Bits* origin) __attribute__((always_inline)) {
    // Volatile, or the compiler may read the source again, or make a memcpy of the loop.
    const typename Lanes::Vector run = reinterpret_cast<const volatile Unaligned*>(origin)->run;
    std::memcpy(place, &run, sizeof run);
    return Lanes{run - 1, run};
  };
  // The middle is aligned in the target. Two more runs, which may overlap it, cover the ends.
  const size_t start = -reinterpret_cast<uintptr_t>(to) % vector_size / sizeof(Bits);
  const size_t size = (count - start) / lanes * lanes;
  alignas(vector_size) Bits first[lanes], middle[most_references], last[lanes];
  Lanes even = move(first, from), odd = move(last, from + count - lanes);
  size_t index = 0;
  for (; index + lanes < size; index += 2 * lanes) {
    even.include(move(middle + index, from + start + index));
    odd.include(move(middle + index + lanes, from + start + index + lanes));
  }
  if (index < size) even.include(move(middle + index, from + start + index));
  even.include(odd);

  std::atomic_thread_fence(std::memory_order_acquire);  // Pairs with Barrier::store.
  if (const auto [lowest, highest] = even.overall(); highest != 0) {
    const PageState* entry = pages.entry_of(decode_reference(Encoded{lowest}));
    const PageState* end = pages.entry_of(decode_reference(Encoded{highest})) + 1;
    if (static_cast<size_t>(end - entry) > pages_per_reference * count || any_moves_soon(entry, end))
      return false;
  }
  move(to, first);
#pragma GCC unroll 2
  for (index = 0; index < size; index += lanes) move(to + start + index, middle + index);
  move(to + count - lanes, last);
  return true;
}

template <typename Encoded>
[[gnu::target("avx2")]] bool copy_with_avx2(PageTable pages, HeapSlot* to, const HeapSlot* from,
                                            size_t count) {
  return copy_by_vectors<Encoded, 32>(pages, to, from, count);
}

template <typename Encoded>
[[gnu::target("avx512f,avx512vl")]] bool copy_with_avx512(PageTable pages, HeapSlot* to, const HeapSlot* from,
                                                          size_t count) {
  return copy_by_vectors<Encoded, 64>(pages, to, from, count);
}

template <typename Encoded>
bool try_copy(PageTable pages, HeapSlot* to, const HeapSlot* from, size_t count) {
  constexpr size_t least_for_avx2 = 8, least_for_avx512 = 64;
  // The processors that have AVX-512 without VBMI lower their clock for it.
  if (count >= least_for_avx512 && __builtin_cpu_supports("avx512vbmi"))
    return copy_with_avx512<Encoded>(pages, to, from, count);
  return count >= least_for_avx2 && __builtin_cpu_supports("avx2") &&
         copy_with_avx2<Encoded>(pages, to, from, count);
}

}  // namespace

bool try_copy_neighbours(PageTable pages, HeapSlot* to, const HeapSlot* from, size_t count) {
  if (count > most_references || scrambles_references()) return false;
  return compresses_references() ? try_copy<CompressedReference>(pages, to, from, count)
                                 : try_copy<WideReference>(pages, to, from, count);
}

}  // namespace fermata::vm
