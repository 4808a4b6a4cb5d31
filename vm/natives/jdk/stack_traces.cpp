// The stack as Java code sees it: Throwable, StackTraceElement, NullPointerException and StackWalker.
#include <fmt/core.h>

#include "classfile/null_pointer_message.hpp"
#include "frames/stack_walk.hpp"
#include "natives/builtin.hpp"
#include "natives/java_values.hpp"
#include "options/flags.hpp"
#include "runtime/invoke/calls.hpp"
#include "runtime/invoke/stack_trace.hpp"
#include "runtime/linking/method_handles.hpp"

namespace fermata::vm {
namespace {

constinit KnownField<Ref> frame_member{"java/lang/StackFrameInfo", "memberName"};
constinit KnownField<int32_t> frame_bci{"java/lang/StackFrameInfo", "bci"};
constinit KnownField<int64_t> frame_place{"java/lang/StackFrameInfo", "vm_place"};

Ref fill_in(JavaThread& thread, Handle self, int32_t) {
  fill_in_stack_trace(thread, self);
  return self;
}

constexpr Builtin throwable_methods[] = {builtin<fill_in>("fillInStackTrace")};

void init_elements(JavaThread& thread, Handle elements, Handle throwable) {
  const std::vector<TraceEntry> trace = recorded_stack_trace(throwable);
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

void init_element(JavaThread& thread, Handle element, Handle frame) {
  auto* method = static_cast<Method*>(member_name_target.get(frame_member.get(frame)));
  fill_in_stack_trace_element(
      thread, element,
      {method, static_cast<uint32_t>(frame_bci.get(frame)), static_cast<uint64_t>(frame_place.get(frame))});
}

constexpr Builtin element_methods[] = {
    builtin<init_elements>("initStackTraceElements"),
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

// The modes of StackStreamFactory.
constexpr int64_t classes_only = 0x2, finds_caller = 0x4, shows_hidden_frames = 0x20, live_frames = 0x100;
constexpr char walker_class[] = "java/lang/StackStreamFactory$AbstractStackWalker";

bool belongs_to_walker(const Class* klass) {
  return klass->name == "java/lang/StackWalker" || klass->name == walker_class ||
         (klass->super != nullptr && klass->super->name == walker_class);
}

void describe_frame(Ref info, const StackWalk& frame) {
  const auto [method, bci, place] = TraceEntry::of(frame.method(), frame.bci());
  bind_member_name(frame_member.get(info), method->holder, method,
                   method->is_static() ? ReferenceKind::invoke_static : ReferenceKind::invoke_special);
  frame_bci.set(info, static_cast<int32_t>(bci));
  frame_place.set(info, static_cast<int64_t>(place));
}

// The anchor is the address of the walk, in call_stack_walk. The JDK uses it only on
// that thread, and only until that call returns. Gives the index after the last that it filled.
int32_t fetch_frames(JavaThread& thread, Unused, int64_t mode, int64_t anchor, int32_t count, int32_t start,
                     Handle buffer) {
  if (buffer->length - start < count)
    throw_new(thread, errors::illegal_argument, "not enough space in buffers");
  StackWalk& frame = *reinterpret_cast<StackWalk*>(anchor);
  int32_t end = start;
  for (; frame && end < start + count; frame.next()) {
    thread.poll();
    const Method* method = frame.method();
    if ((mode & shows_hidden_frames) == 0 && method->is_hidden()) continue;
    if ((mode & finds_caller) != 0 && end == start &&
        method->has_annotation(vm_annotation::caller_sensitive)) {
      throw_new(thread, errors::unsupported_operation,
                fmt::format("StackWalker::getCallerClass called from @CallerSensitive '{}' method",
                            method->external_name()));
    }
    if ((mode & classes_only) != 0) {
      set_element(buffer, end++, method->holder->mirror());
    } else {
      describe_frame(load_element(buffer, end++), frame);
    }
  }
  return end;
}

Ref call_stack_walk(JavaThread& thread, Handle self, int64_t mode, int32_t skipped, int32_t count,
                    int32_t start, Handle buffer) {
  static constinit KnownMethod consume{walker_class, "doStackWalk", "(JIIII)Ljava/lang/Object;"};
  if ((mode & live_frames) != 0) {
    throw_new(thread, errors::unsupported_operation, "Fermata does not support java.lang.LiveStackFrame");
  }
  StackWalk frame(thread.stack);
  while (frame && belongs_to_walker(frame.method()->holder)) frame.next();
  for (int32_t i = 0; i < skipped && frame; ++i) frame.next();
  const auto anchor = reinterpret_cast<int64_t>(&frame);
  const int32_t end = fetch_frames(thread, {}, mode, anchor, count, start, buffer);
  return consume.call<Ref>(thread, self, anchor, skipped, count, start, end);
}

constexpr Builtin walker_methods[] = {
    builtin<call_stack_walk>("callStackWalk"),
    builtin<fetch_frames>("fetchStackFrames"),
};

}  // namespace

extern const BuiltinClass throwable_builtins{"java/lang/Throwable", throwable_methods};
extern const BuiltinClass stack_trace_element_builtins{"java/lang/StackTraceElement", element_methods};
extern const BuiltinClass null_pointer_builtins{errors::null_pointer, null_pointer_methods};
extern const BuiltinClass stack_walker_builtins{walker_class, walker_methods};

}  // namespace fermata::vm
