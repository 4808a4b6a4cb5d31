#include "runtime/classes/mirrors.hpp"

#include "classfile/syntax.hpp"
#include "objects/layout.hpp"
#include "objects/loader.hpp"
#include "platform/release.hpp"
#include "references/java_heap.hpp"
#include "runtime/allocation/allocation.hpp"
#include "runtime/allocation/metaspace.hpp"

namespace fermata::vm {
namespace {

constinit KnownField<Class*> mirrored_class{"java/lang/Class", "vm_class"};
constinit KnownField<Ref> component_type{"java/lang/Class", "componentType"};
constinit KnownField<uint16_t> mirrored_modifiers{"java/lang/Class", "modifiers"};
constinit KnownField<bool> mirrors_primitive{"java/lang/Class", "primitive"};
constinit KnownField<Ref> unnamed_module{"java/lang/ClassLoader", "unnamedModule"};

// Before initialization only a debugger can read them.
void set_constant_numbers(JavaThread& thread, const Class& klass) {
  for (const Field& field : klass.fields) {
    thread.poll();
    if (field.info == nullptr || field.info->constant_value == 0 || field.type == Type::reference) continue;
    const Slot value{klass.constants()[field.info->constant_value].bits &
                     (field.type == Type::boolean ? 1 : UINT64_MAX)};
    with_primitive_type(
        field.type, [&]<typename T>(T) { *klass.mirror_object->address<T>(field.offset) = value.as<T>(); });
  }
}

}  // namespace

std::unique_ptr<Class> new_class(JavaThread& thread, std::string name, Loader* loader, Module* module) {
  auto klass = std::make_unique<Class>();  // Its operator new takes from the class space, and may give null.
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
  return klass->module->object != nullptr ? load_reference(klass->module->object) : nullptr;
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
  if (jdk_release().mirrors_modifiers) {
    mirrored_modifiers.set(mirror, klass->modifiers);
    mirrors_primitive.set(mirror, klass->is_primitive());
  }
  const Root root(thread, mirror);
  set_constant_numbers(thread, *klass);
  return root;
}

void disown_class(std::unique_ptr<Class> klass) {
  if (klass->mirror_object == nullptr) return;
  mirrored_class.set(klass->mirror(), nullptr);
  java_heap->discard_class(std::move(klass));
}

Class* array_class_of(JavaThread& thread, Class* component) {
  note_possible_safepoint();
  // Pairs with the release store below.
  if (Class* known = component->array_class.load(std::memory_order_acquire)) return known;
  if (component->type == Type::nothing || component->name.find_first_not_of('[') >= max_array_dimensions) {
    throw_new(thread, errors::illegal_argument);
  }
  // Every array of references lists Object[] in its display.
  if (!component->is_primitive() && component != core.object) array_class_of(thread, core.object);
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

void fill_in_early_modules() {
  const std::lock_guard lock(metadata_lock);
  for (const auto& group : class_groups) {
    for (const auto& klass : group->classes)
      mirror_fields::module.set(klass->mirror(), module_object_of(klass.get()));
  }
}

}  // namespace fermata::vm
