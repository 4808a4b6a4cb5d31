// memmove for the program's data, whose alignment the VM cannot choose.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace fermata::vm {
namespace memory_moves {

// Up to this size the C library copies with vectors, and beyond it with `rep movsb`.
constexpr size_t piece_size = 2048;

// AMD's Zen 3 takes 30 times as long over `rep movsb` if the target lies a few bytes further into its page
// than the source does. That is usual where a header is put in front of a buffer's contents.
inline bool is_slow_in_one_piece(const void* to, const void* from, size_t size) {
  constexpr size_t page_size = 4096, few = 64;
  const size_t distance = reinterpret_cast<uintptr_t>(to) - reinterpret_cast<uintptr_t>(from);
  // A target that begins within the source is filled backwards, and never by that instruction.
  return size > piece_size && (distance - 1) % page_size < few && distance >= size;
}

[[gnu::noinline]] inline void move_in_pieces(char* to, const char* from, size_t size) {
  for (; size > piece_size; to += piece_size, from += piece_size, size -= piece_size) {
    size_t unknown_size = piece_size;
    asm("" : "+r"(unknown_size));  // Or the compiler may expand the call into that very instruction.
    std::memmove(to, from, unknown_size);
  }
  std::memmove(to, from, size);
}

}  // namespace memory_moves

// memmove uses wide accesses on aligned elements, so it tears none.
inline void move_memory(void* to, const void* from, size_t size) {
  if (memory_moves::is_slow_in_one_piece(to, from, size)) [[unlikely]]
    return memory_moves::move_in_pieces(static_cast<char*>(to), static_cast<const char*>(from), size);
  std::memmove(to, from, size);
}

}  // namespace fermata::vm
