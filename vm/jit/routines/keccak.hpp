// The sponge of SHA-3 (FIPS 202). OpenSSL has one, but gives no access to its state.
#pragma once

#include <cstddef>

namespace fermata::vm::jit {

constexpr size_t keccak_state_size = 200;

// Absorbs `count` blocks of `rate` bytes. The rate is a multiple of 8, and at most the size of the state.
void keccak_absorb(char* state, const char* blocks, size_t rate, size_t count);

}  // namespace fermata::vm::jit
