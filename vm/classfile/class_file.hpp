// The checked description of one class file (JVMS chapter 4).
//
// Every view points into ClassFile::bytes, and text is modified UTF-8. A description that
// parse_class_file returned has passed the format check, so its indices are in range and name
// constants of the right kind. Operands inside bytecode are the verifier's business.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/metaspace_charge.hpp"

namespace fermata::vm {

using Bytes = std::span<const uint8_t>;

// Why a class was refused, as the Java error that the specification names.
struct ClassFileError {
  const char* java_class;  // Such as "java/lang/ClassFormatError".
  std::string message;
};

namespace access {
constexpr uint16_t is_public = 0x0001, is_private = 0x0002, is_protected = 0x0004, is_static = 0x0008,
                   is_final = 0x0010, is_super = 0x0020, is_synchronized = 0x0020, is_volatile = 0x0040,
                   is_bridge = 0x0040, is_transient = 0x0080, is_varargs = 0x0080, is_native = 0x0100,
                   is_interface = 0x0200, is_abstract = 0x0400, is_strict = 0x0800, is_synthetic = 0x1000,
                   is_annotation = 0x2000, is_enum = 0x4000, is_module = 0x8000;
}

// Annotations of the JDK that address the VM. Recorded only under ParseOptions::privileged.
namespace vm_annotation {
constexpr uint16_t hidden = 1, caller_sensitive = 2, stable = 4, force_inline = 8, dont_inline = 16,
                   compiled_lambda_form = 32, reserved_stack_access = 64, scoped = 128,
                   changes_current_thread = 256;
}

enum class Tag : uint8_t {
  unusable = 0,
  utf8 = 1,
  int_value = 3,
  float_value = 4,
  long_value = 5,
  double_value = 6,
  class_name = 7,
  string = 8,
  field = 9,
  method = 10,
  interface_method = 11,
  name_and_type = 12,
  method_handle = 15,
  method_type = 16,
  dynamic = 17,
  invoke_dynamic = 18,
};

struct Constant {
  Tag tag = Tag::unusable;
  // The entry's operands in file order. A method handle's first is its kind; a utf8's is its length.
  uint16_t first = 0, second = 0;
  union {
    uint64_t bits = 0;  // Numbers; int and float in the low half.
    const char* text;   // utf8.
  };
};

struct NameAndType {
  std::string_view name, descriptor;
};

struct ConstantPool {
  std::vector<Constant> entries;

  size_t size() const { return entries.size(); }
  const Constant& operator[](size_t index) const { return entries[index]; }
  bool has(size_t index, Tag tag) const { return index < size() && entries[index].tag == tag; }
  std::string_view utf8(size_t index) const { return {entries[index].text, entries[index].first}; }
  // The text that a class, string or method type constant refers to.
  std::string_view text_of(size_t index) const { return utf8(entries[index].first); }
  // Of a field, method, interface method, dynamic or invokedynamic constant.
  NameAndType name_and_type_of(size_t index) const {
    const Constant& pair = entries[entries[index].second];
    return {utf8(pair.first), utf8(pair.second)};
  }
};

struct ExceptionHandler {
  uint16_t start, end, target;
  uint16_t catch_type;  // 0 catches everything.
};

struct LineNumber {
  uint16_t start, line;
};

struct LocalVariable {
  uint16_t start, length, name, descriptor, slot;
};

struct Code {
  uint16_t max_stack = 0, max_locals = 0;
  Bytes bytecode;
  const ConstantPool* constants = nullptr;  // The pool that the bytecode's operands index.
  std::vector<ExceptionHandler> handlers;
  std::vector<LineNumber> line_numbers;  // In file order.
  std::vector<LocalVariable> local_variables;
  Bytes generic_variables;  // The entries of the first LocalVariableTypeTable, perhaps unchecked.
  Bytes stack_map_table;    // The attribute's body; empty if absent.
};

// What classes, fields, methods and record components have in common. Absent parts are empty.
struct Annotated {
  std::string_view generic_signature;
  Bytes annotations, type_annotations;  // The bodies of the RuntimeVisible attributes.
};

struct MemberInfo : Annotated {
  std::string_view name, descriptor;
  uint16_t flags = 0;
  uint16_t vm_annotations = 0;
};

struct FieldInfo : MemberInfo {
  uint16_t constant_value = 0;  // 0 unless the field is static and has one.
};

struct MethodInfo : MemberInfo {
  uint16_t argument_slots = 0;  // With the receiver; long and double count twice.
  Code code;                    // Empty bytecode if abstract or native.
  Bytes parameter_annotations, annotation_default;
  Bytes exceptions;  // Big-endian class indices, without their count.
  // Big-endian (name index, flags) pairs, without their count. Reflection checks the indices.
  std::optional<Bytes> parameters;
};

struct RecordComponent : Annotated {
  std::string_view name, descriptor;
};

struct InnerClass {
  uint16_t inner, outer, simple_name, flags;
};

struct BootstrapMethod {
  uint16_t method_handle;
  std::vector<uint16_t> arguments;
};

struct ClassFile : Annotated {
  std::vector<uint8_t> bytes;
  std::vector<uint8_t> untransformed_bytes;  // Empty unless an agent that can retransform has changed them.
  uint16_t minor_version = 0, major_version = 0, flags = 0;
  ConstantPool constants;
  // Constant pool indices; 0 where absent.
  uint16_t this_class = 0, super_class = 0, nest_host = 0, enclosing_class = 0, enclosing_method = 0;
  std::vector<uint16_t> interfaces, nest_members;
  std::optional<std::vector<uint16_t>> permitted_subclasses;
  std::vector<FieldInfo> fields;
  std::vector<MethodInfo> methods;
  std::vector<InnerClass> inner_classes;
  std::vector<BootstrapMethod> bootstrap_methods;
  std::optional<std::vector<RecordComponent>> record_components;
  std::string_view source_file;
  Bytes source_debug_extension;
  Bytes constant_bytes;              // The pool as it is in the file, without its count.
  MetaspaceCharge metaspace_charge;  // See runtime/allocation/metaspace.hpp.

  std::string_view name() const { return constants.text_of(this_class); }
};

struct ParseOptions {
  std::string_view expected_name;  // For messages only; may be empty.
  bool trusted = false;            // Skips the checks of text and names, as for the JDK's own classes.
  bool privileged = false;         // Records vm_annotations.
  bool enable_preview = false;
  uint16_t newest_version = 61;  // The major version of the JDK's own classes.
};

// Throws ClassFileError.
std::unique_ptr<ClassFile> parse_class_file(std::vector<uint8_t> bytes, const ParseOptions& options);

}  // namespace fermata::vm
