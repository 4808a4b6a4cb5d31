// C++ values as the arrays, strings and buffers that the JDK's natives take and return.
#pragma once

#include <span>
#include <string>

#include "threads/handles.hpp"

namespace fermata::vm {

// Fills the array in order. `element` may allocate.
Ref new_array_of(JavaThread& thread, Class* component, size_t length, FunctionRef<Ref(size_t)> element);
// The caller keeps the classes loaded.
Ref new_class_array(JavaThread& thread, std::span<Class* const> classes);
Ref new_string_array(JavaThread& thread, std::span<const std::string> texts);

// For optional attributes: null if empty.
Ref new_string_or_null(JavaThread& thread, std::string_view text);
Ref new_byte_array_or_null(JavaThread& thread, Bytes content);

// A ByteBuffer over memory that it does not own.
Ref new_direct_buffer(JavaThread& thread, void* address, int64_t capacity);

namespace buffer_fields {
inline constinit KnownField<char*> address{"java/nio/Buffer", "address"};
inline constinit KnownField<int32_t> capacity{"java/nio/Buffer", "capacity"};
}  // namespace buffer_fields

// Both give empty text for null. The second turns dots into slashes.
std::string text_or_empty(Ref string);
std::string to_internal_name(Ref string);

}  // namespace fermata::vm
