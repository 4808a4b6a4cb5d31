// Verification by type inference (JVMS 4.10.2): runs the JDK's libverify, and exports the functions through
// which it reads a class.
#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "classfile/bytecode.hpp"
#include "natives/jni/entry.hpp"
#include "natives/jni/hooks.hpp"
#include "options/options.hpp"
#include "platform/jdk_library.hpp"
#include "runtime/linking/initialization.hpp"
#include "runtime/loading/class_loading.hpp"

namespace fermata::vm {
namespace {

using namespace jni;

// libverify knows a class only by its mirror, which does not say that a replacement is meant.
struct Subject {
  const Class* klass;
  const ClassFile& file;
  std::set<std::string> lent_texts;  // libverify does not release them all.
};
thread_local Subject* subject = nullptr;  // Of the innermost verification.

const char* lend(std::string_view text) { return subject->lent_texts.emplace(text).first->c_str(); }

// A class's description never moves, so only finding it needs the running state.
Class& described(JNIEnv* env, jclass klass) {
  const VmScope scope(thread_of(env));
  return *class_of(klass);
}

// Of other classes, libverify asks only for names, modifiers and packages.
const ClassFile& file_of([[maybe_unused]] JNIEnv* env, [[maybe_unused]] jclass klass) {
  FERMATA_VM_ASSERT(&described(env, klass) == subject->klass);
  return subject->file;
}

const MethodInfo& method_at(JNIEnv* env, jclass klass, jint index) {
  return file_of(env, klass).methods[index];
}

NameAndType member_at(JNIEnv* env, jclass klass, jint index) {
  return file_of(env, klass).constants.name_and_type_of(index);
}

const char* member_class_name(JNIEnv* env, jclass klass, jint index) {
  const ConstantPool& constants = file_of(env, klass).constants;
  return lend(constants.text_of(constants[index].first));
}

jint modifiers_or_absent(const Member* member) { return member != nullptr ? member->flags : -1; }

using VerifyClass = jboolean (*)(JNIEnv*, jclass, char* message, jint message_size, jint major_version);
// What libverify returns.
enum Verdict : jboolean { fails_verification, passes, out_of_memory, has_bad_format };

// In the native state. Null if the JDK lacks it.
VerifyClass jdk_verifier() {
  static void* const library = open_jdk_library(options.java_home, "libverify.so");
  static void* const function = library != nullptr ? dlsym(library, "VerifyClassForMajorVersion") : nullptr;
  return reinterpret_cast<VerifyClass>(function);
}

}  // namespace

void verify_by_inference(JavaThread& thread, Class* klass, const ClassFile& file) {
  check_native_stack(thread);
  const LocalScope locals(thread);
  jclass reference = new_local_class(thread, klass);
  Subject own{klass, file};
  const ScopeExit restore([outer = std::exchange(subject, &own)] { subject = outer; });
  std::string message(klass->name.size() + kib, '\0');
  jboolean verdict = fails_verification;
  {
    const NativeScope native(thread);
    if (const VerifyClass verify = jdk_verifier()) {
      verdict = verify(env_of(thread), reference, message.data(), static_cast<jint>(message.size()),
                       file.major_version);
    } else {
      message = fmt::format("{} needs lib/libverify.so, which {} lacks", klass->name, options.java_home);
    }
  }
  // From loading another class.
  if (thread.exceptions.pending != nullptr) throw JavaException{};
  if (verdict == passes) return;
  const char* error = verdict == fails_verification ? "java/lang/VerifyError"
                      : verdict == has_bad_format   ? "java/lang/ClassFormatError"
                      : verdict == out_of_memory    ? errors::out_of_memory
                                                    : errors::internal;
  throw_new(thread, error, message.c_str());
}

extern "C" {

JNIEXPORT jclass JVM_FindClassFromClass(JNIEnv* env, const char* name, jboolean initialize, jclass from) {
  return in_vm(env, [&](JavaThread& thread) {
    Class* context = class_of(from);
    // No loader knows a hidden class by the name in its file.
    const bool is_itself = context->file != nullptr && context->file->name() == name;
    Class* klass = is_itself ? context : load_class(thread, context->loader, name);
    if (initialize) initialize_class(thread, klass);
    return new_local_class(thread, klass);
  });
}

JNIEXPORT const char* JVM_GetClassNameUTF(JNIEnv* env, jclass reference) {
  const VmScope scope(thread_of(env));
  const Class& klass = *class_of(reference);
  return lend(klass.file != nullptr ? klass.file->name() : klass.name);
}

JNIEXPORT void JVM_ReleaseUTF(const char*) {}

JNIEXPORT jboolean JVM_IsInterface(JNIEnv* env, jclass klass) { return described(env, klass).is_interface(); }

JNIEXPORT jboolean JVM_IsSameClassPackage(JNIEnv* env, jclass first, jclass second) {
  return described(env, first).is_in_package_of(&described(env, second));
}

JNIEXPORT jint JVM_GetClassCPEntriesCount(JNIEnv* env, jclass klass) {
  return static_cast<jint>(file_of(env, klass).constants.size());
}

JNIEXPORT void JVM_GetClassCPTypes(JNIEnv* env, jclass klass, Tag* tags) {
  std::ranges::transform(file_of(env, klass).constants.entries, tags, &Constant::tag);
}

JNIEXPORT const char* JVM_GetCPClassNameUTF(JNIEnv* env, jclass klass, jint index) {
  return lend(file_of(env, klass).constants.text_of(index));
}

JNIEXPORT const char* JVM_GetCPFieldClassNameUTF(JNIEnv* env, jclass klass, jint index) {
  return member_class_name(env, klass, index);
}

JNIEXPORT const char* JVM_GetCPMethodClassNameUTF(JNIEnv* env, jclass klass, jint index) {
  return member_class_name(env, klass, index);
}

JNIEXPORT const char* JVM_GetCPMethodNameUTF(JNIEnv* env, jclass klass, jint index) {
  return lend(member_at(env, klass, index).name);
}

JNIEXPORT const char* JVM_GetCPFieldSignatureUTF(JNIEnv* env, jclass klass, jint index) {
  return lend(member_at(env, klass, index).descriptor);
}

JNIEXPORT const char* JVM_GetCPMethodSignatureUTF(JNIEnv* env, jclass klass, jint index) {
  return lend(member_at(env, klass, index).descriptor);
}

JNIEXPORT jint JVM_GetCPFieldModifiers(JNIEnv* env, jclass klass, jint index, jclass holder) {
  const auto [name, descriptor] = member_at(env, klass, index);
  const VmScope scope(thread_of(env));
  return modifiers_or_absent(class_of(holder)->find_field(name, descriptor));
}

JNIEXPORT jint JVM_GetCPMethodModifiers(JNIEnv* env, jclass klass, jint index, jclass holder) {
  const auto [name, descriptor] = member_at(env, klass, index);
  const VmScope scope(thread_of(env));
  return modifiers_or_absent(class_of(holder)->find_method(name, descriptor));
}

JNIEXPORT jint JVM_GetClassFieldsCount(JNIEnv* env, jclass klass) {
  return static_cast<jint>(file_of(env, klass).fields.size());
}

JNIEXPORT jint JVM_GetFieldIxModifiers(JNIEnv* env, jclass klass, jint index) {
  return file_of(env, klass).fields[index].flags;
}

JNIEXPORT jint JVM_GetClassMethodsCount(JNIEnv* env, jclass klass) {
  return static_cast<jint>(file_of(env, klass).methods.size());
}

JNIEXPORT const char* JVM_GetMethodIxNameUTF(JNIEnv* env, jclass klass, jint index) {
  return lend(method_at(env, klass, index).name);
}

JNIEXPORT const char* JVM_GetMethodIxSignatureUTF(JNIEnv* env, jclass klass, jint index) {
  return lend(method_at(env, klass, index).descriptor);
}

JNIEXPORT jint JVM_GetMethodIxModifiers(JNIEnv* env, jclass klass, jint index) {
  return method_at(env, klass, index).flags;
}

JNIEXPORT jboolean JVM_IsConstructorIx(JNIEnv* env, jclass klass, jint index) {
  return method_at(env, klass, index).name == "<init>";
}

// This VM adds no methods to a class.
JNIEXPORT jboolean JVM_IsVMGeneratedMethodIx(JNIEnv*, jclass, jint) { return JNI_FALSE; }

JNIEXPORT jint JVM_GetMethodIxArgsSize(JNIEnv* env, jclass klass, jint index) {
  return method_at(env, klass, index).argument_slots;
}

JNIEXPORT jint JVM_GetMethodIxLocalsCount(JNIEnv* env, jclass klass, jint index) {
  return method_at(env, klass, index).code.max_locals;
}

JNIEXPORT jint JVM_GetMethodIxMaxStack(JNIEnv* env, jclass klass, jint index) {
  return method_at(env, klass, index).code.max_stack;
}

JNIEXPORT jint JVM_GetMethodIxByteCodeLength(JNIEnv* env, jclass klass, jint index) {
  return static_cast<jint>(method_at(env, klass, index).code.bytecode.size());
}

JNIEXPORT void JVM_GetMethodIxByteCode(JNIEnv* env, jclass klass, jint index, uint8_t* bytecode) {
  std::ranges::copy(method_at(env, klass, index).code.bytecode, bytecode);
}

JNIEXPORT jint JVM_GetMethodIxExceptionsCount(JNIEnv* env, jclass klass, jint index) {
  return static_cast<jint>(method_at(env, klass, index).exceptions.size() / 2);
}

JNIEXPORT void JVM_GetMethodIxExceptionIndexes(JNIEnv* env, jclass klass, jint index, uint16_t* classes) {
  const Bytes thrown = method_at(env, klass, index).exceptions;
  for (size_t at = 0; at < thrown.size(); at += 2) *classes++ = read_u2(&thrown[at]);
}

JNIEXPORT jint JVM_GetMethodIxExceptionTableLength(JNIEnv* env, jclass klass, jint index) {
  return static_cast<jint>(method_at(env, klass, index).code.handlers.size());
}

JNIEXPORT void JVM_GetMethodIxExceptionTableEntry(JNIEnv* env, jclass klass, jint index, jint handler_index,
                                                  std::array<jint, 4>* result) {
  const ExceptionHandler& handler = method_at(env, klass, index).code.handlers[handler_index];
  *result = {handler.start, handler.end, handler.target, handler.catch_type};
}

}  // extern "C"

}  // namespace fermata::vm
