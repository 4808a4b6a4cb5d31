// The JDK has two protocols, which differ in the type of the mode. With a long, a batch is a number of
// frames, and each is a Class or has a MemberName. With an int, it is the room in a buffer of ClassFrameInfo.
#include "natives/jdk/stack_walker.hpp"

#include <fmt/core.h>

#include "frames/stack_walk.hpp"
#include "natives/builtin.hpp"
#include "runtime/allocation/allocation.hpp"
#include "runtime/allocation/strings.hpp"
#include "runtime/continuations/stack_pictures.hpp"
#include "runtime/invoke/calls.hpp"
#include "runtime/linking/method_handles.hpp"
#include "threads/continuation_entry.hpp"

namespace fermata::vm {
namespace {

constexpr char walker_class[] = "java/lang/StackStreamFactory$AbstractStackWalker",
               info_class[] = "java/lang/StackFrameInfo";

constinit KnownField<Method*> frame_method{info_class, "vm_method"};
constinit KnownField<int32_t> frame_bci{info_class, "bci"};
constinit KnownField<int64_t> frame_place{info_class, "vm_place"};
constinit KnownMethod consume{walker_class, "doStackWalk", "(JIIII)Ljava/lang/Object;"};

// The modes of StackStreamFactory.
constexpr int64_t classes_only = 0x2, finds_caller = 0x4, shows_hidden_frames = 0x20, live_frames = 0x100;

bool belongs_to_walker(const Class* klass) {
  return klass->name == "java/lang/StackWalker" || klass->name == walker_class ||
         (klass->super != nullptr && klass->super->name == walker_class);
}

// Goes through the caller's own stack, or else that of a continuation which has yielded. Either ends with the
// continuation of `scope`, if that is not null.
class Walk {
 public:
  Walk(JavaThread& thread, Handle scope, Handle continuation) : keeps_classes_(thread) {
    if (!continuation.is_null()) {
      add_frozen(thread, scope, continuation);
      return;
    }
    own_.emplace(thread.stack);
    if (const ContinuationEntry* entry = scope.is_null() ? nullptr : entry_of_scope(thread.stack, scope))
      own_->end_with(*entry);
  }

  explicit operator bool() const { return own_ ? static_cast<bool>(*own_) : position_ < frozen_.size(); }
  void next() { own_ ? own_->next() : void(++position_); }
  const Method* method() const { return own_ ? own_->method() : frozen_[position_].method; }
  TraceEntry entry() const { return own_ ? TraceEntry::of(own_->method(), own_->bci()) : frozen_[position_]; }

 private:
  void add_frozen(JavaThread& thread, Handle scope, Handle innermost) {
    for (Root each(thread, innermost); !each.is_null(); each.set(continuation_fields::parent.get(each))) {
      if (const std::optional<StackPicture> picture = picture_frozen_stack(thread, each))
        frozen_.insert(frozen_.end(), picture->entries.begin(), picture->entries.end());
      if (continuation_fields::scope.get(each) == scope.get()) break;
    }
  }

