// The stack as Java code sees it: Throwable, StackTraceElement and NullPointerException.
#include "classfile/null_pointer_message.hpp"
#include "natives/builtin.hpp"
#include "natives/java_values.hpp"
#include "natives/jdk/stack_walker.hpp"
#include "objects/pool.hpp"
#include "options/flags.hpp"
#include "runtime/invoke/stack_trace.hpp"

namespace fermata::vm {
namespace {

Ref fill_in(JavaThread& thread, Handle self, int32_t) {
  fill_in_stack_trace(thread, self);
  return self;
}

constexpr Builtin throwable_methods[] = {builtin<fill_in>("fillInStackTrace")};

void fill_in_elements(JavaThread& thread, Handle elements, const std::vector<TraceEntry>& trace) {
  if (trace.size() != static_cast<size_t>(elements->length)) {
    throw_new(thread, "java/lang/IndexOutOfBoundsException");
  }
  // The array is the JDK's own, but another thread may refill the Throwable and so let the classes go.
  const LocalScope scope(thread);
  for (const TraceEntry& entry : trace) thread.handles.locals.add(entry.method->holder->mirror());
  for (int32_t i = 0; i < elements->length; ++i) {
    const Root element(thread, load_element(elements, i));
    fill_in_stack_trace_element(thread, element, trace[i]);
    thread.poll();
  }
}

void init_from_throwable(JavaThread& thread, Handle elements, Handle throwable) {
  fill_in_elements(thread, elements, recorded_stack_trace(throwable));
}

void init_from_backtrace(JavaThread& thread, Handle elements, Handle backtrace, int32_t) {
  fill_in_elements(thread, elements, entries_of_backtrace(backtrace));
}

void init_element(JavaThread& thread, Handle element, Handle frame) {
  fill_in_stack_trace_element(thread, element, entry_of_frame_info(frame));
}

constexpr Builtin element_methods[] = {
    builtin<init_from_throwable>(
        "initStackTraceElements([Ljava/lang/StackTraceElement;Ljava/lang/Throwable;)V"),
    builtin<init_from_backtrace>(
        "initStackTraceElements([Ljava/lang/StackTraceElement;Ljava/lang/Object;I)V"),
    builtin<init_element>("initStackTraceElement"),
};

Ref explain_null_pointer(JavaThread& thread, Handle self) {
  if (!flag_value<bool>("ShowCodeDetailsInExceptionMessages")) return nullptr;
  const Method* method = code_that_threw(self);
  if (method == nullptr || method->is_native()) return nullptr;
  const uint32_t bci = recorded_stack_trace(self)[0].bci;
  const Root keeps_class(thread, method->holder->mirror());
  const Pool keeps_code(*method);
  std::optional<std::string> message;
  {
    const MethodInfo& info = *method->info;
    const Code& code = *method->code;
    const BlockedScope blocked(thread);
    message = describe_null_pointer(*code.constants, info, code, bci);
  }
  return new_string_or_null(thread, message.value_or(""));
}

constexpr Builtin null_pointer_methods[] = {builtin<explain_null_pointer>("getExtendedNPEMessage")};

}  // namespace

extern const BuiltinClass throwable_builtins{"java/lang/Throwable", throwable_methods};
extern const BuiltinClass stack_trace_element_builtins{"java/lang/StackTraceElement", element_methods};
extern const BuiltinClass null_pointer_builtins{errors::null_pointer, null_pointer_methods};

}  // namespace fermata::vm
