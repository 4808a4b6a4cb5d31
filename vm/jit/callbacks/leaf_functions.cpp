// Most copies and comparisons are of a few bytes, for which the call into the C library would be the larger
// part. Two words that may overlap cover any size from one word to two.
#include "jit/callbacks/leaf_functions.hpp"

#include <cstring>

namespace fermata::vm::jit {
namespace {

template <typename Word>
Word word_at(const char* place) {
  Word word;
  std::memcpy(&word, place, sizeof word);
  return word;
}

template <typename Word>
void copy_both_ends(const char* from, char* to, size_t size) {
  const auto first = word_at<Word>(from), last = word_at<Word>(from + size - sizeof(Word));
  std::memcpy(to, &first, sizeof first);
  std::memcpy(to + size - sizeof last, &last, sizeof last);
}

template <typename Word>
int32_t match_at_both_ends(const char* one, const char* other, size_t size) {
  const size_t last = size - sizeof(Word);
  return ((word_at<Word>(one) ^ word_at<Word>(other)) |
          (word_at<Word>(one + last) ^ word_at<Word>(other + last))) == 0;
}

}  // namespace

void copy_elements(Object* from, size_t from_offset, Object* to, size_t to_offset, size_t size) noexcept {
  const char* source = from->elements<char>() + from_offset;
  char* target = to->elements<char>() + to_offset;
  if (size > 2 * sizeof(uint64_t)) return void(std::memmove(target, source, size));
  if (size >= sizeof(uint64_t)) return copy_both_ends<uint64_t>(source, target, size);
  if (size >= sizeof(uint32_t)) return copy_both_ends<uint32_t>(source, target, size);
  if (size >= sizeof(uint16_t)) return copy_both_ends<uint16_t>(source, target, size);
  if (size != 0) *target = *source;
}

int32_t have_equal_elements(Object* one, Object* other, size_t size) noexcept {
  const char *left = one->elements<char>(), *right = other->elements<char>();
  if (size > 2 * sizeof(uint64_t)) return std::memcmp(left, right, size) == 0 ? 1 : 0;
  if (size >= sizeof(uint64_t)) return match_at_both_ends<uint64_t>(left, right, size);
  if (size >= sizeof(uint32_t)) return match_at_both_ends<uint32_t>(left, right, size);
  if (size >= sizeof(uint16_t)) return match_at_both_ends<uint16_t>(left, right, size);
  return size == 0 || *left == *right ? 1 : 0;
}

}  // namespace fermata::vm::jit
