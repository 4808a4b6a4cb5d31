#include "runtime/allocation/strings.hpp"

#include <algorithm>

#include "objects/core_classes.hpp"
#include "runtime/allocation/allocation.hpp"
#include "runtime/allocation/intern_table.hpp"
#include "support/text.hpp"

namespace fermata::vm {
namespace {

// Runs `work`, which goes through `length` characters outside the heap, in the blocked state if that would
// take more than a few microseconds.
template <typename Work>
auto scan_text(JavaThread& thread, size_t length, Work work) {
  constexpr size_t longest_while_running = 2 * kib;
  if (length <= longest_while_running) return work();
  const BlockedScope blocked(thread);
  return work();
}

template <typename Stored, typename Text>
Ref make_string(JavaThread& thread, Text text) {
  if (text.size() > INT32_MAX / sizeof(Stored))
    throw_out_of_memory(thread, "Requested string size exceeds VM limit");
  const auto length = static_cast<int32_t>(text.size() * sizeof(Stored));
  const Root value(thread, new_array(thread, primitive_array_class(Type::byte), length));
  fill_new_array(thread, value,
                 [&](char* elements) { std::ranges::copy(text, reinterpret_cast<Stored*>(elements)); });
  const Ref string = new_instance(thread, core.string);
  string_fields::value.set(string, value);
  string_fields::coder.set(string, sizeof(Stored) - 1);
  return string;
}

}  // namespace

Ref new_string(JavaThread& thread, std::string_view text) {
  if (scan_text(thread, text.size(),
                [&] { return std::ranges::all_of(text, [](char byte) { return (byte & 0x80) == 0; }); }))
    return make_string<char>(thread, text);
  std::u16string decoded = scan_text(thread, text.size(), [&] { return decode_modified_utf8(text); });
  const Root string(thread, new_string(thread, decoded));
  scan_text(thread, text.size(), [&] { std::u16string().swap(decoded); });  // Freeing may unmap it.
  return string;
}

Ref new_string(JavaThread& thread, std::u16string_view text) {
  if (scan_text(thread, text.size(),
                [&] { return std::ranges::all_of(text, [](char16_t unit) { return unit <= 0xff; }); }))
    return make_string<uint8_t>(thread, text);
  return make_string<char16_t>(thread, text);
}

Ref intern(JavaThread& thread, std::string_view text) {
  return intern(thread, Root(thread, new_string(thread, text)));
}

}  // namespace fermata::vm
