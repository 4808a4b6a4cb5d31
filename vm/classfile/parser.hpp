// What the parts of the class file parser share. Private to this folder.
//
// The format check is that of JVMS 4.8. Where HotSpot 17 is more lenient, so are we, because the class
// files in use have only ever had to satisfy HotSpot.
#pragma once

#include <algorithm>

#include "classfile/byte_reader.hpp"
#include "classfile/class_file.hpp"
#include "classfile/syntax.hpp"

namespace fermata::vm {

enum class Attribute : uint8_t {
  code,
  line_number_table,
  local_variable_table,
  stack_map_table,
  local_variable_type_table,
  signature,
  exceptions,
  constant_value,
  annotations,
  invisible_annotations,
  type_annotations,
  invisible_type_annotations,
  parameter_annotations,
  invisible_parameter_annotations,
  annotation_default,
  method_parameters,
  synthetic,
  deprecated,
  source_file,
  source_debug_extension,
  inner_classes,
  enclosing_method,
  bootstrap_methods,
  nest_host,
  nest_members,
  record,
  permitted_subclasses,
  unknown,
};

// What an attribute can belong to.
namespace owner {
constexpr uint8_t whole_class = 1, instance_field = 2, static_field = 4, method = 8, code = 16,
                  record_component = 32;
}

template <typename Key>
std::optional<Key> find_duplicate(std::vector<Key> keys) {
  std::sort(keys.begin(), keys.end());
  const auto found = std::adjacent_find(keys.begin(), keys.end());
  return found == keys.end() ? std::nullopt : std::optional(*found);
}

class Parser {
 public:
  Parser(ClassFile& file, const ParseOptions& options)
      : file_(file), constants_(file.constants), options_(options), input_(file.bytes, "class file") {}

  void parse();

 private:
  // class_file.cpp
  void parse_version();
  uint16_t class_flags(uint16_t written, uint16_t recognized) const;
  void parse_supertypes();
  void parse_class_attribute(Attribute attribute, ByteReader& body);
  void parse_inner_classes(ByteReader& body);
  void parse_bootstrap_methods(ByteReader& body);
  void parse_record(ByteReader& body);
  std::vector<uint16_t> read_classes(ByteReader& reader) const;

  // constant_pool_parser.cpp
  void parse_constants();
  void check_constants() const;
  void check_constant_operands(const Constant& constant) const;
  void check_constant_text(uint16_t index) const;
  void check_method_handle(const Constant& handle) const;
  void check_bootstrap_indices() const;
  void check_field_syntax(NameAndType field) const;
  void check_method_syntax(NameAndType method) const;

  // member_parser.cpp
  void parse_members();
  void parse_field(FieldInfo& field);
  void parse_method(MethodInfo& method);
  void parse_method_attribute(MethodInfo& method, Attribute attribute, ByteReader& body);
  bool are_legal_method_flags(const MethodInfo& method) const;
  void parse_code(MethodInfo& method, ByteReader& body);
  void parse_local_variables(const Code& code, Bytes table, bool is_generic,
                             std::vector<LocalVariable>& variables) const;

  // attribute_parser.cpp
  // Unknown if the attribute means nothing in this place or version. Refuses an illegal repetition.
  Attribute identify_attribute(uint16_t name, uint8_t place, uint32_t& seen);
  // These two pass over any attribute that is not theirs.
  void parse_annotated_attribute(Annotated& annotated, Attribute attribute, ByteReader& body) const;
  void parse_marker_attribute(uint16_t& flags, Attribute attribute, const ByteReader& body) const;
  void record_vm_annotations(MemberInfo& member) const;

  template <typename Visit>
  void for_each_attribute(ByteReader& reader, uint8_t place, const Visit& visit) {
    uint32_t seen = 0;
    for (uint16_t left = reader.u2(); left > 0; --left) {
      const uint16_t name = read_index(reader, Tag::utf8);
      ByteReader body(reader.take(reader.u4()), constants_.utf8(name));
      visit(identify_attribute(name, place, seen), body);
    }
  }

  uint16_t expect(uint16_t index, Tag tag) const {
    if (!constants_.has(index, tag))
      refuse_format("Constant pool index {} does not name a constant with tag {}", index,
                    static_cast<int>(tag));
    return index;
  }
  uint16_t read_index(ByteReader& reader, Tag tag) const { return expect(reader.u2(), tag); }
  uint16_t read_optional_index(ByteReader& reader, Tag tag) const {
    const uint16_t index = reader.u2();
    return index == 0 ? 0 : expect(index, tag);
  }
  // For the attributes that hold one index and nothing else.
  uint16_t read_sole_index(ByteReader& body, Tag tag) const {
    const uint16_t index = read_index(body, tag);
    body.expect_end();
    return index;
  }
  std::string_view read_text(ByteReader& reader) const {
    return constants_.utf8(read_index(reader, Tag::utf8));
  }

  bool since(uint16_t major_version) const { return file_.major_version >= major_version; }
  bool is_interface() const { return (file_.flags & access::is_interface) != 0; }
  Syntax syntax() const { return Syntax(file_.major_version); }

  ClassFile& file_;
  ConstantPool& constants_;
  const ParseOptions& options_;
  ByteReader input_;
  bool has_module_constants_ = false;
  std::vector<std::optional<Attribute>> attribute_by_name_;  // A cache, by constant pool index.
};

}  // namespace fermata::vm
