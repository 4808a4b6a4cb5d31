#include "runtime/continuations/code_keepers.hpp"

#include <set>

#include "objects/class_history.hpp"
#include "objects/core_classes.hpp"
#include "runtime/allocation/allocation.hpp"
#include "runtime/redefinition/redefinition.hpp"

namespace fermata::vm {
namespace {

// Of the methods that the code has inlined, those that an agent has supplied.
std::set<uint32_t> redefinitions_in(const CompiledMethod& code) {
  std::set<uint32_t> all;
  for (const Scope& scope : code.scopes) {
    if (scope.method != nullptr) all.insert(redefinition_that_made(*scope.method));
  }
  all.erase(0);
  return all;
}

// Threads may race here, and all take the keeper of the first.
[[gnu::noinline]] void give_keeper(JavaThread& thread, CompiledMethod& code) {
  const std::set<uint32_t> redefinitions = redefinitions_in(code);
  const auto length = static_cast<int32_t>(code.objects.size() + redefinitions.size());
  const Root keeper(thread, new_array(thread, core.object_array, length));
  int32_t index = 0;
  for (Object* object : code.objects) store_element(keeper.get(), index++, object);
  for (const uint32_t each : redefinitions) {
    const Ref of_definitions = keeper_of_definitions(thread, each);
    store_element(keeper.get(), index++, of_definitions);
  }
  Object** known = code.keeper;
  if (known == nullptr) {
    Object** const fresh = weak_global_references.add(keeper.get());
    // Pairs with the load in CompiledMethod::live_keeper.
    if (!code.keeper.compare_exchange_strong(known, fresh)) weak_global_references.remove(fresh);
  } else {
    weak_global_references.refill(known, keeper.get());
  }
  // Pairs with Registry::sweep, which may have found no keeper, and may yet miss the frame.
  code.is_on_stack.store(true);
}

}  // namespace

Ref keeper_of(JavaThread& thread, CompiledMethod& code) {
  if (code.live_keeper() == nullptr) give_keeper(thread, code);
  return keep_alive(code.live_keeper());
}

}  // namespace fermata::vm
