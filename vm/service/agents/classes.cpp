// JVMTI's functions that describe classes, their members, modules and objects.
#include <algorithm>

#include "objects/core_classes.hpp"
#include "objects/loader.hpp"
#include "runtime/allocation/allocation.hpp"
#include "runtime/classes/loaders.hpp"
#include "runtime/loading/class_loading.hpp"
#include "runtime/monitors/identity_hash.hpp"
#include "service/agents/core/environment.hpp"

namespace fermata::vm::jvmti {
namespace {

// Nothing else may keep these classes, so a marking in progress must hear of them.
void add_with_arrays(JavaThread& thread, std::vector<jclass>& list, const Class* klass) {
  // The caller's metadata_lock orders the load with the store in array_class_of.
  for (; klass != nullptr; klass = klass->array_class) {
    if (!klass->is_primitive())
      list.push_back(jni::new_local<jclass>(thread, keep_alive(klass->mirror_object)));
  }
}

void get_loaded_classes(JavaThread& thread, Environment&, jint* count, jclass** classes) {
  require_pointers(count, classes);
  std::vector<jclass> all;
  const std::lock_guard lock(metadata_lock);
  for (const auto& group : class_groups) {
    for (const auto& klass : group->classes) {
      if (!klass->is_array()) add_with_arrays(thread, all, klass.get());
    }
  }
  give_list(all, count, classes);
}

Loader* checked_loader(jobject reference) {
  const Ref object = jni::object_of(reference);
  require(object == nullptr || object->klass()->shape == Shape::class_loader, JVMTI_ERROR_ILLEGAL_ARGUMENT);
  return loader_of(object);
}

void get_initiated_classes(JavaThread& thread, Environment&, jobject class_loader, jint* count,
                           jclass** classes) {
  require_pointers(count, classes);
  const Loader* loader = checked_loader(class_loader);
  std::vector<jclass> all;
  const std::lock_guard lock(metadata_lock);
  for (const auto& [name, klass] : loader->classes) add_with_arrays(thread, all, klass);
  // Every loader finds the arrays of primitives.
  for (const char letter : std::string_view("ZBCSIJFD"))
    add_with_arrays(thread, all, primitive_array_class(static_cast<Type>(letter)));
  give_list(all, count, classes);
}

void get_signature(JavaThread&, Environment&, jclass reference, char** signature, char** generic) {
  Class& klass = checked_class(reference);
  std::string descriptor = klass.descriptor();
  if (klass.element()->is_hidden) descriptor[descriptor.rfind('+')] = '.';
  give_text(descriptor, signature);
  give_text(klass.file != nullptr ? klass.file->generic_signature : "", generic);
}

void get_status(JavaThread&, Environment&, jclass reference, jint* status) {
  const Class& klass = checked_class(reference);
  const uint32_t state = klass.state;  // Pairs with the stores in runtime/linking/initialization.cpp.
  checked(status) = klass.is_array()       ? JVMTI_CLASS_STATUS_ARRAY
                    : klass.is_primitive() ? JVMTI_CLASS_STATUS_PRIMITIVE
                    : state == loaded      ? 0
                                           : JVMTI_CLASS_STATUS_VERIFIED | JVMTI_CLASS_STATUS_PREPARED |
                                            (state == initialized ? JVMTI_CLASS_STATUS_INITIALIZED : 0) |
                                            (state == erroneous ? JVMTI_CLASS_STATUS_ERROR : 0);
}

void get_source_file(JavaThread&, Environment& environment, jclass reference, char** name) {
  require_capability(capabilities_of(environment).can_get_source_file_name);
  const Class& klass = checked_class(reference);
  require_pointers(name);
  require(klass.file != nullptr && !klass.file->source_file.empty(), JVMTI_ERROR_ABSENT_INFORMATION);
  give_text(klass.file->source_file, name);
}

void get_debug_extension(JavaThread&, Environment& environment, jclass reference, char** text) {
  require_capability(capabilities_of(environment).can_get_source_debug_extension);
  const Class& klass = checked_class(reference);
  require_pointers(text);
  require(klass.file != nullptr && !klass.file->source_debug_extension.empty(),
          JVMTI_ERROR_ABSENT_INFORMATION);
  const Bytes bytes = klass.file->source_debug_extension;
  give_text({reinterpret_cast<const char*>(bytes.data()), bytes.size()}, text);
}

void get_class_modifiers(JavaThread&, Environment&, jclass reference, jint* modifiers) {
  const Class& klass = checked_class(reference);
  checked(modifiers) = klass.modifiers | (klass.file != nullptr ? klass.file->flags & access::is_super : 0);
}

const ClassFile& checked_file(jclass reference) {
  const Class& klass = checked_class(reference);
  require(klass.file != nullptr, JVMTI_ERROR_ABSENT_INFORMATION);
  return *klass.file;
}

void get_version(JavaThread&, Environment&, jclass reference, jint* minor, jint* major) {
  const ClassFile& file = checked_file(reference);
  checked(minor) = file.minor_version;
  checked(major) = file.major_version;
}

void get_constants(JavaThread&, Environment& environment, jclass reference, jint* count, jint* size,
                   unsigned char** bytes) {
  require_capability(capabilities_of(environment).can_get_constant_pool);
  const ClassFile& file = checked_file(reference);
  checked(count) = static_cast<jint>(file.constants.size());
  give_list({file.constant_bytes.begin(), file.constant_bytes.end()}, size, bytes);
}

void get_loader(JavaThread& thread, Environment&, jclass reference, jobject* loader) {
  checked(loader) = jni::new_local(thread, checked_class(reference).loader->object);
}

template <auto test>
void test_class(JavaThread&, Environment&, jclass reference, jboolean* result) {
  checked(result) = (checked_class(reference).*test)();
}

Class& prepared_class(jclass reference, const jint* count, const void* list) {
  Class& klass = checked_class(reference);
  require_pointers(count, list);
  // Pairs with the exchange in link_class.
  require(klass.state != loaded, JVMTI_ERROR_CLASS_NOT_PREPARED);
  return klass;
}

void get_interfaces(JavaThread& thread, Environment&, jclass reference, jint* count, jclass** interfaces) {
  const Class& klass = prepared_class(reference, count, interfaces);
  std::vector<jclass> all;
  for (const Class* each : klass.interfaces) {
    if (!klass.is_array()) all.push_back(jni::new_local_class(thread, each));
  }
  give_list(all, count, interfaces);
}

jmethodID id_of(Method& method) { return jni::id_of(&method); }
jfieldID id_of(Field& field) { return reinterpret_cast<jfieldID>(&field); }

template <typename Id, auto members>
void get_members(JavaThread&, Environment&, jclass reference, jint* count, Id** ids) {
  std::vector<Id> all;
  for (auto& member : prepared_class(reference, count, ids).*members) {
    if (member.info != nullptr) all.push_back(id_of(member));
  }
  give_list(all, count, ids);
}

void name_member(const MemberInfo& info, char** name, char** signature, char** generic) {
  give_text(info.name, name);
  give_text(info.descriptor, signature);
  give_text(info.generic_signature, generic);
}

void get_field_name(JavaThread&, Environment&, jclass klass, jfieldID id, char** name, char** signature,
                    char** generic) {
  name_member(*checked_field(klass, id).info, name, signature, generic);
}

void get_field_modifiers(JavaThread&, Environment&, jclass klass, jfieldID id, jint* modifiers) {
  checked(modifiers) = checked_field(klass, id).flags;
}

void get_field_class(JavaThread& thread, Environment&, jclass klass, jfieldID id, jclass* holder) {
  checked(holder) = jni::new_local_class(thread, checked_field(klass, id).holder);
}

void test_field_synthetic(JavaThread&, Environment& environment, jclass klass, jfieldID id,
                          jboolean* result) {
  require_capability(capabilities_of(environment).can_get_synthetic_attribute);
  checked(result) = (checked_field(klass, id).flags & access::is_synthetic) != 0;
}

void test_method_synthetic(JavaThread&, Environment& environment, jmethodID id, jboolean* result) {
  require_capability(capabilities_of(environment).can_get_synthetic_attribute);
  checked(result) = (checked_method(id).flags & access::is_synthetic) != 0;
}

void get_method_name(JavaThread&, Environment&, jmethodID id, char** name, char** signature, char** generic) {
  name_member(*checked_method(id).info, name, signature, generic);
}

void get_method_class(JavaThread& thread, Environment&, jmethodID id, jclass* holder) {
  checked(holder) = jni::new_local<jclass>(thread, keep_alive(checked_method(id).holder->mirror_object));
}

void get_method_modifiers(JavaThread&, Environment&, jmethodID id, jint* modifiers) {
  checked(modifiers) = checked_method(id).flags;
}

template <auto test>
void test_method(JavaThread&, Environment&, jmethodID id, jboolean* result) {
  checked(result) = (checked_method(id).*test)();
}

const Code& code_of(jmethodID id) {
  require(!checked_method(id).is_native(), JVMTI_ERROR_NATIVE_METHOD);
  return checked_method(id).info->code;  // As in the class file, with any subroutines.
}

void get_max_locals(JavaThread&, Environment&, jmethodID id, jint* count) {
  checked(count) = code_of(id).max_locals;
}

void get_arguments_size(JavaThread&, Environment&, jmethodID id, jint* size) {
  require(!checked_method(id).is_native(), JVMTI_ERROR_NATIVE_METHOD);
  checked(size) = checked_method(id).argument_slots;
}

void get_method_location(JavaThread&, Environment&, jmethodID id, jlocation* start, jlocation* end) {
  const Code& code = code_of(id);
  require_pointers(start, end);
  *end = std::ssize(code.bytecode) - 1;
  *start = std::min<jlocation>(*end, 0);
}

void get_lines(JavaThread&, Environment& environment, jmethodID id, jint* count,
               jvmtiLineNumberEntry** table) {
  require_capability(capabilities_of(environment).can_get_line_numbers);
  std::vector<jvmtiLineNumberEntry> lines;
  for (const auto& [start, line] : code_of(id).line_numbers) lines.push_back({start, line});
  require_pointers(count, table);
  require(!lines.empty(), JVMTI_ERROR_ABSENT_INFORMATION);
  give_list(lines, count, table);
}

void get_bytecodes(JavaThread&, Environment& environment, jmethodID id, jint* count, unsigned char** bytes) {
  require_capability(capabilities_of(environment).can_get_bytecodes);
  give_list({code_of(id).bytecode.begin(), code_of(id).bytecode.end()}, count, bytes);
}

void get_named_module(JavaThread& thread, Environment&, jobject class_loader, const char* package,
                      jobject* result) {
  require_pointers(package, result);
  const Module* module = module_of_class(checked_loader(class_loader), std::string(package) + "/");
  *result = module->is_named() && module->object != nullptr
                ? jni::new_local(thread, load_reference(module->object))
                : nullptr;
}

void get_object_size(JavaThread&, Environment&, jobject reference, jlong* size) {
  require_pointers(size);
  *size = static_cast<jlong>(size_with_statics(checked_object(reference)));
}

void get_object_hash(JavaThread& thread, Environment&, jobject reference, jint* hash) {
  require_pointers(hash);
  *hash = identity_hash(thread, Root(thread, checked_object(reference)));
}

}  // namespace

void add_class_functions(jvmtiInterface_1_& table) {
  table.GetLoadedClasses = entry<get_loaded_classes, Phases::live>;
  table.GetClassLoaderClasses = entry<get_initiated_classes, Phases::live>;
  table.GetClassSignature = entry<get_signature, Phases::start_or_live>;
  table.GetClassStatus = entry<get_status, Phases::start_or_live>;
  table.GetSourceFileName = entry<get_source_file, Phases::start_or_live>;
  table.GetSourceDebugExtension = entry<get_debug_extension, Phases::start_or_live>;
  table.GetClassModifiers = entry<get_class_modifiers, Phases::start_or_live>;
  table.GetClassVersionNumbers = entry<get_version, Phases::start_or_live>;
  table.GetConstantPool = entry<get_constants, Phases::start_or_live>;
  table.GetClassLoader = entry<get_loader, Phases::start_or_live>;
  table.IsInterface = entry<test_class<&Class::is_interface>, Phases::start_or_live>;
  table.IsArrayClass = entry<test_class<&Class::is_array>, Phases::start_or_live>;
  table.GetImplementedInterfaces = entry<get_interfaces, Phases::start_or_live>;
  table.GetClassMethods = entry<get_members<jmethodID, &Class::methods>, Phases::start_or_live>;
  table.GetClassFields = entry<get_members<jfieldID, &Class::fields>, Phases::start_or_live>;
  table.GetFieldName = entry<get_field_name, Phases::start_or_live>;
  table.GetFieldModifiers = entry<get_field_modifiers, Phases::start_or_live>;
  table.GetFieldDeclaringClass = entry<get_field_class, Phases::start_or_live>;
  table.IsFieldSynthetic = entry<test_field_synthetic, Phases::start_or_live>;
  table.IsMethodSynthetic = entry<test_method_synthetic, Phases::start_or_live>;
  table.GetMethodName = entry<get_method_name, Phases::start_or_live>;
  table.GetMethodDeclaringClass = entry<get_method_class, Phases::start_or_live>;
  table.GetMethodModifiers = entry<get_method_modifiers, Phases::start_or_live>;
  table.IsMethodNative = entry<test_method<&Method::is_native>, Phases::start_or_live>;
  table.IsMethodObsolete = entry<test_method<&Method::is_obsolete>, Phases::start_or_live>;
  table.GetMaxLocals = entry<get_max_locals, Phases::start_or_live>;
  table.GetArgumentsSize = entry<get_arguments_size, Phases::start_or_live>;
  table.GetMethodLocation = entry<get_method_location, Phases::start_or_live>;
  table.GetLineNumberTable = entry<get_lines, Phases::start_or_live>;
  table.GetBytecodes = entry<get_bytecodes, Phases::start_or_live>;
  table.GetNamedModule = entry<get_named_module, Phases::live>;
  table.GetObjectSize = entry<get_object_size, Phases::start_or_live>;
  table.GetObjectHashCode = entry<get_object_hash, Phases::start_or_live>;
}

}  // namespace fermata::vm::jvmti
