// The JVM_* and jio_* functions that the JDK's libraries import, apart from those of libverify.
//
// The libraries bind all their symbols when they load, so every name must exist. Functions that need no
// JavaThread also serve libzip when the VM itself calls that in the blocked state.
#include <dlfcn.h>
#include <fmt/core.h>

#include <cstdarg>
#include <cstdio>
#include <mutex>

#include "natives/jni/entry.hpp"
#include "natives/jni/platform_text.hpp"
#include "options/options.hpp"
#include "platform/jdk_library.hpp"
#include "platform/machine.hpp"
#include "platform/processors.hpp"
#include "references/java_heap.hpp"
#include "runtime/lifecycle/threads.hpp"
#include "runtime/loading/class_loading.hpp"
#include "support/clocks.hpp"
#include "support/console.hpp"

namespace fermata::vm {
namespace {

using namespace jni;

JNIEnv* current_env() { return env_of(*JavaThread::current); }

void leave_pending(const char* error, const std::string& message) {
  in_vm(current_env(), [&](JavaThread& thread) { throw_new(thread, error, message); });
}

[[gnu::noinline]] jlong refuse(const char* function) {
  const std::string message = fmt::format("{} cannot be called from C on Fermata", function);
  if (JavaThread::current == nullptr) fatal(message);
  leave_pending(errors::unsatisfied_link, message);
  return 0;
}

}  // namespace

extern "C" {

// -1 if the text did not fit; it is terminated all the same.
JNIEXPORT int jio_vsnprintf(char* buffer, size_t size, const char* format, va_list arguments) {
  if (static_cast<ptrdiff_t>(size) <= 0) return -1;
  const int length = std::vsnprintf(buffer, size, format, arguments);
  return static_cast<size_t>(length) < size ? length : -1;
}

JNIEXPORT int jio_snprintf(char* buffer, size_t size, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const ScopeExit end([&] { va_end(arguments); });
  return jio_vsnprintf(buffer, size, format, arguments);
}

JNIEXPORT int jio_vfprintf(FILE* stream, const char* format, va_list arguments) {
  return print_formatted(stream, format, arguments);
}

JNIEXPORT int jio_fprintf(FILE* stream, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const ScopeExit end([&] { va_end(arguments); });
  return print_formatted(stream, format, arguments);
}

JNIEXPORT void* JVM_LoadLibrary(const char* path, jboolean throws_on_failure) {
  void* library = dlopen(path, RTLD_LAZY);
  if (library == nullptr && throws_on_failure) {
    leave_pending(errors::unsatisfied_link, fmt::format("{}: {}", path, dlerror()));
  }
  return library;
}

JNIEXPORT void JVM_UnloadLibrary(void* library) { dlclose(library); }
JNIEXPORT void* JVM_FindLibraryEntry(void* library, const char* name) { return dlsym(library, name); }
JNIEXPORT jboolean JVM_IsSupportedJNIVersion(jint version) { return is_supported_version(version); }

JNIEXPORT void* JVM_RawMonitorCreate() { return new (std::nothrow) std::mutex; }
JNIEXPORT void JVM_RawMonitorDestroy(std::mutex* monitor) { delete monitor; }
JNIEXPORT void JVM_RawMonitorExit(std::mutex* monitor) { monitor->unlock(); }
JNIEXPORT jint JVM_RawMonitorEnter(std::mutex* monitor) {
  monitor->lock();
  return JNI_OK;
}

// Paths need no conversion on Linux.
JNIEXPORT char* JVM_NativePath(char* path) { return path; }
JNIEXPORT jint JVM_ActiveProcessorCount() { return available_processors(); }
JNIEXPORT jboolean JVM_IsUseContainerSupport() { return options.use_container_support; }
JNIEXPORT jboolean JVM_IsStaticallyLinked() { return false; }
JNIEXPORT jboolean JVM_IsPreviewEnabled() { return options.enable_preview; }
JNIEXPORT jboolean JVM_IsForeignLinkerSupported() { return true; }
JNIEXPORT jboolean JVM_IsFinalizationEnabled(JNIEnv*) { return options.finalizes; }
JNIEXPORT jboolean JVM_PrintWarningAtDynamicAgentLoad() { return options.warns_of_late_agents; }

// Only jdk.FinalizerStatistics would want to know, and the recorder does not have that event.
JNIEXPORT void JVM_ReportFinalizationComplete(JNIEnv*, jobject) {}

// For libjimage, whose image may be compressed.
JNIEXPORT void* JVM_LoadZipLibrary() { return open_jdk_library(options.java_home, "libzip.so"); }

JNIEXPORT jboolean JVM_IsContainerized() {
  if (!options.use_container_support) return false;
  const ControlGroups groups("/proc/self");
  return groups.memory_limit() != SIZE_MAX || groups.processor_limit() != SIZE_MAX;
}

JNIEXPORT jlong JVM_NanoTime(JNIEnv*, jclass) { return monotonic_nanoseconds(); }

JNIEXPORT jlong JVM_CurrentTimeMillis(JNIEnv*, jclass) { return milliseconds_since_epoch(); }

// Where tools look for a VM's files, whatever java.io.tmpdir says.
JNIEXPORT jstring JVM_GetTemporaryDirectory(JNIEnv* env) { return env->NewStringUTF("/tmp"); }

JNIEXPORT jclass JVM_FindClassFromBootLoader(JNIEnv* env, const char* name) {
  if (name == nullptr) return nullptr;
  return in_vm(env, [&](JavaThread& thread) {
    return new_local_class(thread, load_boot_class_or_null(thread, name));
  });
}

JNIEXPORT jobject JVM_GetAllThreads(JNIEnv* env, jclass) {
  return in_vm(env, [](JavaThread& thread) { return new_local(thread, live_thread_objects(thread)); });
}

JNIEXPORT jobject JVM_GetVmArguments(JNIEnv* env) {
  return in_vm(env, [](JavaThread& thread) {
    return new_local(thread, new_platform_string_array(thread, options.arguments));
  });
}

// For RMI: the milliseconds since the whole heap was last collected.
JNIEXPORT jlong JVM_MaxObjectInspectionAge() {
  return in_vm(current_env(), [](JavaThread&) {
    return to_milliseconds(monotonic_nanoseconds() - java_heap->statistics().last_full_at);
  });
}

// libjava would only forward to these, and the VM binds the Java methods to its built-ins instead.
#define X(name) \
  JNIEXPORT jlong JVM_##name() { return refuse(__func__); }
// clang-format off
X(AddModuleExports) X(AddModuleExportsToAll) X(AddModuleExportsToAllUnnamed) X(AddReadsModule) X(AreNestMates)
X(ArrayCopy) X(AssertionStatusDirectives) X(BeforeHalt) X(CallStackWalk) X(ConstantPoolGetClassAt)
X(ConstantPoolGetClassAtIfLoaded) X(ConstantPoolGetClassRefIndexAt) X(ConstantPoolGetDoubleAt)
X(ConstantPoolGetFieldAt) X(ConstantPoolGetFieldAtIfLoaded) X(ConstantPoolGetFloatAt) X(ConstantPoolGetIntAt)
X(ConstantPoolGetLongAt) X(ConstantPoolGetMemberRefInfoAt) X(ConstantPoolGetMethodAt)
X(ConstantPoolGetMethodAtIfLoaded) X(ConstantPoolGetNameAndTypeRefIndexAt)
X(ConstantPoolGetNameAndTypeRefInfoAt) X(ConstantPoolGetSize) X(ConstantPoolGetStringAt)
X(ConstantPoolGetTagAt) X(ConstantPoolGetUTF8At) X(CreateThreadSnapshot) X(CurrentCarrierThread)
X(CurrentThread) X(DefineArchivedModules) X(DefineClassWithSource) X(DefineModule) X(DesiredAssertionStatus)
X(DumpClassListToFile) X(DumpDynamicArchive) X(DumpThreads) X(EnsureMaterializedForStackWalk_func)
X(ExpandStackFrameInfo) X(FillInStackTrace) X(FindClassFromCaller) X(FindLoadedClass) X(FindPrimitiveClass)
X(FindScopedValueBindings) X(FindSignal) X(FreeMemory) X(GC) X(GetAndClearReferencePendingList)
X(GetArrayElement) X(GetArrayLength) X(GetCDSConfigStatus) X(GetCallerClass) X(GetClassAccessFlags)
X(GetClassAnnotations) X(GetClassConstantPool) X(GetClassContext) X(GetClassDeclaredConstructors)
X(GetClassDeclaredFields) X(GetClassDeclaredMethods) X(GetClassFileVersion) X(GetClassInterfaces)
X(GetClassModifiers) X(GetClassSignature) X(GetClassSigners) X(GetClassTypeAnnotations) X(GetDeclaredClasses)
X(GetDeclaringClass) X(GetEnclosingMethodInfo) X(GetExtendedNPEMessage) X(GetFieldTypeAnnotations)
X(GetInheritedAccessControlContext) X(GetMethodParameters) X(GetMethodTypeAnnotations)
X(GetNanoTimeAdjustment) X(GetNestHost) X(GetNestMembers) X(GetNextThreadIdOffset) X(GetPermittedSubclasses)
X(GetPrimitiveArrayElement) X(GetProperties) X(GetProtectionDomain) X(GetRandomSeedForDumping)
X(GetRecordComponents) X(GetSimpleBinaryName) X(GetStackAccessControlContext) X(GetStackTrace)
X(GetSystemPackage) X(GetSystemPackages) X(Halt) X(HasReferencePendingList) X(HoldsLock) X(IHashCode)
X(InitAgentProperties) X(InitClassName) X(InitStackTraceElement) X(InitStackTraceElementArray)
X(InitializeFromArchive) X(InternString) X(Interrupt) X(InvokeMethod) X(IsArrayClass) X(IsCDSDumpingEnabled)
X(IsContinuationsSupported) X(IsDumpingClassList) X(IsHiddenClass) X(IsPrimitiveClass) X(IsRecord)
X(IsSharingEnabled) X(IsThreadAlive) X(LatestUserDefinedLoader) X(LogLambdaFormInvoker) X(LookupDefineClass)
X(LookupLambdaProxyClassFromArchive) X(MaxMemory) X(MoreStackWalk) X(NeedsClassInitBarrierForCDS) X(NewArray)
X(NewInstanceFromConstructor) X(NewMultiArray) X(PhantomReferenceRefersTo) X(RaiseSignal) X(ReferenceClear)
X(ReferenceRefersTo) X(RegisterContinuationMethods) X(RegisterLambdaProxyClassForArchiving) X(RegisterSignal)
X(ResumeThread) X(ScopedValueCache) X(SetArrayElement) X(SetBootLoaderUnnamedModule) X(SetClassSigners)
X(SetCurrentThread) X(SetNativeThreadName) X(SetPrimitiveArrayElement) X(SetScopedValueCache)
X(SetStackWalkContinuation) X(SetThreadPriority) X(Sleep) X(SleepNanos) X(StartThread) X(StopThread)
X(SupportsCX8) X(SuspendThread) X(TakeVirtualThreadListToUnblock) X(TotalMemory)
X(VirtualThreadDisableSuspend) X(VirtualThreadEnd) X(VirtualThreadHideFrames) X(VirtualThreadMount)
X(VirtualThreadPinnedEvent) X(VirtualThreadStart) X(VirtualThreadUnmount) X(WaitForReferencePendingList)
X(Yield)
// clang-format on
#undef X

}  // extern "C"

}  // namespace fermata::vm
