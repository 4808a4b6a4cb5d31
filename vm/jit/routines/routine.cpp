#include "jit/routines/routine.hpp"

#include <algorithm>

namespace fermata::vm::jit {

std::vector<std::span<const RoutineEntry>> routine_tables() {
  return {array_routines(),  string_routines(),   object_routines(), number_routines(),      math_routines(),
          base64_routines(), checksum_routines(), cipher_routines(), digest_routines(),      ghash_routines(),
          search_routines(), copy_routines(),     memory_routines(), continuation_routines()};
}

bool RoutineEntry::is_for(const Method& method) const {
  return name == method.name && holder == method.holder->name && descriptor == method.descriptor &&
         (companion.empty() || std::ranges::count(method.holder->methods, companion, &Method::name) != 0);
}

const Implementation* implementation_of(const Method& method) {
  static const auto& tables = immortal<std::vector<std::span<const RoutineEntry>>>() = routine_tables();
  for (const std::span entries : tables) {
    for (const RoutineEntry& entry : entries) {
      if (entry.is_for(method))
        return entry.is_available == nullptr || entry.is_available() ? &entry.implementation : nullptr;
    }
  }
  return nullptr;
}

}  // namespace fermata::vm::jit
