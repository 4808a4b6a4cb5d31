// Questions about classes.
#include <algorithm>
#include <functional>

#include "classfile/class_file.hpp"
#include "jit/routines/routine.hpp"

namespace fermata::vm::jit {
namespace {

Class* class_in(Slot mirror) { return class_of_mirror(mirror.as<Object*>()); }

template <auto question>
Answer ask(JavaThread& /*thread*/, const Slot* arguments) {
  return answer(std::invoke(question, class_in(*arguments)));
}

Answer is_instance(JavaThread& /*thread*/, const Slot* arguments) {
  return answer(arguments[1].bits != 0 &&
                arguments[1].as<Object*>()->klass()->is_subtype_of(class_in(arguments[0])));
}

Answer is_assignable_from(JavaThread& /*thread*/, const Slot* arguments) {
  return arguments[1].bits != 0 ? answer(class_in(arguments[1])->is_subtype_of(class_in(arguments[0])))
                                : declined;
}

Answer superclass(JavaThread& /*thread*/, const Slot* arguments) {
  const Class* klass = class_in(*arguments);
  return answer(klass->is_interface() || klass->super == nullptr ? nullptr : klass->super->mirror_object);
}

// A nested class has its modifiers in its own entry of InnerClasses.
Answer modifiers(JavaThread& /*thread*/, const Slot* arguments) {
  constexpr size_t longest_list = 100;
  const Class* klass = class_in(*arguments);
  const ClassFile* file = klass->file.get();
  if (file == nullptr || file->inner_classes.size() > longest_list) return declined;
  const std::string_view name = file->name();
  const auto own = std::ranges::find_if(file->inner_classes, [&](const InnerClass& entry) {
    return entry.inner != 0 && file->constants.text_of(entry.inner) == name;
  });
  return answer((own != file->inner_classes.end() ? own->flags : klass->flags) &
                ~(access::is_super | access::is_module));
}

Answer access_flags(JavaThread& /*thread*/, const Slot* arguments) {
  if (arguments->bits == 0) return declined;
  const Class* klass = class_in(*arguments);
  return klass->is_primitive() ? declined : answer(klass->flags);
}

constexpr std::string_view mirror = "java/lang/Class";

constexpr RoutineEntry entries[] = {
    {mirror, "isArray", "()Z", ask<&Class::is_array>},
    {mirror, "isPrimitive", "()Z", ask<&Class::is_primitive>},
    {mirror, "isInterface", "()Z", ask<&Class::is_interface>},
    {mirror, "isHidden", "()Z", ask<&Class::is_hidden>},
    {mirror, "isInstance", "(Ljava/lang/Object;)Z", is_instance},
    {mirror, "isAssignableFrom", "(Ljava/lang/Class;)Z", is_assignable_from},
    {mirror, "getSuperclass", "()Ljava/lang/Class;", superclass},
    {mirror, "getModifiers", "()I", modifiers},
    {"jdk/internal/reflect/Reflection", "getClassAccessFlags", "(Ljava/lang/Class;)I", access_flags},
};

}  // namespace

std::span<const RoutineEntry> class_routines() { return entries; }

}  // namespace fermata::vm::jit
