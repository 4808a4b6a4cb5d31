#include "secrets.hpp"

#include <bit>

namespace fermata::test {

uintptr_t new_seed() {
  static uintptr_t seed = 0x5ec2e75ec2e70000;
  return seed += 0x100;
}

fermata_roots roots_of(fermata_thread* thread) {
  fermata_roots roots{};
  roots.size = sizeof roots;
  EXPECT_OK(fermata_thread_roots(thread, &roots));
  return roots;
}

// As a conservative collector does, it reads the stack's padding, and the frames of a native thread.
[[gnu::no_sanitize_address, gnu::no_sanitize_thread]] int count_secrets(const fermata_roots& roots,
                                                                        uintptr_t seed) {
  constexpr int most = 10;
  uint32_t found = 0;
  for (size_t index = 0; index < roots.register_count; ++index)
    if (const uintptr_t secret = roots.registers[index] - seed - 1; secret < most) found |= 1U << secret;
  for (const auto* word = static_cast<const uintptr_t*>(roots.stack_pointer); word < roots.stack_base; ++word)
    if (const uintptr_t secret = *word - seed - 1; secret < most) found |= 1U << secret;
  return std::popcount(found);
}

}  // namespace fermata::test
