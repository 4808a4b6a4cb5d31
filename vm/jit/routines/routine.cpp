#include "jit/routines/routine.hpp"

namespace fermata::vm::jit {

Routine routine_for(const Method& method) {
  for (const std::span entries :
       {array_routines(), string_routines(), object_routines(), number_routines(), math_routines()}) {
    for (const RoutineEntry& entry : entries) {
      if (entry.name == method.name && entry.holder == method.holder->name &&
          entry.descriptor == method.descriptor)
        return entry.routine;
    }
  }
  return nullptr;
}

}  // namespace fermata::vm::jit
