#include "runtime/strings.hpp"

#include <algorithm>
#include <unordered_map>

#include "runtime/allocation.hpp"
#include "runtime/core_classes.hpp"
#include "support/text.hpp"

namespace fermata::vm {
namespace {

constinit KnownField<Ref> value_field{"java/lang/String", "value"};
// 0 for Latin-1 and 1 for UTF-16. A string that fits Latin-1 always is, so equal strings have equal bytes.
constinit KnownField<uint8_t> coder_field{"java/lang/String", "coder"};

struct InternTable {
  std::mutex lock;  // Taken only in the running state, so a stop finds it free.
  std::unordered_multimap<size_t, Object*> strings;
  std::vector<Object**> young;
};

InternTable& table = immortal<InternTable>();

std::string_view bytes_of(Ref string) {
  const Ref value = value_field.get(string);
  return {value->elements<char>(), static_cast<size_t>(value->length)};
}

template <typename Stored, typename Text>
Ref make_string(JavaThread& thread, Text text) {
  if (text.size() > INT32_MAX / sizeof(Stored))
    throw_out_of_memory(thread, "Requested string size exceeds VM limit");
  const auto length = static_cast<int32_t>(text.size() * sizeof(Stored));
  const Root value(thread, new_array(thread, primitive_array_class(Type::byte), length));
  std::ranges::copy(text, value->elements<Stored>());
  const Ref string = new_instance(thread, core.string);
  value_field.set(string, value);
  coder_field.set(string, sizeof(Stored) - 1);
  return string;
}

}  // namespace

Ref new_string(JavaThread& thread, std::string_view text) {
  if (std::ranges::all_of(text, [](char byte) { return (byte & 0x80) == 0; }))
    return make_string<char>(thread, text);
  return new_string(thread, decode_modified_utf8(text));
}

Ref new_string(JavaThread& thread, std::u16string_view text) {
  if (std::ranges::all_of(text, [](char16_t unit) { return unit <= 0xff; }))
    return make_string<uint8_t>(thread, text);
  return make_string<char16_t>(thread, text);
}

Ref intern(JavaThread& thread, std::string_view text) { return intern(new_string(thread, text)); }

Ref intern(Ref string) {
  const std::string_view bytes = bytes_of(string);
  const size_t hash = std::hash<std::string_view>()(bytes);
  const std::lock_guard lock(table.lock);
  for (auto [entry, end] = table.strings.equal_range(hash); entry != end; ++entry) {
    const Ref known = entry->second;
    if (coder_field.get(known) == coder_field.get(string) && bytes_of(known) == bytes) return known;
  }
  table.young.push_back(&table.strings.emplace(hash, string)->second);
  return string;
}

int32_t string_length(Ref string) { return value_field.get(string)->length >> coder_field.get(string); }

void copy_string_region(Ref string, int32_t start, int32_t count, char16_t* to) {
  const Ref value = value_field.get(string);
  if (coder_field.get(string) == 0) {
    std::copy_n(value->elements<uint8_t>() + start, count, to);
  } else {
    std::copy_n(value->elements<char16_t>() + start, count, to);
  }
}

std::u16string to_utf16(Ref string) {
  std::u16string text(string_length(string), u'\0');
  copy_string_region(string, 0, string_length(string), text.data());
  return text;
}

std::string to_modified_utf8(Ref string) { return encode_modified_utf8(to_utf16(string)); }

void visit_young_interned_strings(SlotVisitor visit) {
  // A string that a young collection leaves in place is old.
  std::erase_if(table.young, [&](Object** slot) {
    const Object* before = *slot;
    visit(slot);
    return *slot == before;
  });
}

void sweep_interned_strings(SlotVisitor update) {
  bool any_died = false;
  std::erase_if(table.strings, [&](const auto& entry) {
    update(const_cast<Object**>(&entry.second));
    any_died |= entry.second == nullptr;
    return entry.second == nullptr;
  });
  // Strings die only in a full collection, after which none is young.
  if (any_died) table.young.clear();
}

}  // namespace fermata::vm
