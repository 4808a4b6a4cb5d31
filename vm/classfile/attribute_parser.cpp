// Recognizes attributes (JVMS 4.7), and parses those that several kinds of owner share.
#include "classfile/parser.hpp"

namespace fermata::vm {
namespace {

struct AttributeRule {
  Attribute attribute;
  std::string_view name;
  uint8_t places;
  uint16_t since = java_version::oldest;
  bool may_repeat = false;
};

constexpr uint8_t flagged = owner::whole_class | owner::instance_field | owner::static_field | owner::method;
constexpr uint8_t declarations = flagged | owner::record_component;

using enum Attribute;
using namespace java_version;

// In the order of the enumeration.
constexpr AttributeRule rules[] = {
    {code, "Code", owner::method},
    {line_number_table, "LineNumberTable", owner::code, oldest, true},
    {local_variable_table, "LocalVariableTable", owner::code, oldest, true},
    {stack_map_table, "StackMapTable", owner::code, v6},
    {local_variable_type_table, "LocalVariableTypeTable", owner::code, v5, true},
    {signature, "Signature", declarations, v5},
    {exceptions, "Exceptions", owner::method, oldest, true},
    {constant_value, "ConstantValue", owner::static_field},
    {annotations, "RuntimeVisibleAnnotations", declarations, v5},
    {invisible_annotations, "RuntimeInvisibleAnnotations", declarations, v5},
    {type_annotations, "RuntimeVisibleTypeAnnotations", declarations, v5},
    {invisible_type_annotations, "RuntimeInvisibleTypeAnnotations", declarations, v5},
    {parameter_annotations, "RuntimeVisibleParameterAnnotations", owner::method, v5},
    {invisible_parameter_annotations, "RuntimeInvisibleParameterAnnotations", owner::method, v5},
    {annotation_default, "AnnotationDefault", owner::method, v5},
    {method_parameters, "MethodParameters", owner::method},
    {synthetic, "Synthetic", flagged, oldest, true},
    {deprecated, "Deprecated", flagged, oldest, true},
    {source_file, "SourceFile", owner::whole_class},
    {source_debug_extension, "SourceDebugExtension", owner::whole_class},
    {inner_classes, "InnerClasses", owner::whole_class},
    {enclosing_method, "EnclosingMethod", owner::whole_class, v5},
    {bootstrap_methods, "BootstrapMethods", owner::whole_class, v7},
    {nest_host, "NestHost", owner::whole_class, v11},
    {nest_members, "NestMembers", owner::whole_class, v11},
    {record, "Record", owner::whole_class, v16},
    {permitted_subclasses, "PermittedSubclasses", owner::whole_class, v17},
    {unknown, "", 0},
};

constexpr std::pair<std::string_view, uint16_t> vm_annotation_types[] = {
    {"Ljdk/internal/vm/annotation/Hidden;", vm_annotation::hidden},
    {"Ljdk/internal/reflect/CallerSensitive;", vm_annotation::caller_sensitive},
    {"Ljdk/internal/vm/annotation/Stable;", vm_annotation::stable},
    {"Ljdk/internal/vm/annotation/ForceInline;", vm_annotation::force_inline},
    {"Ljdk/internal/vm/annotation/DontInline;", vm_annotation::dont_inline},
    {"Ljava/lang/invoke/LambdaForm$Compiled;", vm_annotation::compiled_lambda_form},
    {"Ljdk/internal/vm/annotation/ReservedStackAccess;", vm_annotation::reserved_stack_access},
    {"Ljdk/internal/misc/ScopedMemoryAccess$Scoped;", vm_annotation::scoped},
    {"Ljdk/internal/vm/annotation/ChangesCurrentThread;", vm_annotation::changes_current_thread},
};

// Skips a counted list of element values (JVMS 4.7.16.1), which are named inside an annotation.
void skip_element_values(ByteReader& reader, bool are_named, int depth) {
  constexpr int max_depth = 64;
  if (depth > max_depth) refuse_format("Annotations nest too deeply");
  for (uint16_t left = reader.u2(); left > 0; --left) {
    if (are_named) reader.u2();
    const uint8_t tag = reader.u1();
    if (tag != '[') reader.take(tag == 'e' ? 4 : 2);
    if (tag == '[' || tag == '@') skip_element_values(reader, tag == '@', depth + 1);
  }
}

}  // namespace

Attribute Parser::identify_attribute(uint16_t name, uint8_t place, uint32_t& seen) {
  std::optional<Attribute>& attribute = attribute_by_name_[name];
  if (!attribute) {
    attribute = unknown;
    for (const AttributeRule& rule : rules)
      if (rule.name == constants_.utf8(name)) attribute = rule.attribute;
  }
  const auto number = static_cast<uint32_t>(*attribute);
  const AttributeRule& rule = rules[number];
  if ((rule.places & place) == 0 || !since(rule.since)) return unknown;
  if ((seen >> number & 1) != 0 && !rule.may_repeat) refuse_format("Repeated {} attribute", rule.name);
  seen |= 1U << number;
  return *attribute;
}

void Parser::parse_annotated_attribute(Annotated& annotated, Attribute attribute, ByteReader& body) const {
  if (attribute == signature) annotated.generic_signature = constants_.utf8(read_sole_index(body, Tag::utf8));
  if (attribute == annotations) annotated.annotations = body.rest();
  if (attribute == type_annotations) annotated.type_annotations = body.rest();
}

void Parser::parse_marker_attribute(uint16_t& flags, Attribute attribute, const ByteReader& body) const {
  if (attribute == synthetic || attribute == deprecated) body.expect_end();
  if (attribute == synthetic) flags |= access::is_synthetic;
}

void Parser::record_vm_annotations(MemberInfo& member) const {
  if (!options_.privileged || member.annotations.empty()) return;
  ByteReader reader(member.annotations, "annotations");
  try {
    for (uint16_t left = reader.u2(); left > 0; --left) {
      const std::string_view type = read_text(reader);
      for (const auto& [name, bit] : vm_annotation_types)
        if (name == type) member.vm_annotations |= bit;
      skip_element_values(reader, true, 0);
    }
  } catch (const ClassFileError&) {
    return;  // Malformed annotations are for reflection to report; the class loads (JVMS 4.8).
  }
}

}  // namespace fermata::vm
