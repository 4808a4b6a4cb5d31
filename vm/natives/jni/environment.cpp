// JNI's function table, and its functions on the thread's own state: exceptions, references and monitors.
#include <cstdlib>

#include "natives/jni/entry.hpp"
#include "natives/jni/hooks.hpp"
#include "platform/release.hpp"
#include "runtime/allocation/strings.hpp"
#include "runtime/invoke/calls.hpp"
#include "runtime/invoke/stack_trace.hpp"
#include "runtime/invoke/throwables.hpp"
#include "runtime/lifecycle/threads.hpp"
#include "runtime/linking/initialization.hpp"
#include "runtime/monitors/monitors.hpp"
#include "support/console.hpp"
#include "support/host_hooks.hpp"
#include "threads/blocked_output.hpp"

namespace fermata::vm::jni {

VmScope::VmScope(JavaThread& thread)
    : running_(thread), earlier_exception_(thread, take_pending_exception(thread)) {}

VmScope::~VmScope() {
  Object*& pending = running_.thread.exceptions.pending;
  if (pending == nullptr) pending = earlier_exception_.get();
}

void* allocate_buffer(JavaThread& thread, size_t size) {
  void* buffer = std::malloc(size != 0 ? size : 1);
  if (buffer == nullptr) throw_out_of_memory(thread, "C heap space");
  return buffer;
}

constexpr jint version_of(int release) { return release << 16; }

bool is_supported_version(jint version) {
  switch (version) {
    case JNI_VERSION_1_1:
    case JNI_VERSION_1_2:
    case JNI_VERSION_1_4:
    case JNI_VERSION_1_6:
    case JNI_VERSION_1_8:
    case JNI_VERSION_9:
    case JNI_VERSION_10: return true;
    case version_of(19):
    case version_of(20):
    case version_of(21):
    case version_of(24): return version <= version_of(jdk_release().jni_version);
    default: return false;
  }
}

namespace {

jint throw_throwable(JavaThread& thread, jthrowable throwable) {
  require_non_null(thread, handle_of(throwable));
  thread.exceptions.pending = object_of(throwable);
  return JNI_OK;
}

jint throw_with_message(JavaThread& thread, jclass klass, const char* message) {
  const Root text(thread, message != nullptr ? new_string(thread, message) : Ref());
  initialize_class(thread, class_of(klass));
  // `entry` leaves it pending and answers 0, which is JNI_OK.
  throw_new(thread, class_of(klass), text);
}

// C code that loops until there is an exception is how Thread.stop ends a native method.
jboolean has_exception(JNIEnv* env) {
  JavaThread& thread = thread_of(env);
  // Pairs with the store in throw_asynchronously. A stale null only postpones the exception.
  if (__atomic_load_n(&thread.exceptions.asynchronous, __ATOMIC_RELAXED) != nullptr) [[unlikely]] {
    const VmScope scope(thread);
    // An agent's callback leaves it to the frame that the event is about.
    if (const Frame* top = thread.stack.top_frame;
        top == nullptr || (top->is_native() && (top->flags & Frame::is_compiled) == 0))
      thread.exceptions.pending = std::exchange(thread.exceptions.asynchronous, nullptr);
  }
  // Pairs with the collector's update of this root, which never changes whether it is null.
  return __atomic_load_n(&thread.exceptions.pending, __ATOMIC_RELAXED) != nullptr;
}

jthrowable pending_exception(JNIEnv* env) {
  if (!has_exception(env)) return nullptr;
  VmScope scope(thread_of(env));
  return new_local<jthrowable>(thread_of(env), scope.earlier_exception());
}

void clear_exception(JNIEnv* env) {
  VmScope scope(thread_of(env));
  scope.earlier_exception().set(nullptr);
}

void describe_exception(JNIEnv* env) {
  static constinit KnownMethod print_stack_trace{"java/lang/Throwable", "printStackTrace", "()V"};
  JavaThread& thread = thread_of(env);
  VmScope scope(thread);
  Root& throwable = scope.earlier_exception();
  if (!throwable.is_null() && !is_instance_of(throwable, "java/lang/ThreadDeath")) {
    const std::string name = to_modified_utf8(thread_fields::name.get(thread.object));
    print_blocked(thread, "Exception in thread \"" + name + "\" ", stderr);
    try {
      print_stack_trace.call_virtual(thread, throwable);
    } catch (const JavaException&) {
      take_pending_exception(thread);
      print_at_once(describe_throwable(throwable) + "\n", stderr);
    }
  }
  throwable.set(nullptr);
}

void abort_with_message(JavaThread& thread, const char* message) {
  constexpr size_t printed_frames = 1024;
  print_at_once(std::string("FATAL ERROR in native method: ") + (message != nullptr ? message : "(null)") +
                "\n");
  for (const TraceEntry& frame : capture_stack(thread, thread, printed_frames)) {
    print_at_once("\tat " + frame.method->external_name() + "\n");
  }
  abort_vm();
}

// The table grows as needed.
jint ensure_local_capacity(JNIEnv*, jint capacity) { return capacity >= 0 ? JNI_OK : JNI_ERR; }

jint push_local_frame(JavaThread& thread, jint capacity) {
  if (capacity < 0) return JNI_ERR;
  thread.handles.locals.open_scope();
  return JNI_OK;
}

jobject pop_local_frame(JavaThread& thread, jobject result) {
  const Ref object = object_of(result);
  const size_t depth = thread.handles.locals.scope_depth();
  if (depth > fixed_local_scopes) thread.handles.locals.close_scopes(depth - 1);
  return new_local(thread, object);
}

jobject new_local_reference(JavaThread& thread, jobject object) {
  return new_local(thread, object_of(object));
}

void delete_local_reference(JavaThread& thread, jobject reference) {
  if (reference != nullptr) thread.handles.locals.remove(slot_of(reference));
}

template <bool is_weak>
GlobalReferences& global_references() {
  return is_weak ? weak_global_references : strong_global_references;
}

template <bool is_weak>
jobject new_global_reference(JavaThread&, jobject object) {
  return reinterpret_cast<jobject>(global_references<is_weak>().add(object_of(object)));
}

template <bool is_weak>
void delete_global_reference(JavaThread&, jobject reference) {
  if (reference != nullptr) global_references<is_weak>().remove(slot_of(reference));
}

jboolean is_same_object(JavaThread&, jobject first, jobject second) {
  // Asking whether a weak reference has been cleared must not keep its object alive.
  const auto peek = [](jobject reference) { return reference != nullptr ? *slot_of(reference) : nullptr; };
  return peek(first) == peek(second);
}

jobjectRefType reference_type(JavaThread& thread, jobject reference) {
  const auto* argument = reinterpret_cast<const Slot*>(reference);
  const bool is_argument = argument >= thread.stack.base && argument < thread.stack.top();
  if (is_argument || thread.handles.locals.contains(slot_of(reference))) return JNILocalRefType;
  // The class that a static native method is given.
  for (Root* root = thread.handles.roots; root != nullptr; root = root->next()) {
    if (root->slot() == slot_of(reference)) return JNILocalRefType;
  }
  if (strong_global_references.contains(slot_of(reference))) return JNIGlobalRefType;
  return weak_global_references.contains(slot_of(reference)) ? JNIWeakGlobalRefType : JNIInvalidRefType;
}

jint lock_monitor(JavaThread& thread, jobject object) {
  require_non_null(thread, handle_of(object));
  enter_monitor(thread, object_of(object), nullptr);
  return JNI_OK;
}

jint unlock_monitor(JavaThread& thread, jobject object) {
  require_non_null(thread, handle_of(object));
  if (!exit_monitor(thread, object_of(object), nullptr)) {
    throw_new(thread, errors::illegal_monitor_state, "current thread is not owner");
  }
  return JNI_OK;
}

jboolean is_virtual_thread(JavaThread&, jobject object) {
  return object_of(object) != nullptr && is_instance_of(object_of(object), "java/lang/BaseVirtualThread");
}

// The VM is built with the oldest release's header, to whose table later ones have added.
struct FunctionTable {
  JNINativeInterface_ common;
  jboolean (*is_virtual_thread)(JNIEnv*, jobject);
  jlong (*utf_length_as_long)(JNIEnv*, jstring);
};
static_assert(offsetof(FunctionTable, is_virtual_thread) == 234 * sizeof(void*));

JNINativeInterface_ make_table() {
  JNINativeInterface_ table{};
  table.GetVersion = [](JNIEnv*) -> jint { return version_of(jdk_release().jni_version); };
  table.GetJavaVM = [](JNIEnv*, JavaVM** vm) -> jint {
    *vm = &java_vm;
    return JNI_OK;
  };

  table.Throw = entry<throw_throwable, JNI_ERR>;
  table.ThrowNew = entry<throw_with_message>;
  table.ExceptionCheck = has_exception;
  table.ExceptionOccurred = pending_exception;
  table.ExceptionClear = clear_exception;
  table.ExceptionDescribe = describe_exception;
  table.FatalError = entry<abort_with_message>;

  table.EnsureLocalCapacity = ensure_local_capacity;
  table.PushLocalFrame = entry<push_local_frame>;
  table.PopLocalFrame = entry<pop_local_frame>;
  table.NewLocalRef = entry<new_local_reference>;
  table.DeleteLocalRef = entry<delete_local_reference>;
  table.NewGlobalRef = entry<new_global_reference<false>>;
  table.DeleteGlobalRef = entry<delete_global_reference<false>>;
  table.NewWeakGlobalRef = entry<new_global_reference<true>>;
  table.DeleteWeakGlobalRef = entry<delete_global_reference<true>>;
  table.IsSameObject = entry<is_same_object>;
  table.GetObjectRefType = entry<reference_type>;

  table.MonitorEnter = entry<lock_monitor, JNI_ERR>;
  table.MonitorExit = entry<unlock_monitor, JNI_ERR>;

  add_array_functions(table);
  add_critical_section_functions(table);
  add_direct_buffer_functions(table);
  add_call_functions(table);
  add_class_functions(table);
  add_registration_functions(table);
  add_string_functions(table);
  return table;
}

}  // namespace
}  // namespace fermata::vm::jni

std::span<void*> fermata::vm::jni_function_table() {
  static jni::FunctionTable table{jni::make_table(), jni::entry<jni::is_virtual_thread>,
                                  jni::entry<jni::encoded_length>};
  const int version = jdk_release().jni_version;
  const size_t size = version >= 24   ? sizeof table
                      : version >= 19 ? offsetof(jni::FunctionTable, utf_length_as_long)
                                      : sizeof table.common;
  return {reinterpret_cast<void**>(&table), size / sizeof(void*)};
}