  LocalScope keeps_classes_;
  std::optional<StackWalk> own_;
  std::vector<TraceEntry> frozen_;
  size_t position_ = 0;
};

void begin_walk(JavaThread& thread, Walk& frame, int64_t mode, int32_t skipped) {
  if ((mode & live_frames) != 0) {
    throw_new(thread, errors::unsupported_operation, "Fermata does not support java.lang.LiveStackFrame");
  }
  while (frame && belongs_to_walker(frame.method()->holder)) frame.next();
  for (int32_t i = 0; i < skipped && frame; ++i) frame.next();
}

using Describe = void (*)(JavaThread&, int64_t mode, Handle buffer, int32_t index, const TraceEntry&);

// The anchor is the address of the walk, in the frame of callStackWalk. The JDK uses it only on that thread,
// and only until that call returns. Gives the index after the last that it filled.
int32_t fill_batch(JavaThread& thread, int64_t mode, int64_t anchor, Handle buffer, int32_t start,
                   int64_t limit, Describe describe) {
  if (limit > buffer->length) throw_new(thread, errors::illegal_argument, "not enough space in buffers");
  Walk& frame = *reinterpret_cast<Walk*>(anchor);
  int32_t end = start;
  for (; frame && end < limit; frame.next()) {
    thread.poll();
    const Method* method = frame.method();
    if ((mode & shows_hidden_frames) == 0 && method->is_hidden()) continue;
    if ((mode & finds_caller) != 0 && end == start &&
        method->has_annotation(vm_annotation::caller_sensitive)) {
      throw_new(thread, errors::unsupported_operation,
                fmt::format("StackWalker::getCallerClass called from @CallerSensitive '{}' method",
                            method->external_name()));
    }
    describe(thread, mode, buffer, end++, frame.entry());
  }
  return end;
}

void note_entry(Ref info, const TraceEntry& entry) {
  frame_method.set(info, entry.method);
  frame_bci.set(info, static_cast<int32_t>(entry.bci));
  frame_place.set(info, static_cast<int64_t>(entry.place));
}

void describe_by_member_name(JavaThread&, int64_t mode, Handle buffer, int32_t index,
                             const TraceEntry& entry) {
  static constinit KnownField<Ref> member_name{info_class, "memberName"};
  Method* method = entry.method;
  if ((mode & classes_only) != 0) return set_element(buffer, index, method->holder->mirror());
  const Ref info = load_element(buffer, index);
  bind_member_name(member_name.get(info), method->holder, method,
                   method->is_static() ? ReferenceKind::invoke_static : ReferenceKind::invoke_special);
  note_entry(info, entry);
}

int32_t fetch_frames(JavaThread& thread, Unused, int64_t mode, int64_t anchor, int32_t count, int32_t start,
                     Handle buffer) {
  return fill_batch(thread, mode, anchor, buffer, start, int64_t{start} + count, describe_by_member_name);
}

Ref walk_in_scope(JavaThread& thread, Handle self, int64_t mode, int32_t skipped, Handle scope,
                  Handle continuation, int32_t count, int32_t start, Handle buffer) {
  Walk frame(thread, scope, continuation);
  begin_walk(thread, frame, mode, skipped);
  const auto anchor = reinterpret_cast<int64_t>(&frame);
  const int32_t end = fetch_frames(thread, {}, mode, anchor, count, start, buffer);
  return consume.call<Ref>(thread, self, anchor, skipped, count, start, end);
}

Ref walk(JavaThread& thread, Handle self, int64_t mode, int32_t skipped, int32_t count, int32_t start,
         Handle buffer) {
  return walk_in_scope(thread, self, mode, skipped, {}, {}, count, start, buffer);
}

void describe_by_class_info(JavaThread& thread, int64_t mode, Handle buffer, int32_t index,
                            const TraceEntry& entry) {
  static constexpr char class_info[] = "java/lang/ClassFrameInfo",
                        method_name[] = "java/lang/invoke/ResolvedMethodName";
  static constinit KnownClass method_name_class{method_name};
  static constinit KnownField<Ref> subject{class_info, "classOrMemberName"}, holder{method_name, "vmholder"};
  static constinit KnownField<int32_t> flags{class_info, "flags"};
  const Method& method = *entry.method;
  const Root info(thread, load_element(buffer, index));
  flags.set(
      info,
      flags.get(info) | method.flags |
          (method.has_annotation(vm_annotation::caller_sensitive) ? member_name_flags::caller_sensitive : 0) |
          (method.is_hidden() ? member_name_flags::hidden : 0));
  if ((mode & classes_only) != 0) return subject.set(info, method.holder->mirror());
  subject.set(info, new_instance(thread, method_name_class.get(thread)));
  holder.set(subject.get(info), method.holder->mirror());
  note_entry(info, entry);
}

// Gives the number of frames.
int32_t fetch_class_infos(JavaThread& thread, Unused, int32_t mode, int64_t anchor, int32_t, int32_t room,
                          int32_t start, Handle buffer) {
  return fill_batch(thread, mode, anchor, buffer, start, room, describe_by_class_info) - start;
}

Ref walk_class_infos(JavaThread& thread, Handle self, int32_t mode, int32_t skipped, Handle scope,
                     Handle continuation, int32_t room, int32_t start, Handle buffer) {
  Walk frame(thread, scope, continuation);
  begin_walk(thread, frame, mode, skipped);
  const auto anchor = reinterpret_cast<int64_t>(&frame);
  const int32_t count = fetch_class_infos(thread, {}, mode, anchor, 0, room, start, buffer);
  return consume.call<Ref>(thread, self, anchor, skipped, count, start, start + count);
}

// The walk has had the frames of the continuation's parents from the start.
void go_on_in_parent(JavaThread&, Unused, int64_t /*anchor*/, Unused, Unused) {}

constexpr Builtin walker_methods[] = {
    builtin<go_on_in_parent>("setContinuation"),
    builtin<walk>("callStackWalk(JIII[Ljava/lang/Object;)Ljava/lang/Object;"),
    builtin<walk_in_scope>("callStackWalk(JILjdk/internal/vm/ContinuationScope;Ljdk/internal/vm/Continuation;"
                           "II[Ljava/lang/Object;)Ljava/lang/Object;"),
    builtin<walk_class_infos>(
        "callStackWalk(IILjdk/internal/vm/ContinuationScope;Ljdk/internal/vm/Continuation;"
        "II[Ljava/lang/Object;)Ljava/lang/Object;"),
    builtin<fetch_frames>("fetchStackFrames(JJII[Ljava/lang/Object;)I"),
    builtin<fetch_class_infos>("fetchStackFrames(IJIII[Ljava/lang/Object;)I"),
};

// The JDK makes a MethodType of the descriptor, and another thread may have done so.
void expand_frame_info(JavaThread& thread, Handle self) {
  static constinit KnownField<Ref> name{info_class, "name"}, type{info_class, "type"};
  const Method& method = *frame_method.get(self);
  if (name.get(self) == nullptr) name.set(self, intern(thread, method.name));
  const Ref descriptor = new_string(thread, method.descriptor);
  if (type.get(self) == nullptr) type.set(self, descriptor);
}

constexpr Builtin info_methods[] = {builtin<expand_frame_info>("expandStackFrameInfo")};

}  // namespace

TraceEntry entry_of_frame_info(Ref info) {
  return {frame_method.get(info), static_cast<uint32_t>(frame_bci.get(info)),
          static_cast<uint64_t>(frame_place.get(info))};
}

extern const BuiltinClass stack_walker_builtins{walker_class, walker_methods};
extern const BuiltinClass frame_info_builtins{info_class, info_methods};

}  // namespace fermata::vm
