// A loaded class, interface, array type or primitive type.
//
// A Class lives as long as its group. Holding its mirror, its loader's object, an instance or a frame of
// one of its methods keeps it.
#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "objects/members.hpp"
#include "support/hash_index.hpp"

namespace fermata::vm {

struct ClassGroup;
struct ClassHistory;
struct Loader;
struct Module;

// What the collector must know about instances.
enum class Shape : uint8_t { plain, mirror, class_loader, reference, reference_array, primitive_array };
enum class Strength : uint8_t { strong, soft, weak, final, phantom };

// JVMS 5.4 and 5.5.
enum ClassState : uint32_t { loaded, linked, being_initialized, initialized, erroneous };

// Dispatch tables start empty. An entry is filled by the first call that needs it.
using DispatchEntry = std::atomic<Method*>;

struct InterfaceTable {
  Class* interface;
  DispatchEntry* methods;
};

// For biased locking. The first two change only during stops.
struct BiasPolicy {
  uint8_t epoch = 0;
  bool is_forbidden = false;
  std::atomic<uint32_t> revocations{0};
};

struct Class {
  static constexpr uint32_t display_size = 8;

  DispatchEntry* virtual_table = nullptr;
  // One for every superinterface: depth first from the direct ones, and then those of the superclass.
  std::vector<InterfaceTable> interface_tables;
  // The same, for the fast paths that scan them. Empty if the class has_many_interfaces.
  const InterfaceTable *first_table = nullptr, *tables_end = nullptr;
  uint32_t id;
  uint32_t instance_size = 0;
  Shape shape = Shape::plain;
  Strength strength = Strength::strong;
  uint8_t element_shift = 0;
  Type type = Type::reference;
  // Where subclasses list this class in their display. The spare last place, always null, if nowhere.
  uint8_t display_index = display_size;
  bool is_hidden = false, has_finalizer = false, has_many_interfaces = false;
  bool declares_default_method = false;  // Or a private one with a receiver. Only in an interface.
  SubclassFact has_finalizable_subclass{false};
  uint16_t flags = 0;
  uint16_t major_version = 0;  // Of the first file.
  std::array<Class*, display_size + 1> display{};
  Class* component = nullptr;
  std::vector<uint32_t> reference_offsets;  // Ascending. Inherited ones too, but not Reference.referent.
  ClassGroup* group = nullptr;

  std::atomic<uint32_t> state{loaded};
  std::atomic<uint32_t> initialization_waiters{0};
  std::atomic<JavaThread*> initializer{nullptr};
  Object* mirror_object = nullptr;  // Pinned, and holds the static fields.
  std::vector<uint32_t> static_reference_offsets;
  uint32_t fields_end = 0, statics_size = 0, virtual_table_size = 0;

  std::string name;  // "java/lang/String", "[I", "int"; a hidden class's ends in "+0x...".
  Loader* loader = nullptr;
  Module* module = nullptr;
  Class* super = nullptr;          // Object for interfaces and arrays.
  std::vector<Class*> interfaces;  // The direct ones.
  // Null for arrays and primitives. An agent may replace it at any safepoint, and it is then freed unless
  // somebody holds a copy of this pointer, or a Pool. Only the names of members last as long as the class.
  std::shared_ptr<ClassFile> file;
  std::vector<Field> fields;    // In file order, then those that the VM adds.
  std::vector<Method> methods;  // In the order of the first file.
  HashIndex field_index, method_index, interface_index;
  // The number of superclasses, and one of them by which any other is reached in logarithmically many steps.
  uint32_t depth = 0;
  const Class* far_ancestor = this;
  std::atomic<Class*> array_class{nullptr};
  std::atomic<Class*> nest_host{nullptr};
  uint16_t modifiers = 0;  // Of Class.getModifiers, which for a nested class are not its flags.
  // What each constant resolved to: a Class, Field, Method or reference cell. See
  // runtime/linking/resolution.hpp.
  std::vector<std::atomic<void*>> resolved;
  std::vector<DispatchEntry> dispatch_entries;
  std::unique_ptr<MethodAttachment> link_records;
  std::unique_ptr<ClassHistory> history;  // Null until an agent redefines the class.
  BiasPolicy bias;
  MetaspaceCharge metaspace_charge, class_space_charge;  // See runtime/allocation/metaspace.hpp.

