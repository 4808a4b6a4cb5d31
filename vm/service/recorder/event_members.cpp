// Everything is added at the end of its table, so no index or offset within the file changes (JVMS 4.1).
#include "service/recorder/event_members.hpp"

#include "classfile/byte_reader.hpp"
#include "classfile/opcodes.hpp"
#include "service/recorder/encoding.hpp"

namespace fermata::vm::recorder {
namespace {

constexpr NameAndType event_methods[] = {
    {"begin", "()V"}, {"end", "()V"}, {"commit", "()V"}, {"isEnabled", "()Z"}, {"shouldCommit", "()Z"}};

template <typename Members>
bool declares(const Members& members, NameAndType wanted) {
  return std::ranges::any_of(members, [&](const MemberInfo& member) {
    return member.name == wanted.name && member.descriptor == wanted.descriptor;
  });
}

void skip_constant(ByteReader& reader, Tag tag) {
  if (tag == Tag::unusable) return;  // The second half of a long or a double.
  reader.u1();
  switch (tag) {
    case Tag::utf8: reader.take(reader.u2()); break;
    case Tag::class_name:
    case Tag::string:
    case Tag::method_type: reader.u2(); break;
    case Tag::method_handle: reader.take(sizeof(uint8_t) + sizeof(uint16_t)); break;
    case Tag::long_value:
    case Tag::double_value: reader.take(sizeof(uint64_t)); break;
    default: reader.u4();
  }
}

// Where the parts of a file that has passed the format check lie, as offsets.
struct Outline {
  struct Table {
    size_t count, end;
    std::vector<size_t> members;
  };
  Table constants, fields, methods;

  explicit Outline(const ClassFile& file) {
    ByteReader reader(file.bytes, "class file");
    const auto here = [&] { return file.bytes.size() - reader.rest().size(); };
    reader.take(2 * sizeof(uint32_t));  // The magic number and the version.
    constants.count = here();
    for (size_t index = 1, count = reader.u2(); index < count; ++index)
      skip_constant(reader, file.constants[index].tag);
    constants.end = here();
    reader.take(3 * sizeof(uint16_t));  // The flags, the class and its superclass.
    reader.take(reader.u2() * sizeof(uint16_t));
    for (Table* table : {&fields, &methods}) {
      table->count = here();
      for (size_t members = reader.u2(); members > 0; --members) {
        table->members.push_back(here());
        reader.take(3 * sizeof(uint16_t));  // The flags, the name and the descriptor.
        for (size_t attributes = reader.u2(); attributes > 0; --attributes) {
          reader.u2();
          reader.take(reader.u4());
        }
      }
      table->end = here();
    }
  }
};

void put_u2s(std::string& out, std::initializer_list<size_t> numbers) {
  for (const size_t number : numbers) put_big_endian(out, number, sizeof(uint16_t));
}

class Additions {
 public:
  explicit Additions(const ClassFile& file) : file_(file), outline_(file) {
    constants_.count = read_u2(&file.bytes[outline_.constants.count]);
    fields_.count = file.fields.size();
    methods_.count = file.methods.size();
  }

  void add_field(uint16_t flags, NameAndType field) {
    if (!declares(file_.fields, field)) add_member(fields_, flags, field, /*attributes=*/0);
  }

  void add_empty_method(NameAndType method) {
    if (declares(file_.methods, method)) return;
    add_member(methods_, access::is_public, method, /*attributes=*/1);
    const auto instruction = [](Opcode opcode) { return std::string(1, static_cast<char>(opcode)); };
    const std::string bytecode = method.descriptor.ends_with('V')
                                     ? instruction(Opcode::return_)
                                     : instruction(Opcode::iconst_0) + instruction(Opcode::ireturn);
    std::string code;
    put_u2s(code, {/*max_stack=*/1, /*max_locals=*/1});
    put_big_endian(code, bytecode.size(), sizeof(uint32_t));
    code += bytecode;
    put_u2s(code, {/*handlers=*/0, /*attributes=*/0});
    put_u2s(methods_.bytes, {add_text("Code")});
    put_big_endian(methods_.bytes, code.size(), sizeof(uint32_t));
    methods_.bytes += code;
  }

