#include "natives/jni/platform_text.hpp"

#include "natives/java_values.hpp"
#include "natives/jni/entry.hpp"
#include "objects/core_classes.hpp"
#include "options/options.hpp"
#include "platform/jdk_library.hpp"

namespace fermata::vm {
namespace {

jstring decode_in_libjava(JavaThread& thread, const std::string& text) {
  const NativeScope native(thread);
  static const auto decode = [] {
    jstring (*function)(JNIEnv*, const char*) = nullptr;
    bind_jdk_function(function, options.java_home, "libjava.so", "JNU_NewStringPlatform");
    return function;
  }();
  return decode(jni::env_of(thread), text.c_str());
}

}  // namespace

Ref new_platform_string(JavaThread& thread, const std::string& text) {
  const LocalScope scope(thread);
  const jstring string = decode_in_libjava(thread, text);
  if (thread.exceptions.pending != nullptr) throw JavaException();
  return jni::object_of(string);
}

Ref new_platform_string_array(JavaThread& thread, std::span<const std::string> texts) {
  return new_array_of(thread, core.string, texts.size(),
                      [&](size_t index) { return new_platform_string(thread, texts[index]); });
}

}  // namespace fermata::vm
