#include "natives/jni/native_linking.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <ranges>

#include "classfile/descriptor.hpp"
#include "natives/builtin.hpp"
#include "natives/jni/entry.hpp"
#include "natives/jni/hooks.hpp"
#include "objects/loader.hpp"
#include "options/options.hpp"
#include "platform/jdk_library.hpp"
#include "platform/release.hpp"
#include "runtime/allocation/strings.hpp"
#include "runtime/classes/method_lookup.hpp"
#include "runtime/invoke/calls.hpp"
#include "support/text.hpp"
#include "threads/events.hpp"

namespace fermata::vm::jni {
namespace {

void* java_library = nullptr;

// "Resolving Native Method Names" in the JNI specification. False if the result could pass for an escape.
bool append_mangled(std::string& symbol, std::string_view text) {
  bool starts_part = true;
  for (const char16_t unit : decode_modified_utf8(text)) {
    if (starts_part && unit >= '0' && unit <= '3') return false;
    starts_part = unit == '/';
    const bool is_plain =
        (unit >= 'a' && unit <= 'z') || (unit >= 'A' && unit <= 'Z') || (unit >= '0' && unit <= '9');
    if (is_plain) {
      symbol += static_cast<char>(unit);
      continue;
    }
    switch (unit) {
      case '/': symbol += "_"; break;
      case '_': symbol += "_1"; break;
      case ';': symbol += "_2"; break;
      case '[': symbol += "_3"; break;
      default: symbol += fmt::format("_0{:04x}", unsigned{unit});
    }
  }
  return true;
}

int64_t find_in_loaded_libraries(JavaThread& thread, const Method& method, const std::string& symbol) {
  static constinit KnownMethod find{"java/lang/ClassLoader", "findNative",
                                    "(Ljava/lang/ClassLoader;Ljava/lang/String;)J"};
  static constinit KnownMethod find_and_check{
      "java/lang/ClassLoader", "findNative",
      "(Ljava/lang/ClassLoader;Ljava/lang/Class;Ljava/lang/String;Ljava/lang/String;)J"};
  const Root name(thread, new_string(thread, symbol));
  const Root loader(thread, method.holder->loader->object);
  if (!jdk_release().checks_native_access) return find.call<int64_t>(thread, loader, name);
  const Root holder(thread, method.holder->mirror()), java_name(thread, new_string(thread, method.name));
  return find_and_check.call<int64_t>(thread, loader, holder, name, java_name);
}

void* find_symbol(JavaThread& thread, const Method& method, const std::string& symbol) {
  if (method.holder->loader->is_boot()) {
    const BlockedScope blocked(thread);  // The dynamic linker's lock may be held for long.
    if (void* function = dlsym(java_library, symbol.c_str())) return function;
  }
  if (const int64_t address = find_in_loaded_libraries(thread, method, symbol))
    return reinterpret_cast<void*>(address);
  const BlockedScope blocked(thread);
  return events.find_in_agents(symbol.c_str());
}

// Tries the short name, and then the one with the parameter types. Null if neither exists.
void* find_function_named_after(JavaThread& thread, const Method& method) {
  std::string symbol = "Java_";
  if (!append_mangled(symbol, method.holder->name) || !append_mangled(symbol.append("_"), method.name))
    return nullptr;
  if (void* function = find_symbol(thread, method, symbol)) return function;
  std::string parameters;
  for_each_parameter(method.descriptor, [&](std::string_view parameter) { parameters += parameter; });
  return append_mangled(symbol.append("__"), parameters) ? find_symbol(thread, method, symbol) : nullptr;
}

// The method that has the name that a wrapped native method had at first. Null if there is none.
const Method* outermost_wrapper_of(const Method& method) {
  const std::vector<std::string> prefixes = events.native_method_prefixes();
  std::string_view name = method.name;
  for (const std::string& prefix : std::views::reverse(prefixes)) {
    if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
  }
  if (name == method.name) return nullptr;
  const Method* wrapper = find_inherited_method(method.holder, name, method.descriptor);
  return wrapper != nullptr && !wrapper->is_native() ? wrapper : nullptr;
}

// The method itself if it is native, or else the one that it wraps. An agent need not have wrapped every
// method, so any prefix may be missing. Null if there is none.
Method* native_method_behind(JavaThread& thread, Class* klass, Method* method) {
  for (const std::string& prefix : events.native_method_prefixes()) {
    if (method->is_native()) break;
    if (Method* inner = lookup_method(thread, klass, prefix + std::string(method->name), method->descriptor))
      method = inner;
  }
  return method->is_native() ? method : nullptr;
}

Method* method_to_register(JavaThread& thread, Class* klass, const JNINativeMethod& native) {
  Method* named = lookup_method(thread, klass, native.name, native.signature);
  if (named == nullptr) {
    throw_new(thread, errors::no_such_method,
              fmt::format("Method '{}.{}{}' name or signature does not match", klass->external_name(),
                          native.name, native.signature));
  }
  Method* method = native_method_behind(thread, klass, named);
  if (method == nullptr) {
    throw_new(thread, errors::no_such_method,
              fmt::format("Method '{}' is not declared as native",
                          external_method_name(klass->external_name(), named->name, named->descriptor)));
  }
  return method;
}

// The stores here and below pair with the loads in native_methods.cpp, and with those of every caller.
jint register_natives(JavaThread& thread, jclass klass, const JNINativeMethod* natives, jint count) {
  for (jint index = 0; index < count; ++index) {
    Method* method = method_to_register(thread, class_of(klass), natives[index]);
    method->native_function.store(natives[index].fnPtr, std::memory_order_release);
    // The function takes the place of a built-in too.
    if (natives[index].fnPtr != nullptr) method->entry.store(bind_and_call_native, std::memory_order_release);
    thread.poll();
  }
  return JNI_OK;
}

jint unregister_natives(JavaThread& thread, jclass klass) {
  for (Method& method : class_of(klass)->methods) {
    method.native_function.store(nullptr, std::memory_order_release);
    thread.poll();
  }
  return JNI_OK;
}

}  // namespace

void* find_function(JavaThread& thread, const Method& method) {
  if (void* function = find_function_named_after(thread, method)) return function;
  if (const Method* wrapper = outermost_wrapper_of(method)) {
    if (void* function = find_function_named_after(thread, *wrapper)) return function;
  }
  throw_new(thread, errors::unsatisfied_link, fmt::format("'{}'", method.external_name()));
}

MethodEntry find_wrapped_builtin(const Method& method) {
  // Pairs with the store in register_natives.
  if (!method.holder->loader->is_boot() || method.native_function.load(std::memory_order_acquire) != nullptr)
    return nullptr;
  const Method* wrapper = outermost_wrapper_of(method);
  return wrapper != nullptr ? find_builtin(method, wrapper->name) : nullptr;
}

void add_registration_functions(JNINativeInterface_& table) {
  table.RegisterNatives = entry<register_natives, JNI_ERR>;
  table.UnregisterNatives = entry<unregister_natives>;
}

}  // namespace fermata::vm::jni

void fermata::vm::load_java_library() {
  jni::java_library = open_jdk_library(options.java_home, "libjava.so");
  if (jni::java_library == nullptr)
    throw StartupError{fmt::format("Cannot load the JDK's libjava: {}", dlerror())};
}
