#include "runtime/core_classes.hpp"

#include "classfile/syntax.hpp"
#include "heap/heap.hpp"
#include "objects/layout.hpp"
#include "objects/loader.hpp"
#include "runtime/allocation.hpp"
#include "runtime/class_loading.hpp"
#include "runtime/metaspace.hpp"

namespace fermata::vm {
namespace {

constinit KnownField<Class*> mirrored_class{"java/lang/Class", "vm_class"};
constinit KnownField<Ref> component_type{"java/lang/Class", "componentType"};
constinit KnownField<Ref> unnamed_module{"java/lang/ClassLoader", "unnamedModule"};

constexpr std::pair<Type, const char*> primitive_names[] = {
    {Type::boolean, "boolean"},     {Type::byte, "byte"},           {Type::character, "char"},
    {Type::short_integer, "short"}, {Type::integer, "int"},         {Type::long_integer, "long"},
    {Type::single_float, "float"},  {Type::double_float, "double"}, {Type::nothing, "void"},
};

std::array<Class*, 26> primitives_by_letter, primitive_arrays_by_letter;

size_t letter_of(Type type) { return static_cast<char>(type) - 'A'; }

void create_boot_loader() {
  ClassGroup& group = *class_groups.emplace_back(std::make_unique<ClassGroup>());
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
  klass->flags = access::is_public | access::is_final | access::is_abstract;
  klass->state = initialized;
  create_mirror(thread, klass.get());
  Class* primitive = klass.get();
  core.boot_loader->group->classes.push_back(std::move(klass));
  primitives_by_letter[letter_of(type)] = primitive;
  if (type != Type::nothing) primitive_arrays_by_letter[letter_of(type)] = array_class_of(thread, primitive);
}

}  // namespace

Class* primitive_class(Type type) { return primitives_by_letter[letter_of(type)]; }
Class* primitive_array_class(Type element) { return primitive_arrays_by_letter[letter_of(element)]; }

std::unique_ptr<Class> new_class(JavaThread& thread, std::string name, Loader* loader, Module* module) {
  auto klass = std::make_unique<Class>();
  if (klass == nullptr) throw_out_of_memory(thread, "Compressed class space");
  klass->name = std::move(name);
  klass->loader = loader;
  klass->group = loader->group;
  klass->module = module;
  return klass;
}

Ref module_object_of(const Class* klass) {
  if (!klass->module->is_named() && !klass->loader->is_boot())
    return unnamed_module.get(klass->loader->object);
  return klass->module->object != nullptr ? *klass->module->object : nullptr;
}

Ref create_mirror(JavaThread& thread, Class* klass) {
  const uint32_t statics_start = core.klass->instance_size;
  if (klass->statics_size != 0) {
    const BlockedScope blocked(thread);
    for (Field& field : klass->fields) field.offset += field.is_static() ? statics_start : 0;
    for (uint32_t& offset : klass->static_reference_offsets) offset += statics_start;
  }
  const Ref mirror = new_pinned_object(thread, core.klass, statics_start + klass->statics_size);
  klass->mirror_object = mirror;
  // Pairs with class_of_mirror in the marker.
  mirrored_class.atomic(mirror).store(klass, std::memory_order_release);
  mirror_fields::class_loader.set(mirror, klass->loader->object);
  mirror_fields::module.set(mirror, module_object_of(klass));
  if (klass->is_array()) component_type.set(mirror, klass->component->mirror());
  return mirror;
}

void disown_class(std::unique_ptr<Class> klass) {
  if (klass->mirror_object == nullptr) return;
  mirrored_class.set(klass->mirror(), nullptr);
  discard_class(std::move(klass));
}

Class* array_class_of(JavaThread& thread, Class* component) {
  note_possible_safepoint();
  // Pairs with the release store below.
  if (Class* known = component->array_class.load(std::memory_order_acquire)) return known;
  if (component->type == Type::nothing || component->name.find_first_not_of('[') >= max_array_dimensions) {
    throw_new(thread, errors::illegal_argument);
  }
  std::unique_ptr<Class> array =
      new_class(thread, "[" + component->descriptor(), component->loader, component->module);
  array->group = component->group;
  array->component = component;
  array->shape = component->is_primitive() ? Shape::primitive_array : Shape::reference_array;
  array->element_shift = std::countr_zero(size_of(component->type));
  array->flags = (component->flags & access::is_public) | access::is_final | access::is_abstract;
  array->super = core.object;
  array->interfaces = {core.cloneable, core.serializable};
  array->state = initialized;
  lay_out_class(*array, nullptr, nullptr);
  if (component->metaspace_charge.bytes() != 0) charge_metaspace(thread, *array);
  create_mirror(thread, array.get());

  const std::lock_guard lock(metadata_lock);
  // Relaxed: the lock orders it with the store of a thread that came first.
  if (Class* winner = component->array_class.load(std::memory_order_relaxed)) {
    disown_class(std::move(array));
    return winner;
  }
  component->array_class.store(array.get(), std::memory_order_release);
  return component->group->classes.emplace_back(std::move(array)).get();
}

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

void fill_in_early_modules() {
  const std::lock_guard lock(metadata_lock);
  for (const auto& group : class_groups) {
    for (const auto& klass : group->classes)
      mirror_fields::module.set(klass->mirror(), module_object_of(klass.get()));
  }
}

}  // namespace fermata::vm
