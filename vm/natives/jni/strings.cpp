// JNI's functions on strings. C code always gets a copy, so no string is ever pinned.
#include "runtime/allocation/strings.hpp"

#include <cstdlib>
#include <cstring>
#include <optional>

#include "natives/jni/entry.hpp"
#include "runtime/allocation/array_copy.hpp"
#include "support/text.hpp"

namespace fermata::vm::jni {
namespace {

jsize length_of(JavaThread& thread, jstring string) {
  require_non_null(thread, handle_of(string));
  // A string from AllocObject has no characters yet.
  return string_value(object_of(string)) != nullptr ? string_length(object_of(string)) : 0;
}

void check_region(JavaThread& thread, jstring string, jsize start, jsize count) {
  if (start < 0 || count < 0 || start > length_of(thread, string) - count) {
    throw_new(thread, "java/lang/StringIndexOutOfBoundsException");
  }
}

void get_region(JavaThread& thread, jstring string, jsize start, jsize count, jchar* to) {
  constexpr jsize chunk = bulk_chunk_size / sizeof(jchar);
  check_region(thread, string, start, count);
  for (jsize done = 0; done < count;) {
    if (done != 0) thread.poll();
    const jsize piece = std::min(chunk, count - done);
    copy_string_region(object_of(string), start + done, piece, reinterpret_cast<char16_t*>(to + done));
    done += piece;
  }
}

// Encodes in the blocked state if that would take long, and passes the text to `use` in the same state.
template <typename Use>
void with_encoded_region(JavaThread& thread, jstring string, jsize start, jsize count, Use use) {
  constexpr jsize encoded_between_polls = 1024;
  check_region(thread, string, start, count);
  std::optional<BlockedScope> blocked;
  const auto block_if_long = [&] {
    if (count > encoded_between_polls) blocked.emplace(thread);
  };
  block_if_long();
  std::u16string characters(count, u'\0');
  blocked.reset();
  get_region(thread, string, start, count, reinterpret_cast<jchar*>(characters.data()));
  block_if_long();
  use(encode_modified_utf8(characters));
}

jsize clamped_length(JavaThread& thread, jstring string) {
  return static_cast<jsize>(std::min<jlong>(encoded_length(thread, string), INT32_MAX));
}

void get_encoded_region(JavaThread& thread, jstring string, jsize start, jsize count, char* to) {
  with_encoded_region(thread, string, start, count, [&](const std::string& text) {
    if (to != nullptr) std::memcpy(to, text.c_str(), text.size() + 1);
  });
}

const char* get_encoded(JavaThread& thread, jstring string, jboolean* is_copy) {
  char* copy = nullptr;
  with_encoded_region(thread, string, 0, length_of(thread, string),
                      [&](const std::string& text) { copy = strdup(text.c_str()); });
  if (copy == nullptr) throw_out_of_memory(thread, "C heap space");
  if (is_copy != nullptr) *is_copy = JNI_TRUE;
  return copy;
}

const jchar* get_characters(JavaThread& thread, jstring string, jboolean* is_copy) {
  const jsize length = length_of(thread, string);
  auto* copy = static_cast<jchar*>(allocate_buffer(thread, (size_t{1} + length) * sizeof(jchar)));
  get_region(thread, string, 0, length, copy);
  copy[length] = 0;
  if (is_copy != nullptr) *is_copy = JNI_TRUE;
  return copy;
}

template <typename Unit>
void release(JNIEnv*, jstring, const Unit* copy) {
  std::free(const_cast<Unit*>(copy));
}

jstring from_characters(JavaThread& thread, const jchar* characters, jsize length) {
  if (length < 0) throw_new(thread, errors::negative_array_size, std::to_string(length));
  const std::u16string_view text(reinterpret_cast<const char16_t*>(characters), length);
  return new_local<jstring>(thread, new_string(thread, text));
}

jstring from_encoded(JavaThread& thread, const char* text) {
  if (text == nullptr) return nullptr;
  size_t length = strnlen(text, bulk_chunk_size);
  if (length == bulk_chunk_size) {
    const BlockedScope blocked(thread);
    length = std::strlen(text);
  }
  return new_local<jstring>(thread, new_string(thread, std::string_view(text, length)));
}

}  // namespace

jlong encoded_length(JavaThread& thread, jstring string) {
  jlong length = 0;
  with_encoded_region(thread, string, 0, length_of(thread, string),
                      [&](const std::string& text) { length = std::ssize(text); });
  return length;
}

void add_string_functions(JNINativeInterface_& table) {
  table.NewString = entry<from_characters>;
  table.GetStringLength = entry<length_of>;
  table.GetStringRegion = entry<get_region>;
  table.GetStringChars = table.GetStringCritical = entry<get_characters>;
  table.ReleaseStringChars = table.ReleaseStringCritical = release<jchar>;
  table.NewStringUTF = entry<from_encoded>;
  table.GetStringUTFLength = entry<clamped_length>;
  table.GetStringUTFRegion = entry<get_encoded_region>;
  table.GetStringUTFChars = entry<get_encoded>;
  table.ReleaseStringUTFChars = release<char>;
}

}  // namespace fermata::vm::jni