  Class();
  ~Class();
  // Returns null when the class space is full.
  static void* operator new(size_t size) noexcept;
  static void operator delete(void* memory);
  // During a stop. Gives up what can be seen without a reference to the class: its methods' numbers, and its
  // share of the metaspace.
  void unload();

  Ref mirror() const { return mirror_object; }
  const ConstantPool& constants() const { return file->constants; }
  bool is_array() const { return component != nullptr; }
  bool is_primitive() const { return type != Type::reference; }
  bool is_interface() const { return (flags & access::is_interface) != 0; }
  bool is_abstract() const { return (flags & access::is_abstract) != 0; }
  bool is_public() const { return (flags & access::is_public) != 0; }
  bool is_final() const { return (flags & access::is_final) != 0; }
  bool is_record() const;
  // Pairs with the release store that ends initialization, so that static fields are seen.
  bool is_initialized() const { return state.load(std::memory_order_acquire) == initialized; }

  bool is_subtype_of(const Class* other) const {
    return this == other || display[other->display_index] == other ||
           (other->display_index == display_size && is_subtype_by_search(other));
  }
  // The innermost component of an array; otherwise the class itself.
  Class* element();
  std::string_view package_name() const;  // With slashes; empty for the unnamed package.
  bool is_in_package_of(const Class* other) const;
  std::string external_name() const;  // As Class.getName has it.
  std::string descriptor() const;

  // Declared here, not inherited. Null if absent.
  Method* find_method(std::string_view method_name, std::string_view method_descriptor);
  Field* find_field(std::string_view field_name, std::string_view field_descriptor);
  // The same, with the name and descriptor of another member.
  Method* find_method(const Member& like);
  Field* find_field(const Member& like);
  // Null unless the interface is a proper supertype.
  const InterfaceTable* find_interface_table(const Class* interface) const;

  size_t array_size(size_t length) const {
    return align_up(Object::elements_offset + (length << element_shift), Object::alignment);
  }

 private:
  bool is_subtype_by_search(const Class* other) const;
};

// With slashes; empty for the unnamed package.
inline std::string_view package_of(std::string_view class_name) {
  const size_t slash = class_name.rfind('/');
  return class_name.substr(0, slash == std::string_view::npos ? 0 : slash);
}

void reserve_class_space();
// Whether a class that has not been unloaded has this id now.
bool is_class_id(uint32_t id);

// Of anything but a mirror, whose size depends on the class that it stands for.
inline size_t object_size(const Object* object, const Class* klass) {
  return klass->shape >= Shape::reference_array ? klass->array_size(object->length) : klass->instance_size;
}
inline size_t object_size(const Object* object) { return object_size(object, object->klass()); }

// The offset of an instance field of a JDK class, found by name on first use.
class FieldOffset {
 public:
  constexpr FieldOffset(const char* class_name, const char* name) : class_name_(class_name), name_(name) {}
  uint32_t in(const Object* object) const {
    // Pairs with the store in find(). Relaxed, because every thread finds the same number.
    const uint32_t offset = offset_.load(std::memory_order_relaxed);
    return offset != 0 ? offset : find(object->klass());
  }

 private:
  uint32_t find(const Class* klass) const;
  const char *class_name_, *name_;
  mutable std::atomic<uint32_t> offset_{0};
};

inline constinit FieldOffset mirrored_class_offset{"java/lang/Class", "vm_class"};
inline Class* class_of_mirror(Object* mirror) {
  // Pairs with the store in create_mirror.
  return __atomic_load_n(mirror->address<Class*>(mirrored_class_offset.in(mirror)), __ATOMIC_ACQUIRE);
}

// Of any object.
inline size_t size_with_statics(Object* object) {
  const Class* mirrored = object->klass()->shape == Shape::mirror ? class_of_mirror(object) : nullptr;
  return object_size(object) + (mirrored != nullptr ? mirrored->statics_size : 0);
}

}  // namespace fermata::vm
