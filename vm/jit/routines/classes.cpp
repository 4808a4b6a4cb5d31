// The questions about classes that the parser does not answer itself.
#include "classfile/class_file.hpp"
#include "jit/routines/routine.hpp"

namespace fermata::vm::jit {
namespace {

Class* class_in(Slot mirror) { return class_of_mirror(mirror.as<Object*>()); }

Answer superclass(JavaThread& /*thread*/, const Slot* arguments) {
  const Class* klass = class_in(*arguments);
  return answer(klass->is_interface() || klass->super == nullptr ? nullptr : klass->super->mirror_object);
}

Answer access_flags(JavaThread& /*thread*/, const Slot* arguments) {
  if (arguments->bits == 0) return declined;
  const Class* klass = class_in(*arguments);
  return klass->is_primitive() ? declined : answer(klass->flags);
}

constexpr std::string_view mirror = "java/lang/Class";

constexpr RoutineEntry entries[] = {
    {mirror, "getSuperclass", "()Ljava/lang/Class;", superclass},
    {"jdk/internal/reflect/Reflection", "getClassAccessFlags", "(Ljava/lang/Class;)I", access_flags},
};

}  // namespace

std::span<const RoutineEntry> class_routines() { return entries; }

}  // namespace fermata::vm::jit