  std::optional<std::vector<uint8_t>> apply() const {
    std::vector<uint8_t> bytes = file_.bytes;
    // From the last table to the first, so that the offsets stay right.
    for (const auto& [added, table] :
         {std::pair(&methods_, &outline_.methods), std::pair(&fields_, &outline_.fields),
          std::pair(&constants_, &outline_.constants)}) {
      if (added->count > UINT16_MAX) return std::nullopt;
      bytes.insert(bytes.begin() + static_cast<ptrdiff_t>(table->end), added->bytes.begin(),
                   added->bytes.end());
      bytes[table->count] = added->count >> 8;
      bytes[table->count + 1] = added->count;
    }
    return bytes;
  }

 private:
  struct Added {
    size_t count = 0;  // With those of the file.
    std::string bytes;
  };

  size_t add_text(std::string_view text) {
    put_byte(constants_.bytes, static_cast<uint8_t>(Tag::utf8));
    put_u2s(constants_.bytes, {text.size()});
    constants_.bytes += text;
    return constants_.count++;
  }

  void add_member(Added& table, size_t flags, NameAndType member, size_t attributes) {
    put_u2s(table.bytes,
            {flags | access::is_synthetic, add_text(member.name), add_text(member.descriptor), attributes});
    ++table.count;
  }

  const ClassFile& file_;
  const Outline outline_;
  Added constants_, fields_, methods_;
};

// JVMS 4.7.16.1. Without recursion, since the nesting is as deep as the file likes.
void skip_pairs(ByteReader& reader, size_t count) {
  struct Level {
    size_t values;
    bool has_names;
  };
  for (std::vector<Level> levels{{count, true}}; !levels.empty();) {
    if (levels.back().values-- == 0) {
      levels.pop_back();
      continue;
    }
    if (levels.back().has_names) reader.u2();
    const uint8_t tag = reader.u1();
    if (tag != '[') reader.u2();
    if (tag == 'e') reader.u2();
    if (tag == '[' || tag == '@') levels.push_back({reader.u2(), tag == '@'});
  }
}

}  // namespace

std::optional<std::vector<uint8_t>> with_event_members(const ClassFile& file, NameAndType own_field) {
  if (std::ranges::count(file.fields, own_field.name, &FieldInfo::name) != 0) return std::nullopt;
  Additions additions(file);
  additions.add_field(access::is_private | access::is_static, own_field);
  for (const char* name : {"startTime", "duration"})
    additions.add_field(access::is_private | access::is_transient, {name, "J"});
  for (const NameAndType method : event_methods) additions.add_empty_method(method);
  return additions.apply();
}

std::vector<uint8_t> with_overridable_methods(const ClassFile& file) {
  std::vector<uint8_t> bytes = file.bytes;
  const Outline outline(file);
  // A method begins with its flags, the low byte last.
  for (const size_t method : outline.methods.members) bytes[method + 1] &= ~access::is_final;
  return bytes;
}

bool declares_event_method(const ClassFile& file) {
  return std::ranges::any_of(event_methods,
                             [&](NameAndType method) { return declares(file.methods, method); });
}

std::optional<bool> registered_annotation(const ClassFile& file) {
  if (file.annotations.empty()) return std::nullopt;
  try {
    ByteReader reader(file.annotations, "annotations");
    for (size_t count = reader.u2(); count > 0; --count) {
      const size_t type = reader.u2(), pairs = reader.u2();
      if (!file.constants.has(type, Tag::utf8) || file.constants.utf8(type) != "Ljdk/jfr/Registered;") {
        skip_pairs(reader, pairs);
        continue;
      }
      if (pairs == 0) return true;
      reader.take(sizeof(uint16_t) + sizeof(uint8_t));  // The name and the tag.
      const size_t value = reader.u2();
      return !file.constants.has(value, Tag::int_value) ||
             static_cast<int32_t>(file.constants[value].bits) != 0;
    }
  } catch (const ClassFileError&) {
    return std::nullopt;  // Only reflection refuses damaged annotations.
  }
  return std::nullopt;
}

}  // namespace fermata::vm::recorder
