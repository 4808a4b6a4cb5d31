#include "natives/java_values.hpp"

#include <fmt/core.h>

#include "objects/core_classes.hpp"
#include "platform/release.hpp"
#include "runtime/allocation/allocation.hpp"
#include "runtime/allocation/strings.hpp"
#include "runtime/classes/mirrors.hpp"
#include "runtime/invoke/calls.hpp"
#include "support/text.hpp"

namespace fermata::vm {

Ref new_array_of(JavaThread& thread, Class* component, size_t length, FunctionRef<Ref(size_t)> element) {
  const Root array(thread,
                   new_array(thread, array_class_of(thread, component), static_cast<int32_t>(length)));
  for (size_t i = 0; i < length; ++i) {
    set_element(array, static_cast<int32_t>(i), element(i));
    thread.poll();
  }
  return array;
}

Ref new_class_array(JavaThread& thread, std::span<Class* const> classes) {
  return new_array_of(thread, core.klass, classes.size(), [&](size_t i) { return classes[i]->mirror(); });
}

Ref new_string_array(JavaThread& thread, std::span<const std::string> texts) {
  return new_array_of(thread, core.string, texts.size(),
                      [&](size_t i) { return new_string(thread, texts[i]); });
}

Ref new_string_or_null(JavaThread& thread, std::string_view text) {
  return text.empty() ? Ref() : new_string(thread, text);
}

Ref new_byte_array_or_null(JavaThread& thread, Bytes content) {
  return content.empty() ? Ref() : new_byte_array(thread, content);
}

Ref new_direct_buffer(JavaThread& thread, void* address, int64_t capacity) {
  static constinit KnownMethod narrow{"java/nio/DirectByteBuffer", "<init>", "(JI)V"};
  static constinit KnownMethod wide{"java/nio/DirectByteBuffer", "<init>", "(JJ)V"};
  const auto start = reinterpret_cast<int64_t>(address);
  if (jdk_release().has_long_buffer_capacity) return wide.construct(thread, start, capacity);
  if (capacity > INT32_MAX)
    throw_new(thread, errors::illegal_argument, fmt::format("capacity > Integer.MAX_VALUE: {}", capacity));
  return narrow.construct(thread, start, static_cast<int32_t>(std::max<int64_t>(capacity, INT32_MIN)));
}

std::string text_or_empty(Ref string) { return string != nullptr ? to_modified_utf8(string) : std::string(); }

std::string to_internal_name(Ref string) { return replace_all(text_or_empty(string), '.', '/'); }

}  // namespace fermata::vm
