// Reads the constant pool and checks that its entries fit together (JVMS 4.4).
#include "classfile/parser.hpp"

namespace fermata::vm {
namespace {

constexpr Tag module_tag{19}, package_tag{20};

uint16_t first_version_with(Tag tag) {
  if (tag == module_tag || tag == package_tag) return java_version::v9;
  if (tag == Tag::dynamic) return java_version::v11;
  return tag >= Tag::method_handle ? java_version::v7 : java_version::oldest;
}

// The kinds of method handle (JVMS 5.4.3.5).
constexpr uint16_t get_field = 1, put_static = 4, invoke_virtual = 5, invoke_static = 6, invoke_special = 7,
                   new_invoke_special = 8, invoke_interface = 9;

}  // namespace

void Parser::parse_constants() {
  const uint16_t count = input_.count(1);
  if (count == 0) refuse_format("The constant pool count is 0");
  constants_.entries.resize(count);
  attribute_by_name_.resize(count);
  ByteReader reader = input_;  // A local copy stays in registers.
  for (uint32_t index = 1; index < count; ++index) {
    Constant& constant = constants_.entries[index];
    constant.tag = static_cast<Tag>(reader.u1());
    switch (constant.tag) {
      case Tag::utf8:
        constant.first = reader.u2();
        constant.text = reinterpret_cast<const char*>(reader.take(constant.first).data());
        if (!options_.trusted && !syntax().is_modified_utf8(constants_.utf8(index)))
          refuse_format("Constant {} is not modified UTF-8", index);
        break;
      case Tag::int_value:
      case Tag::float_value: constant.bits = reader.u4(); break;
      case Tag::long_value:
      case Tag::double_value:
        constant.bits = uint64_t{reader.u4()} << 32;
        constant.bits |= reader.u4();
        if (++index == count) refuse_format("The last constant needs two entries");
        break;
      case Tag::class_name:
      case Tag::string:
      case Tag::method_type: constant.first = reader.u2(); break;
      case Tag::method_handle:
        constant.first = reader.u1();
        constant.second = reader.u2();
        break;
      case Tag::field:
      case Tag::method:
      case Tag::interface_method:
      case Tag::name_and_type:
      case Tag::dynamic:
      case Tag::invoke_dynamic:
        constant.first = reader.u2();
        constant.second = reader.u2();
        break;
      default:
        if (constant.tag != module_tag && constant.tag != package_tag)
          refuse_format("Constant {} has the unknown tag {}", index, static_cast<int>(constant.tag));
        has_module_constants_ = true;
        reader.u2();
    }
    if (!since(first_version_with(constant.tag)))
      refuse_format("Version {} has no constants with tag {}", file_.major_version,
                    static_cast<int>(constant.tag));
  }
  file_.constant_bytes = {input_.rest().data(), reader.rest().data()};
  input_ = reader;
}

void Parser::check_constants() const {
  for (const Constant& constant : constants_.entries) check_constant_operands(constant);
  if (options_.trusted) return;
  for (size_t index = 1; index < constants_.size(); ++index) check_constant_text(index);
}

void Parser::check_constant_operands(const Constant& constant) const {
  switch (constant.tag) {
    case Tag::name_and_type: expect(constant.second, Tag::utf8); [[fallthrough]];
    case Tag::class_name:
    case Tag::string:
    case Tag::method_type: expect(constant.first, Tag::utf8); break;
    case Tag::field:
    case Tag::method:
    case Tag::interface_method: expect(constant.first, Tag::class_name); [[fallthrough]];
    case Tag::dynamic:
    case Tag::invoke_dynamic: expect(constant.second, Tag::name_and_type); break;
    case Tag::method_handle: check_method_handle(constant); break;
    default: break;
  }
}

void Parser::check_method_handle(const Constant& handle) const {
  const uint16_t kind = handle.first;
  if (kind < get_field || kind > invoke_interface) refuse_format("Unknown method handle kind {}", kind);
  const bool may_name_interface =
      (kind == invoke_static || kind == invoke_special) && since(java_version::v8);
  if (may_name_interface && constants_.has(handle.second, Tag::interface_method)) return;
  expect(handle.second, kind <= put_static         ? Tag::field
                        : kind == invoke_interface ? Tag::interface_method
                                                   : Tag::method);
}

void Parser::check_constant_text(uint16_t index) const {
  const Constant& constant = constants_[index];
  switch (constant.tag) {
    case Tag::class_name:
      if (!syntax().is_class_name(constants_.text_of(index)))
        refuse_format("Illegal class name \"{}\"", constants_.text_of(index));
      break;
    case Tag::name_and_type: {
      const NameAndType member{constants_.utf8(constant.first), constants_.utf8(constant.second)};
      member.descriptor.starts_with('(') ? check_method_syntax(member) : check_field_syntax(member);
      break;
    }
    case Tag::field:
    case Tag::dynamic:
    case Tag::method:
    case Tag::interface_method:
    case Tag::invoke_dynamic: {
      const auto [name, descriptor] = constants_.name_and_type_of(index);
      if (descriptor.starts_with('(') == (constant.tag == Tag::field || constant.tag == Tag::dynamic))
        refuse_format("Constant {} has the wrong kind of descriptor, \"{}\"", index, descriptor);
      if (constant.tag == Tag::method && name == "<clinit>")
        refuse_format("Constant {} refers to <clinit>", index);
      break;
    }
    case Tag::method_handle:
      if (constant.first >= invoke_virtual && constant.first <= new_invoke_special &&
          (constants_.name_and_type_of(constant.second).name == "<init>") !=
              (constant.first == new_invoke_special))
        refuse_format("The kind of method handle {} does not suit its method's name", index);
      break;
    case Tag::method_type:
      if (!syntax().is_method_descriptor("", constants_.text_of(index)))
        refuse_format("Illegal method type \"{}\"", constants_.text_of(index));
      break;
    default: break;
  }
}

void Parser::check_bootstrap_indices() const {
  for (const Constant& constant : constants_.entries)
    if ((constant.tag == Tag::dynamic || constant.tag == Tag::invoke_dynamic) &&
        constant.first >= file_.bootstrap_methods.size())
      refuse_format("Bootstrap method {} is missing", constant.first);
}

void Parser::check_field_syntax(NameAndType field) const {
  if (options_.trusted) return;
  if (!syntax().is_field_name(field.name)) refuse_format("Illegal field name \"{}\"", field.name);
  if (!syntax().is_field_descriptor(field.descriptor))
    refuse_format("Illegal descriptor \"{}\" of field {}", field.descriptor, field.name);
}

void Parser::check_method_syntax(NameAndType method) const {
  if (options_.trusted) return;
  if (!syntax().is_method_name(method.name)) refuse_format("Illegal method name \"{}\"", method.name);
  if (!syntax().is_method_descriptor(method.name, method.descriptor))
    refuse_format("Illegal descriptor \"{}\" of method {}", method.descriptor, method.name);
}

}  // namespace fermata::vm
