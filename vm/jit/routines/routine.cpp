#include "jit/routines/routine.hpp"

namespace fermata::vm::jit {

const Implementation* implementation_of(const Method& method) {
  for (const std::span entries :
       {array_routines(), string_routines(), object_routines(), number_routines(), math_routines(),
        base64_routines(), checksum_routines(), cipher_routines(), digest_routines(), ghash_routines(),
        search_routines(), copy_routines(), memory_routines()}) {
    for (const RoutineEntry& entry : entries) {
      if (entry.name == method.name && entry.holder == method.holder->name &&
          entry.descriptor == method.descriptor)
        return entry.is_available == nullptr || entry.is_available() ? &entry.implementation : nullptr;
    }
  }
  return nullptr;
}

}  // namespace fermata::vm::jit
