#include "runtime/continuations/code_keepers.hpp"

#include "objects/core_classes.hpp"
#include "runtime/allocation/allocation.hpp"

namespace fermata::vm {
namespace {

// Threads may race here, and all take the keeper of the first.
[[gnu::noinline]] void give_keeper(JavaThread& thread, CompiledMethod& code) {
  const Ref keeper = new_array(thread, core.object_array, static_cast<int32_t>(code.objects.size()));
  for (int32_t index = 0; Object * object : code.objects) store_element(keeper, index++, object);
  Object** known = code.keeper;
  if (known == nullptr) {
    Object** const fresh = weak_global_references.add(keeper);
    // Pairs with the load in CompiledMethod::live_keeper.
    if (!code.keeper.compare_exchange_strong(known, fresh)) weak_global_references.remove(fresh);
  } else {
    weak_global_references.refill(known, keeper);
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
