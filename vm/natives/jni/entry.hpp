// The way from C code into the VM, and JNI's opaque types as the VM sees them.
//
// A JNIEnv* is the JavaThread*, a jobject is a slot that the collector updates, a jmethodID is a MethodId's
// number, and a jfieldID is the Field*.
#pragma once

#include <jni.h>

#include "runtime/exceptions/exceptions.hpp"

namespace fermata::vm::jni {

inline JavaThread& thread_of(JNIEnv* env) { return *reinterpret_cast<JavaThread*>(env); }
inline JNIEnv* env_of(JavaThread& thread) { return reinterpret_cast<JNIEnv*>(&thread); }
inline Object** slot_of(jobject reference) { return reinterpret_cast<Object**>(reference); }
inline Handle handle_of(jobject reference) { return Handle(slot_of(reference)); }
inline Ref object_of(jobject reference) { return handle_of(reference).get(); }
inline Class* class_of(jclass reference) { return class_of_mirror(*slot_of(reference)); }
// Null if the method has been freed.
inline Method* method_of(jmethodID id) { return MethodId::find(reinterpret_cast<uint64_t>(id)); }
// To JVMTI a redefinition makes no new method of one whose code it leaves as it was.
inline jmethodID id_of(Method* method) {
  return reinterpret_cast<jmethodID>(MethodId::of(method->is_equivalent ? method->newest() : *method));
}
inline Field* field_of(jfieldID id) { return reinterpret_cast<Field*>(id); }

template <typename Reference = jobject>
Reference new_local(JavaThread& thread, Ref object) {
  return reinterpret_cast<Reference>(thread.handles.locals.add(object));
}

inline jclass new_local_class(JavaThread& thread, const Class* klass) {
  return klass != nullptr ? new_local<jclass>(thread, klass->mirror()) : nullptr;
}

// The running state, entered from the native one. An exception that is pending is set aside, so that Java
// code never runs with one, and comes back at the end unless there is a newer one.
class VmScope {
 public:
  [[nodiscard]] explicit VmScope(JavaThread& thread);
  ~VmScope();
  VmScope(const VmScope&) = delete;
  VmScope& operator=(const VmScope&) = delete;

  Root& earlier_exception() { return earlier_exception_; }

 private:
  // A member of its own, because the Root may be linked and unlinked only in the running state.
  struct Running {
    explicit Running(JavaThread& running) : thread(running) { leave_native(thread); }
    ~Running() { enter_native(thread); }
    JavaThread& thread;
  } running_;
  Root earlier_exception_;
};

// Runs `body` in a VmScope. If it throws, the exception stays pending and the result is `failure`.
template <int failure = 0, typename Body>
auto in_vm(JNIEnv* env, Body body) {
  using Result = decltype(body(thread_of(env)));
  const VmScope scope(thread_of(env));
  try {
    return body(thread_of(env));
  } catch (const JavaException&) {
    if constexpr (failure != 0) return Result{failure};
    return Result();
  }
}

template <auto function, int failure>
struct Entry;

template <typename Result, typename... Parameters, Result (*function)(JavaThread&, Parameters...),
          int failure>
struct Entry<function, failure> {
  static Result call(JNIEnv* env, Parameters... arguments) {
    return in_vm<failure>(env, [&](JavaThread& thread) { return function(thread, arguments...); });
  }
};

// The table entry for a function of the running state, which takes the JavaThread in place of the JNIEnv.
template <auto function, int failure = 0>
constexpr auto entry = &Entry<function, failure>::call;

// Memory for C code, which a Release function frees. Never null: throws OutOfMemoryError.
void* allocate_buffer(JavaThread& thread, size_t size);

bool is_supported_version(jint version);

// The invocation API fills in its functions.
inline constinit JavaVM java_vm{};

// How many scopes of local references PopLocalFrame must leave: those up to the current native method's own.
[[gnu::tls_model("initial-exec")]] inline thread_local size_t fixed_local_scopes = 0;

// clang-format off
#define FERMATA_JNI_PRIMITIVES(X)           \
  X(Boolean, jboolean, Type::boolean)       \
  X(Byte, jbyte, Type::byte)                \
  X(Char, jchar, Type::character)           \
  X(Short, jshort, Type::short_integer)     \
  X(Int, jint, Type::integer)               \
  X(Long, jlong, Type::long_integer)        \
  X(Float, jfloat, Type::single_float)      \
  X(Double, jdouble, Type::double_float)
// clang-format on

// Each topic fills in its part of the table.
void add_array_functions(JNINativeInterface_& table);
void add_critical_section_functions(JNINativeInterface_& table);
void add_direct_buffer_functions(JNINativeInterface_& table);
void add_call_functions(JNINativeInterface_& table);
void add_class_functions(JNINativeInterface_& table);
void add_registration_functions(JNINativeInterface_& table);
void add_string_functions(JNINativeInterface_& table);
// In modified UTF-8.
jlong encoded_length(JavaThread& thread, jstring string);

}  // namespace fermata::vm::jni
