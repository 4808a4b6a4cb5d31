#include "runtime/invoke/finalization.hpp"

#include "objects/core_classes.hpp"
#include "options/options.hpp"
#include "runtime/allocation/allocation.hpp"
#include "runtime/invoke/calls.hpp"

namespace fermata::vm {

void register_finalizer(JavaThread& thread, Handle object) {
  static constinit KnownMethod add{"java/lang/ref/Finalizer", "register", "(Ljava/lang/Object;)V"};
  if (object->klass()->has_finalizer && options.finalizes) add.call(thread, object);
}

bool is_object_constructor(const Method& method) {
  return method.holder == core.object && method.is_constructor();
}

Ref clone_object(JavaThread& thread, Handle original) {
  const Root copy(thread, copy_object(thread, original));
  register_finalizer(thread, copy);
  return copy;
}

}  // namespace fermata::vm
