// A region is 128 KiB of the heap for small objects. This is what the heap knows of one, and lies apart from
// it.
#pragma once

#include <array>

#include "heap/spaces/bits.hpp"
#include "objects/object.hpp"

namespace fermata::vm {

struct Region {
  static constexpr size_t size = 128 * kib;
  // A bitmap has a bit for each granule, and an object has the bits of all of its granules. So the runs of
  // clear bits are the holes, and finding them reads no object.
  static constexpr size_t granule = Object::alignment, granules = size / granule;
  using Bitmap = std::array<uint64_t, granules / bits::per_word>;

  // A smaller hole is not worth the search. It waits until a neighbour dies.
  static constexpr size_t least_hole = 128;

  // An object in a pinned region follows a word that holds the size of both. A mirror's class does not tell
  // its size, and the class that it stands for may be gone.
  static constexpr size_t pinned_prefix = granule;

  enum class Use : uint8_t { free, nursery, old, pinned };

  Use use;
  bool is_new;          // It has become old during this marking, so all in it is live and nothing is marked.
  uint32_t sweep;       // The latest that has passed it, or that had begun when it became old.
  uint32_t used_bytes;  // As `used` has them.
  // The holes that allocation may still take lie from the granule `resume` on, and have about so many bytes.
  uint32_t hole_bytes, resume;
  uint64_t filling;  // See RegionSpace::filling.

  // What the last sweep kept and what has come since; what this marking has found.
  alignas(64) Bitmap used, marked;

  bool is_old() const { return use >= Use::old; }
};

}  // namespace fermata::vm
