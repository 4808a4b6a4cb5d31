// The fields of a thin lock word, which is how an object is locked until threads contend for it.
//
//   owner's lock id (22 bits) | times entered again (8 bits) | tag (2 bits)
#pragma once

#include <cstdint>

namespace fermata::vm {

constexpr unsigned lock_owner_shift = 10;
constexpr uint32_t one_recursion = 1 << 2, recursion_mask = 0xff << 2;

}  // namespace fermata::vm
