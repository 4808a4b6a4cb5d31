// Parses fields, methods and their code (JVMS 4.5, 4.6, 4.7.3).
#include <bit>

#include "classfile/descriptor.hpp"
#include "classfile/parser.hpp"

namespace fermata::vm {
namespace {

using namespace access;

constexpr uint16_t visibility = is_public | is_private | is_protected;
constexpr uint16_t field_flags =
    visibility | is_static | is_final | is_volatile | is_transient | is_synthetic | is_enum;
constexpr uint16_t method_flags = visibility | is_static | is_final | is_synchronized | is_bridge |
                                  is_varargs | is_native | is_abstract | is_strict | is_synthetic;
constexpr uint32_t max_argument_slots = 255, max_code_length = 65535;
constexpr size_t least_member_size = 8, handler_size = 8, line_number_size = 4, local_variable_size = 10;

bool has_all(uint16_t flags, uint16_t wanted) { return (flags & wanted) == wanted; }
bool has_none(uint16_t flags, uint16_t unwanted) { return (flags & unwanted) == 0; }
bool has_one_visibility(uint16_t flags) { return std::popcount<unsigned>(flags & visibility) <= 1; }

Tag constant_value_tag(const FieldInfo& field) {
  if (field.descriptor == "Ljava/lang/String;") return Tag::string;
  if (field.descriptor == "J") return Tag::long_value;
  if (field.descriptor == "F") return Tag::float_value;
  if (field.descriptor == "D") return Tag::double_value;
  if (field.descriptor.size() != 1)
    refuse_format("Field {} has a type that cannot have a constant value", field.name);
  return Tag::int_value;
}

template <typename Member>
void check_distinct(const std::vector<Member>& members, std::string_view kind) {
  std::vector<std::pair<std::string_view, std::string_view>> keys;
  keys.reserve(members.size());
  for (const Member& member : members) keys.emplace_back(member.name, member.descriptor);
  if (const auto twice = find_duplicate(std::move(keys)))
    refuse_format("Duplicate {} {} with descriptor {}", kind, twice->first, twice->second);
}

std::vector<uint64_t> sorted_identities(const std::vector<LocalVariable>& variables) {
  std::vector<uint64_t> keys;
  keys.reserve(variables.size());
  for (const LocalVariable& variable : variables)
    keys.push_back(uint64_t{variable.start} << 48 | uint64_t{variable.length} << 32 |
                   uint64_t{variable.name} << 16 | variable.slot);
  std::sort(keys.begin(), keys.end());
  if (std::adjacent_find(keys.begin(), keys.end()) != keys.end())
    refuse_format("A local variable is listed twice");
  return keys;
}

void match_local_variables(const std::vector<LocalVariable>& plain,
                           const std::vector<LocalVariable>& generic) {
  const std::vector<uint64_t> all = sorted_identities(plain), some = sorted_identities(generic);
  if (!std::includes(all.begin(), all.end(), some.begin(), some.end()))
    refuse_format("The LocalVariableTypeTable lists a variable that the LocalVariableTable lacks");
}

void parse_line_numbers(Code& code, ByteReader& body) {
  const size_t first = code.line_numbers.size();
  code.line_numbers.resize(first + body.count(line_number_size));
  for (LineNumber& entry : std::span(code.line_numbers).subspan(first)) {
    entry = {body.u2(), body.u2()};
    if (entry.start >= code.bytecode.size()) refuse_format("Line {} starts outside the code", entry.line);
  }
  body.expect_end();
}

Bytes read_whole_table(ByteReader& body, size_t size) {
  const Bytes table = body.take(size);
  body.expect_end();
  return table;
}

}  // namespace

void Parser::parse_members() {
  file_.fields.resize(input_.count(least_member_size));
  for (FieldInfo& field : file_.fields) parse_field(field);
  file_.methods.resize(input_.count(least_member_size));
  for (MethodInfo& method : file_.methods) parse_method(method);
  if (options_.trusted) return;
  check_distinct(file_.fields, "field");
  check_distinct(file_.methods, "method");
}

void Parser::parse_field(FieldInfo& field) {
  const uint16_t flags = field.flags = input_.u2() & field_flags;
  field.name = read_text(input_);
  field.descriptor = read_text(input_);
  check_field_syntax({field.name, field.descriptor});
  const bool suits_interface = has_all(flags, is_public | is_static | is_final) &&
                               has_none(flags, is_transient | (since(java_version::v5) ? is_enum : 0));
  if (!has_one_visibility(flags) || has_all(flags, is_final | is_volatile) ||
      (is_interface() && !suits_interface))
    refuse_format("Illegal modifiers {:#x} of field {}", flags, field.name);

  const uint8_t place = has_all(flags, is_static) ? owner::static_field : owner::instance_field;
  for_each_attribute(input_, place, [&](Attribute attribute, ByteReader& body) {
    if (attribute == Attribute::constant_value)
      field.constant_value = read_sole_index(body, constant_value_tag(field));
    parse_annotated_attribute(field, attribute, body);
    parse_marker_attribute(field.flags, attribute, body);
  });
  record_vm_annotations(field);
}

bool Parser::are_legal_method_flags(const MethodInfo& method) const {
  const uint16_t flags = method.flags;
  uint16_t never_abstract = is_static | is_final | is_native;
  if (since(java_version::v5)) never_abstract |= is_synchronized | (since(java_version::v17) ? 0 : is_strict);
  if (has_all(flags, is_abstract) && !has_none(flags, never_abstract)) return false;
  if (is_interface() && !since(java_version::v8))
    return has_all(flags, is_public | is_abstract) && (!since(java_version::v5) || has_one_visibility(flags));
  if (!has_one_visibility(flags) || has_all(flags, is_abstract | is_private)) return false;
  if (is_interface())
    return !has_none(flags, is_public | is_private) &&
           has_none(flags, is_final | is_synchronized | is_native);
  return method.name != "<init>" ||
         has_none(flags, is_static | is_final | is_synchronized | is_native | is_abstract |
                             (since(java_version::v5) ? is_bridge : 0));
}

void Parser::parse_method(MethodInfo& method) {
  method.flags = input_.u2() & method_flags;
  method.name = read_text(input_);
  method.descriptor = read_text(input_);
  check_method_syntax({method.name, method.descriptor});
  if (method.name == "<clinit>") {
    if (since(java_version::v7) && !has_all(method.flags, is_static)) refuse_format("<clinit> is not static");
    const bool keeps_strict = since(java_version::v7) && !since(java_version::v17);
    method.flags = is_static | (keeps_strict ? method.flags & is_strict : 0);
  } else if (!options_.trusted && !are_legal_method_flags(method)) {
    refuse_format("Illegal modifiers {:#x} of method {}", method.flags, method.name);
  }
  if (is_interface() && method.name == "<init>") refuse_format("An interface has a constructor");
  const uint32_t slots = parameter_slots(method.descriptor) + (has_all(method.flags, is_static) ? 0 : 1);
  if (slots > max_argument_slots)
    refuse_format("The arguments of method {} take more than 255 slots", method.name);
  method.argument_slots = slots;

  for_each_attribute(input_, owner::method, [&](Attribute attribute, ByteReader& body) {
    parse_method_attribute(method, attribute, body);
  });
  const bool needs_code = has_none(method.flags, is_native | is_abstract);
  if (needs_code && method.code.bytecode.empty())
    refuse_format("Method {} lacks a Code attribute", method.name);
  if (!needs_code && !method.code.bytecode.empty())
    refuse_format("Native or abstract method {} has code", method.name);
  record_vm_annotations(method);
}

void Parser::parse_method_attribute(MethodInfo& method, Attribute attribute, ByteReader& body) {
  switch (attribute) {
    case Attribute::code: parse_code(method, body); break;
    case Attribute::exceptions:
      method.exceptions = read_whole_table(body, 2 * body.u2());
      for (size_t at = 0; at < method.exceptions.size(); at += 2)
        expect(read_u2(&method.exceptions[at]), Tag::class_name);
      break;
    case Attribute::method_parameters: method.parameters = read_whole_table(body, 4 * body.u1()); break;
    case Attribute::parameter_annotations: method.parameter_annotations = body.rest(); break;
    case Attribute::annotation_default: method.annotation_default = body.rest(); break;
    default:
      parse_annotated_attribute(method, attribute, body);
      parse_marker_attribute(method.flags, attribute, body);
  }
}

void Parser::parse_code(MethodInfo& method, ByteReader& body) {
  Code& code = method.code;
  code.constants = &constants_;
  code.max_stack = body.u2();
  code.max_locals = body.u2();
  code.bytecode = body.take(body.u4());
  const size_t length = code.bytecode.size();
  if (length == 0 || length > max_code_length)
    refuse_format("Method {} has {} bytes of code", method.name, length);
  if (method.argument_slots > code.max_locals)
    refuse_format("Method {} has fewer locals than arguments", method.name);

  code.handlers.resize(body.count(handler_size));
  for (ExceptionHandler& handler : code.handlers) {
    handler = {body.u2(), body.u2(), body.u2(), read_optional_index(body, Tag::class_name)};
    if (handler.start >= handler.end || handler.end > length || handler.target >= length)
      refuse_format("An exception handler of method {} has an illegal range or target", method.name);
  }

  std::vector<Bytes> generic_tables;
  for_each_attribute(body, owner::code, [&](Attribute attribute, ByteReader& inner) {
    if (attribute == Attribute::line_number_table) parse_line_numbers(code, inner);
    if (attribute == Attribute::stack_map_table) code.stack_map_table = inner.rest();
    if (attribute == Attribute::local_variable_table)
      parse_local_variables(code, read_whole_table(inner, local_variable_size * inner.u2()), false,
                            code.local_variables);
    if (attribute == Attribute::local_variable_type_table) {
      const Bytes table = read_whole_table(inner, local_variable_size * inner.u2());
      if (code.generic_variables.empty()) code.generic_variables = table;
      if (!options_.trusted) generic_tables.push_back(table);
    }
  });
  body.expect_end();

  // Bytecode tools often drop the LocalVariableTable alone. What its companion lists is then ignored.
  if (options_.trusted || code.local_variables.empty() || !since(java_version::v5)) return;
  std::vector<LocalVariable> generic_variables;
  for (const Bytes table : generic_tables) parse_local_variables(code, table, true, generic_variables);
  match_local_variables(code.local_variables, generic_variables);
}

void Parser::parse_local_variables(const Code& code, Bytes table, bool is_generic,
                                   std::vector<LocalVariable>& variables) const {
  ByteReader reader(table, "local variable table");
  const size_t first = variables.size();
  variables.resize(first + table.size() / local_variable_size);
  for (LocalVariable& variable : std::span(variables).subspan(first)) {
    variable = {reader.u2(), reader.u2(), read_index(reader, Tag::utf8), read_index(reader, Tag::utf8),
                reader.u2()};
    if (options_.trusted) continue;
    const std::string_view name = constants_.utf8(variable.name);
    // Generic signatures are for reflection to check.
    const std::string_view descriptor = is_generic ? "I" : constants_.utf8(variable.descriptor);
    check_field_syntax({name, descriptor});
    if (variable.start >= code.bytecode.size() ||
        size_t{variable.start} + variable.length > code.bytecode.size())
      refuse_format("The scope of local variable {} leaves the code", name);
    if (variable.slot + slots_for(descriptor[0]) > code.max_locals)
      refuse_format("Local variable {} lies beyond max_locals", name);
  }
}

}  // namespace fermata::vm
