// Fields and methods of a loaded class.
#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <string_view>

#include "classfile/class_file.hpp"
#include "classfile/descriptor.hpp"
#include "objects/method_ids.hpp"
#include "objects/slot.hpp"

namespace fermata::vm {

class JavaThread;
struct ClassVersion;
struct Method;

struct Member {
  Class* holder = nullptr;
  std::string_view name, descriptor;
  uint32_t signature_hash = 0;  // Of name and descriptor; makes searching cheap without a symbol table.
  uint16_t flags = 0;

  bool is_public() const { return (flags & access::is_public) != 0; }
  bool is_protected() const { return (flags & access::is_protected) != 0; }
  bool is_private() const { return (flags & access::is_private) != 0; }
  bool is_static() const { return (flags & access::is_static) != 0; }
  bool is_final() const { return (flags & access::is_final) != 0; }
  bool is_visible_to_subclasses() const { return is_public() || is_protected(); }
  bool has_signature_of(const Member& other) const {
    return signature_hash == other.signature_hash && name == other.name && descriptor == other.descriptor;
  }
};

// Something to search for.
inline Member signature_of(std::string_view name, std::string_view descriptor) {
  return {.name = name, .descriptor = descriptor, .signature_hash = hash_signature(name, descriptor)};
}

// False until a class is laid out that makes it true. Compiled code may assume that it stays false.
using SubclassFact = std::atomic<bool>;

struct Field : Member {
  const FieldInfo* info = nullptr;  // Null for a field that the VM adds; Java code cannot see those.
  uint32_t offset = 0;              // In the instance, or in the holder's mirror if static.
  Type type = Type::nothing;
  bool is_watched = false;  // By an agent. Changes only in stops.

  bool is_volatile() const { return (flags & access::is_volatile) != 0; }
  // Final, and not even reflection may change it.
  bool is_trusted_final() const;
};

// One cell of the interpreter's form of a method. See interpreter/operations.hpp.
struct alignas(8) Instruction {
  uint8_t operation, small;
  uint16_t bci;
  int32_t operand;
};

constexpr uint32_t frame_header_slots = 5;  // See threads/frame.hpp.

// Calls a method whose arguments are the topmost slots of the thread's Java stack.
using MethodEntry = Slot (*)(JavaThread&, Method*, Slot* arguments);

// Data that a later layer keeps for as long as the method lives.
struct MethodAttachment {
  virtual ~MethodAttachment() = default;
};

// An attachment that threads may race to make.
struct SharedAttachment {
  std::atomic<MethodAttachment*> pointer{nullptr};
  ~SharedAttachment() { delete pointer.load(std::memory_order_relaxed); }  // No other thread is left.
};

// The signature-polymorphic methods that lambda forms are built from.
enum class Linker : uint8_t { none, invoke_basic, to_static, to_special, to_virtual, to_interface };

struct Method : Member {
  static constexpr int32_t not_dispatched = -1;

  // What compiled code calls while a method has no code of its own.
  static inline const uint8_t* uncompiled_entry = nullptr;

  // Set while the method is translated but not compiled. The interpreter then does not go through `entry`.
  std::atomic<Instruction*> instructions{nullptr};
  std::atomic<MethodEntry> entry{nullptr};
  std::atomic<const uint8_t*> compiled_entry{uncompiled_entry};
  std::atomic<int32_t> countdown{0};  // Of interpreted calls, until the compiler hears of the method.
  uint16_t argument_slots = 0, max_locals = 0;
  uint32_t frame_slots = 0;  // Locals, frame header and operands.
  uint8_t result_slots = 0;
  Type result_type = Type::nothing;
  Linker linker = Linker::none;
  // Its bytecode must run, whatever the VM knows about the JDK's method of this name. Changes only in stops.
  bool forbids_shortcuts = false;
  // The place in the virtual table, or in the holder's interface table.
  int32_t table_index = not_dispatched;
  SubclassFact is_overridden{false};
  std::atomic<uint16_t> compiled_size{0};  // In bytes, of its latest code that does not profile.
  std::atomic<Instruction*> first_instruction{nullptr};  // Set once the method is translated.

  const MethodInfo* info = nullptr;
  const Code* code = nullptr;  // info->code, or once translated, its form without subroutines.
  std::atomic<void*> native_function{nullptr};  // The JNI function, once found or registered.
  // The interpreter's translation, or what calling the JNI function needs.
  std::unique_ptr<MethodAttachment> attachment;
  SharedAttachment reference_maps;
  ClassVersion* version = nullptr;  // Only in an obsolete copy. See runtime/redefinition/redefinition.hpp.
  bool is_equivalent = false;       // An obsolete copy's code differs from the newest only in its pool.
  MethodId id;

  bool is_abstract() const { return (flags & access::is_abstract) != 0; }
  bool is_native() const { return (flags & access::is_native) != 0; }
  bool is_synchronized() const { return (flags & access::is_synchronized) != 0; }
  bool is_obsolete() const { return version != nullptr; }
  size_t index() const;  // In Class::methods.
  // The method itself, or the one that it is an obsolete copy of.
  Method& newest() const;
  bool is_constructor() const { return name == "<init>"; }
  // Whether it can override, or be overridden.
  bool is_virtual() const { return !is_static() && !is_private() && !is_constructor(); }
  bool is_class_initializer() const { return name == "<clinit>"; }
  bool has_annotation(uint16_t annotation) const { return (info->vm_annotations & annotation) != 0; }
  // Left out of stack traces.
  bool is_hidden() const;

  // -2 in a native method and -1 if unknown, as StackTraceElement has it.
  int32_t line_number(uint32_t bci) const;
  // As in HotSpot's messages: "int java.lang.String.indexOf(int, int)".
  std::string external_name() const;
};

std::string external_method_name(std::string_view class_name, std::string_view name,
                                 std::string_view descriptor);

}  // namespace fermata::vm
