// Parses the outline of a class file and the attributes of the class itself (JVMS 4.1, 4.7).
#include <bit>
#include <unordered_map>
#include <utility>

#include "classfile/parser.hpp"

namespace fermata::vm {
namespace {

constexpr uint32_t magic_number = 0xCAFEBABE;
constexpr uint16_t preview_minor_version = 0xFFFF;
constexpr uint16_t top_level_flags = access::is_public | access::is_final | access::is_super |
                                     access::is_interface | access::is_abstract | access::is_synthetic |
                                     access::is_annotation | access::is_enum;
constexpr uint16_t nested_flags =
    top_level_flags | access::is_private | access::is_protected | access::is_static;
constexpr std::string_view object_name = "java/lang/Object";

// Whether some class is, directly or not, its own outer class.
bool has_cycle(const std::vector<InnerClass>& classes, const ConstantPool& constants) {
  struct Link {
    uint16_t outer;
    const InnerClass* first_walk = nullptr;
  };
  std::unordered_map<std::string_view, Link> links;
  for (const InnerClass& entry : classes)
    links.try_emplace(constants.text_of(entry.inner), Link{entry.outer});
  for (const InnerClass& walk : classes) {
    for (uint16_t current = walk.inner; current != 0;) {
      const auto found = links.find(constants.text_of(current));
      if (found == links.end()) break;
      Link& link = found->second;
      if (link.first_walk == &walk) return true;
      if (link.first_walk != nullptr) break;
      link.first_walk = &walk;
      current = link.outer;
    }
  }
  return false;
}

}  // namespace

void Parser::parse() {
  parse_version();
  parse_constants();
  if (!has_module_constants_) check_constants();
  // Comes first, because a module descriptor has an error of its own.
  file_.flags = class_flags(input_.u2(), top_level_flags);
  if (has_module_constants_) refuse_format("A class has module or package constants");
  file_.this_class = read_index(input_, Tag::class_name);
  parse_supertypes();
  parse_members();
  bool has_nest = false;
  for_each_attribute(input_, owner::whole_class, [&](Attribute attribute, ByteReader& body) {
    if ((attribute == Attribute::nest_host || attribute == Attribute::nest_members) &&
        std::exchange(has_nest, true))
      refuse_format("A class has both NestHost and NestMembers");
    parse_class_attribute(attribute, body);
  });
  check_bootstrap_indices();
  input_.expect_end();
}

void Parser::parse_version() {
  const uint32_t magic = input_.u4();
  const uint16_t minor = file_.minor_version = input_.u2();
  const uint16_t major = file_.major_version = input_.u2();
  if (magic != magic_number) refuse_format("Wrong magic number {:#010x}", magic);
  const bool is_preview = major == options_.newest_version && minor == preview_minor_version;
  if (is_preview && !options_.enable_preview)
    refuse(java_error::unsupported_version, "Class file version {}.{} needs --enable-preview", major, minor);
  if (major < java_version::oldest || major > options_.newest_version ||
      (since(java_version::v12) && minor != 0 && !is_preview))
    refuse(java_error::unsupported_version,
           "Class file version {}.{} is not among those of this JDK ({}.0 to {}.0)", major, minor,
           java_version::oldest, options_.newest_version);
}

uint16_t Parser::class_flags(uint16_t written, uint16_t recognized) const {
  if (since(java_version::v9) && (written & access::is_module) != 0)
    refuse(java_error::no_class_definition, "ACC_MODULE marks a module descriptor, not a class");
  uint16_t flags = written & recognized;
  const auto has = [&](uint16_t any) { return (flags & any) != 0; };
  // Early compilers left this flag out.
  if (has(access::is_interface) && !since(java_version::v6)) flags |= access::is_abstract;
  const uint16_t excluded =
      has(access::is_interface) ? access::is_super | access::is_enum : access::is_annotation;
  if ((has(access::is_abstract) ? has(access::is_final) : has(access::is_interface)) ||
      (since(java_version::v5) && has(excluded)))
    refuse_format("Illegal class modifiers {:#x}", flags);
  return flags;
}

std::vector<uint16_t> Parser::read_classes(ByteReader& reader) const {
  std::vector<uint16_t> classes(reader.count(2));
  for (uint16_t& index : classes) index = read_index(reader, Tag::class_name);
  return classes;
}

void Parser::parse_supertypes() {
  const auto plain_name = [&](uint16_t index) {
    const std::string_view name = constants_.text_of(index);
    if (name.starts_with('[')) refuse_format("Array type {} stands for the class or a supertype", name);
    return name;
  };
  const bool is_object = plain_name(file_.this_class) == object_name;
  file_.super_class = read_optional_index(input_, Tag::class_name);
  if (file_.super_class == 0 && !is_object) refuse_format("The superclass is missing");
  if (file_.super_class != 0 && plain_name(file_.super_class) != object_name && is_interface())
    refuse_format("An interface has a superclass other than java.lang.Object");

  file_.interfaces = read_classes(input_);
  if (is_object && !file_.interfaces.empty()) refuse_format("java.lang.Object has an interface");
  if (options_.trusted) return;
  std::vector<std::string_view> names;
  names.reserve(file_.interfaces.size());
  for (const uint16_t index : file_.interfaces) names.push_back(plain_name(index));
  if (const auto twice = find_duplicate(std::move(names))) refuse_format("Duplicate interface {}", *twice);
}

void Parser::parse_class_attribute(Attribute attribute, ByteReader& body) {
  switch (attribute) {
    case Attribute::source_file: file_.source_file = read_text(body); break;
    case Attribute::source_debug_extension: file_.source_debug_extension = body.rest(); return;
    case Attribute::enclosing_method:
      file_.enclosing_class = read_index(body, Tag::class_name);
      file_.enclosing_method = read_optional_index(body, Tag::name_and_type);
      break;
    case Attribute::bootstrap_methods: parse_bootstrap_methods(body); break;
    case Attribute::nest_host: file_.nest_host = read_index(body, Tag::class_name); break;
    case Attribute::nest_members: file_.nest_members = read_classes(body); break;
    case Attribute::record: parse_record(body); break;
    case Attribute::permitted_subclasses:
      if ((file_.flags & access::is_final) != 0) refuse_format("A final class has PermittedSubclasses");
      file_.permitted_subclasses = read_classes(body);
      break;
    case Attribute::inner_classes:
      parse_inner_classes(body);
      if (!since(java_version::v5)) return;  // Old class files may pad it.
      break;
    default:
      parse_annotated_attribute(file_, attribute, body);
      parse_marker_attribute(file_.flags, attribute, body);
      return;
  }
  body.expect_end();
}

void Parser::parse_inner_classes(ByteReader& body) {
  std::vector<InnerClass>& classes = file_.inner_classes;
  classes.resize(body.count(sizeof(InnerClass)));
  for (InnerClass& entry : classes) {
    entry = {read_index(body, Tag::class_name), read_optional_index(body, Tag::class_name),
             read_optional_index(body, Tag::utf8), class_flags(body.u2(), nested_flags)};
    if (entry.inner == entry.outer || (entry.outer != 0 && constants_.text_of(entry.outer).starts_with('[')))
      refuse_format("Inner class {} has an illegal outer class", constants_.text_of(entry.inner));
  }
  if (options_.trusted) return;

  std::vector<uint64_t> entries, inner_indices;
  for (const InnerClass& entry : classes) {
    entries.push_back(std::bit_cast<uint64_t>(entry));
    inner_indices.push_back(entry.inner);
  }
  if (since(java_version::v5) && find_duplicate(std::move(entries)))
    refuse_format("An inner class is listed twice");
  // A table that contradicts itself is ignored, so that reflection cannot walk in circles.
  if (find_duplicate(std::move(inner_indices)) || has_cycle(classes, constants_)) classes.clear();
}

void Parser::parse_bootstrap_methods(ByteReader& body) {
  file_.bootstrap_methods.resize(body.count(4));
  for (BootstrapMethod& method : file_.bootstrap_methods) {
    method.method_handle = read_index(body, Tag::method_handle);
    method.arguments.resize(body.count(2));
    for (uint16_t& argument : method.arguments) {
      argument = body.u2();
      if (loadable_descriptor(constants_, argument).empty())
        refuse_format("Bootstrap argument {} is not a loadable constant", argument);
    }
  }
}

void Parser::parse_record(ByteReader& body) {
  for (RecordComponent& component : file_.record_components.emplace(body.count(6))) {
    component.name = read_text(body);
    component.descriptor = read_text(body);
    check_field_syntax({component.name, component.descriptor});
    for_each_attribute(body, owner::record_component, [&](Attribute attribute, ByteReader& inner) {
      parse_annotated_attribute(component, attribute, inner);
    });
  }
}

std::unique_ptr<ClassFile> parse_class_file(std::vector<uint8_t> bytes, const ParseOptions& options) {
  auto file = std::make_unique<ClassFile>();
  file->bytes = std::move(bytes);
  try {
    Parser(*file, options).parse();
  } catch (ClassFileError& error) {
    const std::string_view name = file->this_class != 0 ? file->name() : options.expected_name;
    if (!name.empty()) error.message += fmt::format(" in class {}", name);
    throw;
  }
  return file;
}

}  // namespace fermata::vm
