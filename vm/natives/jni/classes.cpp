// JNI's functions on classes and their members: finding them, reflection and fields.
#include <fmt/core.h>

#include "natives/jni/entry.hpp"
#include "natives/reflection.hpp"
#include "objects/core_classes.hpp"
#include "objects/loader.hpp"
#include "runtime/classes/loaders.hpp"
#include "runtime/classes/method_lookup.hpp"
#include "runtime/classes/mirrors.hpp"
#include "runtime/invoke/calls.hpp"
#include "runtime/linking/initialization.hpp"
#include "runtime/loading/class_loading.hpp"
#include "threads/events.hpp"

namespace fermata::vm::jni {
namespace {

// The loader of the native method that is running; in JNI_OnLoad, that of the class that asked for the
// library; with neither, the system class loader.
Ref context_loader(JavaThread& thread) {
  static constexpr const char* libraries = "jdk/internal/loader/NativeLibraries";
  static constinit KnownMethod requesting_class{libraries, "getFromClass", "()Ljava/lang/Class;"};
  static constinit KnownMethod system_loader{"java/lang/ClassLoader", "getSystemClassLoader",
                                             "()Ljava/lang/ClassLoader;"};
  const Class* context = thread.stack.top_frame != nullptr ? thread.stack.top_frame->method->holder : nullptr;
  if (context != nullptr && context->loader->is_boot() && context->name == libraries) {
    const Ref mirror = requesting_class.call<Ref>(thread);
    context = mirror != nullptr ? class_of_mirror(mirror) : nullptr;
  }
  return context != nullptr ? Ref(context->loader->object) : system_loader.call<Ref>(thread);
}

jclass find_class(JavaThread& thread, const char* text) {
  if (text == nullptr) throw_new(thread, errors::no_class_definition, "No class name given");
  std::string_view name = text;
  if (name.find('.') != std::string_view::npos) throw_new(thread, errors::no_class_definition, name);
  // Not in the specification, but HotSpot takes a descriptor and libraries rely on it.
  if (name.starts_with('L') && !name.starts_with("L[") && name.ends_with(';'))
    name = name.substr(1, name.size() - 2);
  const Root loader(thread, context_loader(thread));
  Class* klass = load_class(thread, loader_of(loader), name);
  initialize_class(thread, klass);
  return new_local_class(thread, klass);
}

jclass define(JavaThread& thread, const char* name, jobject loader, const jbyte* bytes, jsize length) {
  if (name != nullptr && *name == 0) throw_new(thread, errors::no_class_definition, "Empty class name");
  if (length < 0) throw_new(thread, "java/lang/ClassFormatError", "Truncated class file");
  const Definition definition{.loader = loader_of(object_of(loader)), .name = name != nullptr ? name : ""};
  std::vector<uint8_t> copy;
  {
    const BlockedScope blocked(thread);
    copy.assign(bytes, bytes + length);
  }
  return new_local<jclass>(thread, define_class(thread, definition, std::move(copy)));
}

jclass superclass(JavaThread& thread, jclass reference) {
  const Class* klass = class_of(reference);
  return new_local_class(thread, klass->is_interface() ? nullptr : klass->super);
}

jclass object_class(JavaThread& thread, jobject object) {
  require_non_null(thread, handle_of(object));
  return new_local_class(thread, object_of(object)->klass());
}

jboolean is_assignable(JavaThread&, jclass from, jclass to) {
  return class_of(from)->is_subtype_of(class_of(to));
}

jboolean is_instance(JavaThread&, jobject object, jclass klass) {
  return handle_of(object).is_null() || object_of(object)->klass()->is_subtype_of(class_of(klass));
}

jobject module_of(JavaThread& thread, jclass klass) {
  require_non_null(thread, handle_of(klass));
  if (object_of(klass)->klass() != core.klass) throw_new(thread, errors::illegal_argument, "Invalid class");
  return new_local(thread, mirror_fields::module.get(object_of(klass)));
}

template <bool is_static>
jmethodID method_id(JavaThread& thread, jclass reference, const char* name, const char* descriptor) {
  if (name == nullptr) name = "<init>";
  Class* klass = class_of(reference);
  initialize_class(thread, klass);
  Method* method =
      name[0] == '<' ? klass->find_method(name, descriptor) : lookup_method(thread, klass, name, descriptor);
  // Unlike resolution, this finds Object's protected methods through an interface.
  if (method == nullptr && klass->is_interface() && name[0] != '<')
    method = core.object->find_method(name, descriptor);
  if (method == nullptr || method->is_static() != is_static) {
    throw_new(thread, errors::no_such_method,
              fmt::format("{}{}.{}{}", is_static ? "static " : "", klass->descriptor(), name, descriptor));
  }
  return id_of(method);
}

template <bool is_static>
jfieldID field_id(JavaThread& thread, jclass reference, const char* name, const char* descriptor) {
  Class* klass = class_of(reference);
  initialize_class(thread, klass);
  if (Field* field = lookup_field(thread, klass, name, descriptor,
                                  is_static ? FieldKind::of_class : FieldKind::of_instance)) {
    if (is_static) initialize_class(thread, field->holder);
    return reinterpret_cast<jfieldID>(field);
  }
  throw_new(thread, errors::no_such_field,
            is_static ? name : fmt::format("{}.{} {}", klass->external_name(), name, descriptor));
}

jmethodID from_reflected_method(JavaThread& thread, jobject reflected) {
  Method* method = method_of_reflected(object_of(reflected));
  initialize_class(thread, method->holder);
  return id_of(method);
}

jfieldID from_reflected_field(JavaThread& thread, jobject reflected) {
  Field* field = field_of_reflected(object_of(reflected));
  initialize_class(thread, field->holder);
  return reinterpret_cast<jfieldID>(field);
}

jobject to_reflected_method(JavaThread& thread, jclass, jmethodID id, jboolean) {
  return new_local(thread, new_reflected_method(thread, method_of(id)));
}

jobject to_reflected_field(JavaThread& thread, jclass, jfieldID id, jboolean) {
  return new_local(thread, new_reflected_field(thread, field_of(id)));
}

// `Target` is jclass for a static field, which may be inherited and so lives in its holder's mirror.
template <typename Target>
Object* holder_or_null(Target target, const Field* field) {
  if (field->is_static()) return field->holder->mirror_object;
  return target != nullptr ? *slot_of(target) : nullptr;
}

template <typename Target>
Object* holder_of(JavaThread& thread, Target target, const Field* field) {
  if (!field->is_static()) require_non_null(thread, handle_of(target));
  return holder_or_null(target, field);
}

template <typename Target>
void report_use(JavaThread& thread, Target target, const Field& field, const Slot* stored) {
  if (!field.is_static()) require_non_null(thread, handle_of(target));
  events.field_used(thread, field, field.is_static() ? Handle() : handle_of(target), stored);
}

// Volatile accesses here pair with those of Java code. A sequentially consistent load costs nothing extra.
template <typename T>
T read_primitive(Object* holder, const Field* field) {
  return std::atomic_ref(*holder->address<T>(field->offset)).load();
}

template <typename T, typename Target>
T get_field(JavaThread& thread, Target target, jfieldID id) {
  const Field* field = field_of(id);
  if (field->is_watched) [[unlikely]]
    report_use(thread, target, *field, nullptr);
  Object* holder = holder_of(thread, target, field);
  if constexpr (std::is_same_v<T, jobject>) {
    // It may be a referent.
    return new_local(thread, keep_alive(load_reference_volatile(holder->slot_at(field->offset))));
  } else {
    return read_primitive<T>(holder, field);
  }
}

// Out of line, so that its caller has few registers to save.
template <typename T, typename Target>
[[gnu::noinline]] T get_field_in_scope(JNIEnv* env, Target target, jfieldID id) {
  return entry<get_field<T, Target>>(env, target, id);
}

// Native code reads many fields. For a primitive only null throws, so the rest need no VmScope.
template <typename T, typename Target>
T get_field_entry(JNIEnv* env, Target target, jfieldID id) {
  if constexpr (!std::is_same_v<T, jobject>) {
    const Field* field = field_of(id);
    leave_native(thread_of(env));
    Object* holder = field->is_watched ? nullptr : holder_or_null(target, field);
    const T value = holder != nullptr ? read_primitive<T>(holder, field) : T();
    enter_native(thread_of(env));
    if (holder != nullptr) [[likely]]
      return value;
  }
  return get_field_in_scope<T>(env, target, id);
}

template <typename T, typename Target>
void set_field(JavaThread& thread, Target target, jfieldID id, T value) {
  const Field* field = field_of(id);
  if (field->is_watched) [[unlikely]] {
    Slot stored{};
    if constexpr (std::is_same_v<T, jobject>) {
      stored = Slot::of(object_of(value));
    } else {
      stored = Slot::of(value);
    }
    report_use(thread, target, *field, &stored);
  }
  Object* holder = holder_of(thread, target, field);
  if constexpr (std::is_same_v<T, jobject>) {
    HeapSlot* slot = holder->slot_at(field->offset);
    (field->is_volatile() ? store_reference_volatile : store_reference)(slot, object_of(value));
  } else {
    if constexpr (std::is_same_v<T, jboolean>) value &= 1;  // As putfield narrows it.
    T* address = holder->address<T>(field->offset);
    if (field->is_volatile()) {
      std::atomic_ref(*address).store(value);
    } else {
      *address = value;
    }
  }
}

}  // namespace

#define FERMATA_ADD_FIELD_ACCESS(Name, T, type)              \
  table.Get##Name##Field = get_field_entry<T, jobject>;      \
  table.Set##Name##Field = entry<set_field<T, jobject>>;     \
  table.GetStatic##Name##Field = get_field_entry<T, jclass>; \
  table.SetStatic##Name##Field = entry<set_field<T, jclass>>;

void add_class_functions(JNINativeInterface_& table) {
  table.FindClass = entry<find_class>;
  table.DefineClass = entry<define>;
  table.GetSuperclass = entry<superclass>;
  table.GetObjectClass = entry<object_class>;
  table.IsAssignableFrom = entry<is_assignable>;
  table.IsInstanceOf = entry<is_instance>;
  table.GetModule = entry<module_of>;
  table.GetMethodID = entry<method_id<false>>;
  table.GetStaticMethodID = entry<method_id<true>>;
  table.GetFieldID = entry<field_id<false>>;
  table.GetStaticFieldID = entry<field_id<true>>;
  table.FromReflectedMethod = entry<from_reflected_method>;
  table.FromReflectedField = entry<from_reflected_field>;
  table.ToReflectedMethod = entry<to_reflected_method>;
  table.ToReflectedField = entry<to_reflected_field>;
  FERMATA_JNI_PRIMITIVES(FERMATA_ADD_FIELD_ACCESS)
  FERMATA_ADD_FIELD_ACCESS(Object, jobject, Type::reference)
}

}  // namespace fermata::vm::jni
