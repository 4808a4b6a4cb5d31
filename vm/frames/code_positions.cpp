// An entry is three numbers, in groups of seven bits: the distance from the last entry, the inlining with the
// shape and the flag below it, and the bytecode index.
#include "frames/code_positions.hpp"

namespace fermata::vm {
namespace {

constexpr uint32_t group_bits = 7, has_more = 1 << group_bits;
constexpr uint32_t shape_shift = 1, shape_mask = 3, inlining_shift = 3;

void write_number(std::vector<uint8_t>& bytes, uint32_t number) {
  for (; number >= has_more; number >>= group_bits) bytes.push_back(number | has_more);
  bytes.push_back(number);
}

uint32_t read_number(const uint8_t*& next) {
  uint32_t number = 0;
  for (uint32_t shift = 0;; shift += group_bits) {
    number |= (*next & (has_more - 1)) << shift;
    if (*next++ < has_more) return number;
  }
}

void write_entry(std::vector<uint8_t>& bytes, const CodePositions::Entry& entry, uint32_t last_offset) {
  write_number(bytes, entry.offset - last_offset);
  write_number(bytes, uint32_t{entry.position.inlining} << inlining_shift |
                          static_cast<uint32_t>(entry.shape) << shape_shift | (entry.is_jump_target ? 1 : 0));
  write_number(bytes, entry.position.bci);
}

CodePositions::Entry read_entry(const uint8_t*& next, uint32_t last_offset) {
  const uint32_t offset = last_offset + read_number(next), packed = read_number(next),
                 bci = read_number(next);
  return {offset,
          {static_cast<uint16_t>(packed >> inlining_shift), static_cast<uint16_t>(bci)},
          static_cast<FrameShape>(packed >> shape_shift & shape_mask),
          (packed & 1) != 0};
}

}  // namespace

void CodePositions::add(const Entry& entry) {
  if (entry.offset == pending_.offset) {
    pending_ = {entry.offset, entry.position, entry.shape, entry.is_jump_target || pending_.is_jump_target};
  } else if (entry.is_jump_target || entry.position != pending_.position || entry.shape != pending_.shape) {
    write_entry(bytes_, pending_, written_offset_);
    written_offset_ = pending_.offset;
    pending_ = entry;
  }
}

void CodePositions::finish() {
  write_entry(bytes_, pending_, written_offset_);
  bytes_.shrink_to_fit();
}

CodePositions::Entry CodePositions::interrupted_at(uint32_t offset) const {
  Entry found;
  for (const uint8_t* next = bytes_.data(); next != bytes_.data() + bytes_.size();) {
    Entry entry = read_entry(next, found.offset);
    if (entry.offset > offset) break;
    if (entry.offset == offset && !entry.is_jump_target) entry.position = found.position;
    found = entry;
  }
  return found;
}

}  // namespace fermata::vm
