#include "natives/jni/platform_text.hpp"

#include "natives/java_values.hpp"
#include "natives/jni/entry.hpp"
#include "objects/core_classes.hpp"
#include "options/options.hpp"
#include "platform/jdk_library.hpp"

namespace fermata::vm {
namespace {

struct Converters {
  jstring (*decode)(JNIEnv*, const char*);
  const char* (*encode)(JNIEnv*, jstring, jboolean* is_copy);
  void (*release)(JNIEnv*, jstring, const char*);
};

const Converters& converters() {
  static const Converters bound = [] {
    Converters found{};
    bind_jdk_function(found.decode, options.java_home, "libjava.so", "JNU_NewStringPlatform");
    bind_jdk_function(found.encode, options.java_home, "libjava.so", "JNU_GetStringPlatformChars");
    bind_jdk_function(found.release, options.java_home, "libjava.so", "JNU_ReleaseStringPlatformChars");
    return found;
  }();
  return bound;
}

// Runs a function of libjava, and throws what that leaves pending.
template <typename Call>
auto call_libjava(JavaThread& thread, Call call) {
  const auto result = [&] {
    const NativeScope native(thread);
    return call(converters(), jni::env_of(thread));
  }();
  if (thread.exceptions.pending != nullptr) throw JavaException();
  return result;
}

}  // namespace

Ref new_platform_string(JavaThread& thread, const std::string& text) {
  const LocalScope scope(thread);
  return jni::object_of(call_libjava(
      thread, [&](const Converters& libjava, JNIEnv* env) { return libjava.decode(env, text.c_str()); }));
}

Ref new_platform_string_array(JavaThread& thread, std::span<const std::string> texts) {
  return new_array_of(thread, core.string, texts.size(),
                      [&](size_t index) { return new_platform_string(thread, texts[index]); });
}

std::string to_platform_text(JavaThread& thread, Handle string) {
  const LocalScope scope(thread);
  const auto local = jni::new_local<jstring>(thread, string);
  return call_libjava(thread, [&](const Converters& libjava, JNIEnv* env) {
    const char* bytes = libjava.encode(env, local, nullptr);
    if (bytes == nullptr) return std::string();
    std::string text = bytes;
    libjava.release(env, local, bytes);
    return text;
  });
}

}  // namespace fermata::vm
