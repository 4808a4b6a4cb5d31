#include "runtime/loading/bootstrap.hpp"

#include "objects/core_classes.hpp"
#include "objects/loader.hpp"
#include "runtime/classes/mirrors.hpp"
#include "runtime/loading/class_loading.hpp"

namespace fermata::vm {
namespace {

constexpr std::pair<Type, const char*> primitive_names[] = {
    {Type::boolean, "boolean"},     {Type::byte, "byte"},           {Type::character, "char"},
    {Type::short_integer, "short"}, {Type::integer, "int"},         {Type::long_integer, "long"},
    {Type::single_float, "float"},  {Type::double_float, "double"}, {Type::nothing, "void"},
};

void create_boot_loader() {
  ClassGroup& group = class_groups.add();
  group.is_root = true;
  group.loader = std::make_unique<Loader>();
  Loader& loader = *group.loader;
  loader.group = &group;
  loader.unnamed_module.loader = &loader;
  core.boot_loader = &loader;
  core.java_base = loader.modules.emplace_back(std::make_unique<Module>()).get();
  core.java_base->name = "java.base";
  core.java_base->loader = &loader;
}

void create_primitive_class(JavaThread& thread, Type type, const char* name) {
  std::unique_ptr<Class> klass = new_class(thread, name, core.boot_loader, core.java_base);
  klass->type = type;
  klass->flags = klass->modifiers = access::is_public | access::is_final | access::is_abstract;
  klass->state = initialized;
  create_mirror(thread, klass.get());
  Class* primitive = klass.get();
  core.boot_loader->group->classes.push_back(std::move(klass));
  core.primitives[letter_of(type)] = primitive;
  if (type != Type::nothing) core.primitive_arrays[letter_of(type)] = array_class_of(thread, primitive);
}

}  // namespace

void load_core_classes(JavaThread& thread) {
  create_boot_loader();
  const auto load = [&](const char* name) { return load_class(thread, core.boot_loader, name); };
  core.object = load("java/lang/Object");
  core.klass = load("java/lang/Class");
  // Class and its supertypes had to be defined without mirrors.
  for (const auto& klass : core.boot_loader->group->classes) create_mirror(thread, klass.get());
  core.cloneable = load("java/lang/Cloneable");
  core.serializable = load("java/io/Serializable");
  for (const auto& [type, name] : primitive_names) create_primitive_class(thread, type, name);
  core.object_array = array_class_of(thread, core.object);
  core.class_array = array_class_of(thread, core.klass);
  core.string = load("java/lang/String");
  core.string_array = array_class_of(thread, core.string);
  core.throwable = load("java/lang/Throwable");
}

}  // namespace fermata::vm
