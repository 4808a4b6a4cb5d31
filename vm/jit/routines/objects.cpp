// The common cases of native methods that hot code calls: hashes, new arrays, locks and clocks.
#include "jit/routines/leaves.hpp"
#include "runtime/monitors/identity_hash.hpp"
#include "runtime/monitors/monitors.hpp"
#include "support/clocks.hpp"

namespace fermata::vm::jit {
namespace {

Answer hash(JavaThread& thread, const Slot* arguments) {
  if (arguments->bits == 0) return answer(0);
  const int32_t found = try_identity_hash(thread, arguments->as<Object*>());
  return found != 0 ? answer(found) : declined;
}

Answer new_array_of(JavaThread& thread, Object* mirror, int32_t length) {
  // Pairs with the store in array_class_of.
  const Class* klass =
      mirror != nullptr ? class_of_mirror(mirror)->array_class.load(std::memory_order_acquire) : nullptr;
  Object* array = klass != nullptr ? try_new_array(thread, klass, length) : nullptr;
  return array != nullptr ? answer(array) : declined;
}

Answer access_flags(JavaThread* /*thread*/, Object* mirror) {
  const Class* klass = mirror != nullptr ? class_of_mirror(mirror) : nullptr;
  return klass == nullptr || klass->is_primitive() ? declined : answer(klass->flags);
}

Answer holds_lock(JavaThread& thread, const Slot* arguments) {
  return arguments->bits != 0 ? answer(holds_monitor(thread, arguments->as<Object*>())) : declined;
}

Answer nanoseconds(JavaThread& /*thread*/, const Slot* /*arguments*/) {
  return answer(monotonic_nanoseconds());
}

Answer milliseconds(JavaThread& /*thread*/, const Slot* /*arguments*/) {
  return answer(milliseconds_since_epoch());
}

constexpr std::string_view object = "java/lang/Object", system = "java/lang/System",
                           arrays = "java/lang/reflect/Array";

constexpr RoutineEntry entries[] = {
    {object, "hashCode", "()I", hash},
    {system, "identityHashCode", "(Ljava/lang/Object;)I", hash},
    {system, "nanoTime", "()J", nanoseconds},
    {system, "currentTimeMillis", "()J", milliseconds},
    {arrays, "newArray", "(Ljava/lang/Class;I)Ljava/lang/Object;", with_leaf<new_array_of>()},
    {"jdk/internal/reflect/Reflection", "getClassAccessFlags", "(Ljava/lang/Class;)I",
     with_leaf<access_flags>()},
    {"java/lang/Thread", "holdsLock", "(Ljava/lang/Object;)Z", holds_lock},
};

}  // namespace

std::span<const RoutineEntry> object_routines() { return entries; }

}  // namespace fermata::vm::jit
