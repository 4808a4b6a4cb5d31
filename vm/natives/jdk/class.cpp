// java.lang.Class: finding a class, its place in the hierarchy, and its attributes and members.
// class_nesting.cpp has the rest.
#include "classfile/descriptor.hpp"
#include "natives/builtin.hpp"
#include "natives/java_values.hpp"
#include "natives/reflection.hpp"
#include "objects/core_classes.hpp"
#include "objects/loader.hpp"
#include "platform/release.hpp"
#include "runtime/allocation/allocation.hpp"
#include "runtime/allocation/strings.hpp"
#include "runtime/classes/class_access.hpp"
#include "runtime/classes/loaders.hpp"
#include "runtime/classes/mirrors.hpp"
#include "runtime/invoke/calls.hpp"
#include "runtime/invoke/finalization.hpp"
#include "runtime/invoke/throwables.hpp"
#include "runtime/linking/initialization.hpp"
#include "runtime/linking/member_access.hpp"
#include "runtime/loading/class_loading.hpp"
#include "support/text.hpp"

namespace fermata::vm {
namespace {

Class* for_name(JavaThread& thread, Handle java_name, bool initialize, Handle loader, Class* caller) {
  static constinit KnownClass not_found{errors::class_not_found};
  require_non_null(thread, java_name);
  const std::string given = to_modified_utf8(java_name);
  if (given.empty() || given.find('/') != std::string::npos)
    throw_new(thread, not_found.get(thread), java_name);
  const std::string name = replace_all(given, '.', '/');
  if (!is_valid_class_name(name)) throw_new(thread, errors::class_not_found, name);
  Class* klass = load_class_by_request(thread, loader_of(loader), name);
  // The JDK passes a caller only under a security manager.
  if (caller != nullptr) check_package_access(thread, loader_of(loader), caller, klass);
  if (initialize && !klass->is_array()) initialize_class(thread, klass);
  return klass;
}

Class* get_primitive_class(JavaThread& thread, Handle java_name) {
  require_non_null(thread, java_name);
  const std::string name = to_modified_utf8(java_name);
  for (const char letter : std::string_view("ZBCSIJFDV")) {
    Class* klass = primitive_class(static_cast<Type>(letter));
    if (klass->name == name) return klass;
  }
  throw_new(thread, errors::class_not_found, name);
}

Ref init_class_name(JavaThread& thread, Class& self) {
  static constinit KnownField<Ref> cached_name{"java/lang/Class", "name"};
  const Ref name = intern(thread, self.external_name());
  cached_name.set(self.mirror(), name);
  return name;
}

bool is_instance(JavaThread&, Class& self, Handle object) {
  return !object.is_null() && object->klass()->is_subtype_of(&self);
}

bool is_assignable_from(JavaThread&, Class& self, Class& other) {
  return self.is_primitive() || other.is_primitive() ? &self == &other : other.is_subtype_of(&self);
}

bool is_interface(JavaThread&, Class& self) { return self.is_interface(); }
bool is_array(JavaThread&, Class& self) { return self.is_array(); }
bool is_primitive(JavaThread&, Class& self) { return self.is_primitive(); }
bool is_hidden(JavaThread&, Class& self) { return self.is_hidden; }
bool is_record(JavaThread&, Class& self) { return self.is_record(); }
Class* get_superclass(JavaThread&, Class& self) { return self.is_interface() ? nullptr : self.super; }
Ref get_interfaces(JavaThread& thread, Class& self) { return new_class_array(thread, self.interfaces); }

Ref get_protection_domain(JavaThread&, Handle self) { return mirror_fields::protection_domain.get(self); }

Ref get_signers(JavaThread& thread, Handle self) {
  const Root signers(thread, mirror_fields::signers.get(self));
  return signers.is_null() ? Ref() : clone_object(thread, signers);
}

void set_signers(JavaThread&, Class& self, Handle signers) {
  if (self.file != nullptr) mirror_fields::signers.set(self.mirror(), signers);
}

// The minor version in the upper half.
int32_t get_class_file_version(JavaThread&, Class& self) {
  const auto file = self.file;
  if (file == nullptr) return jdk_release().class_file_version();
  return static_cast<int32_t>(uint32_t{file->minor_version} << 16 | file->major_version);
}

int32_t get_access_flags(JavaThread&, Class& self) { return self.flags; }

Ref get_generic_signature(JavaThread& thread, Class& self) {
  const auto file = self.file;
  return file != nullptr ? new_string_or_null(thread, file->generic_signature) : Ref();
}

template <Bytes Annotated::*kind>
Ref get_annotations(JavaThread& thread, Class& self) {
  const auto file = self.file;
  return file != nullptr ? new_byte_array_or_null(thread, (*file).*kind) : Ref();
}

Ref get_constant_pool(JavaThread& thread, Class& self) {
  static constinit KnownClass pool_class{"jdk/internal/reflect/ConstantPool"};
  static constinit KnownField<Ref> owner{"jdk/internal/reflect/ConstantPool", "constantPoolOop"};
  if (self.file == nullptr) return nullptr;
  const Ref pool = new_instance(thread, pool_class.get(thread));
  owner.set(pool, self.mirror());
  return pool;
}

Ref get_declared_fields(JavaThread& thread, Class& self, bool public_only) {
  static constinit KnownClass field_class{"java/lang/reflect/Field"};
  if (self.file != nullptr) link_class(thread, &self);
  std::vector<Field*> fields;
  for (Field& field : self.fields) {
    thread.poll();
    if (field.info != nullptr && (field.is_public() || !public_only)) fields.push_back(&field);
  }
  return new_array_of(thread, field_class.get(thread), fields.size(),
                      [&](size_t i) { return new_reflected_field(thread, fields[i]); });
}

template <bool constructors>
Ref get_declared_methods(JavaThread& thread, Class& self, bool public_only) {
  static constinit KnownClass element{constructors ? "java/lang/reflect/Constructor"
                                                   : "java/lang/reflect/Method"};
  if (self.file != nullptr) link_class(thread, &self);
  std::vector<Method*> methods;
  for (Method& method : self.methods) {
    thread.poll();
    if (method.is_class_initializer() || method.is_constructor() != constructors) continue;
    if (method.is_public() || !public_only) methods.push_back(&method);
  }
  return new_array_of(thread, element.get(thread), methods.size(),
                      [&](size_t i) { return new_reflected_method(thread, methods[i]); });
}

Ref get_record_components(JavaThread& thread, Class& self) {
  static constexpr const char* holder = "java/lang/reflect/RecordComponent";
  static constinit KnownClass component_class{holder};
  static constinit KnownField<Ref> record{holder, "clazz"}, name{holder, "name"}, type{holder, "type"},
      accessor{holder, "accessor"}, signature{holder, "signature"}, annotations{holder, "annotations"},
      type_annotations{holder, "typeAnnotations"};
  const auto file = self.file;
  if (file == nullptr || !file->record_components) return nullptr;
  const std::vector<RecordComponent>& components = *file->record_components;
  return new_array_of(thread, component_class.get(thread), components.size(), [&](size_t i) {
    const RecordComponent& info = components[i];
    const Root component(thread, new_instance(thread, component_class.get(thread)));
    record.set(component, self.mirror());
    name.set(component, intern(thread, info.name));
    type.set(component, load_type(thread, &self, info.descriptor)->mirror());
    if (Method* method = self.find_method(info.name, std::string("()").append(info.descriptor))) {
      accessor.set(component, new_reflected_method(thread, method));
    }
    signature.set(component, new_string_or_null(thread, info.generic_signature));
    annotations.set(component, new_byte_array_or_null(thread, info.annotations));
    type_annotations.set(component, new_byte_array_or_null(thread, info.type_annotations));
    return component.get();
  });
}

constexpr Builtin class_methods[] = {
    builtin<do_nothing>("registerNatives"),
    builtin<for_name>("forName0"),
    builtin<get_primitive_class>("getPrimitiveClass"),
    builtin<init_class_name>("initClassName"),
    builtin<is_instance>("isInstance"),
    builtin<is_assignable_from>("isAssignableFrom"),
    builtin<is_interface>("isInterface"),
    builtin<is_array>("isArray"),
    builtin<is_primitive>("isPrimitive"),
    builtin<is_hidden>("isHidden"),
    builtin<is_record>("isRecord0"),
    builtin<get_superclass>("getSuperclass"),
    builtin<get_interfaces>("getInterfaces0"),
    builtin<get_protection_domain>("getProtectionDomain0"),
    builtin<get_signers>("getSigners"),
    builtin<set_signers>("setSigners"),
    builtin<get_class_file_version>("getClassFileVersion0"),
    builtin<get_access_flags>("getClassAccessFlagsRaw0"),
    builtin<get_generic_signature>("getGenericSignature0"),
    builtin<get_annotations<&Annotated::annotations>>("getRawAnnotations"),
    builtin<get_annotations<&Annotated::type_annotations>>("getRawTypeAnnotations"),
    builtin<get_constant_pool>("getConstantPool"),
    builtin<get_declared_fields>("getDeclaredFields0"),
    builtin<get_declared_methods<false>>("getDeclaredMethods0"),
    builtin<get_declared_methods<true>>("getDeclaredConstructors0"),
    builtin<get_record_components>("getRecordComponents0"),
};

}  // namespace

extern const BuiltinClass class_builtins{"java/lang/Class", class_methods};

}  // namespace fermata::vm
