// JVMTI's functions about threads and their stacks.
#include "runtime/lifecycle/threads.hpp"

#include <algorithm>

#include "frames/stack_walk.hpp"
#include "runtime/allocation/strings.hpp"
#include "runtime/continuations/stack_pictures.hpp"
#include "runtime/invoke/calls.hpp"
#include "safepoints/safepoints.hpp"
#include "service/agents/core/posting.hpp"
#include "service/agents/execution/stack_access.hpp"
#include "service/agents/execution/virtual_threads.hpp"

namespace fermata::vm::jvmti {
namespace {

using Frames = std::vector<jvmtiFrameInfo>;

// Threads change their state as this reads it; each part was true at some moment. The atomic load pairs
// with enter_native.
jint state_of(Handle thread) {
  auto state = static_cast<jint>(thread_fields::status.get(thread));
  const JavaThread* record = record_of(thread);
  if (record == nullptr || (state & JVMTI_THREAD_STATE_ALIVE) == 0) return state;
  if (is_suspended(thread)) state |= JVMTI_THREAD_STATE_SUSPENDED;
  if (thread_fields::interrupted.get(thread)) state |= JVMTI_THREAD_STATE_INTERRUPTED;
  if (record != JavaThread::current && __atomic_load_n(&record->carrier.is_in_native, __ATOMIC_RELAXED))
    state |= JVMTI_THREAD_STATE_IN_NATIVE;
  return state;
}

jint state_of_virtual(Handle target, const std::optional<StackPicture>& picture) {
  if (!picture) return JVMTI_THREAD_STATE_TERMINATED;
  auto state = static_cast<jint>(picture->status);
  if (state != 0 && thread_fields::interrupted.get(target)) state |= JVMTI_THREAD_STATE_INTERRUPTED;
  if (is_suspended(target)) state |= JVMTI_THREAD_STATE_SUSPENDED;
  return state;
}

void get_state(JavaThread& thread, Environment&, jthread reference, jint* state) {
  const Handle target = checked_thread(thread, reference);
  const LocalScope scope(thread);
  checked(state) =
      is_virtual_thread(target) ? state_of_virtual(target, picture_stack(thread, target)) : state_of(target);
}

void get_current(JavaThread& thread, Environment&, jthread* result) {
  checked(result) = jni::new_local(thread, thread.current_object);
}

std::vector<jthread> all_threads(JavaThread& thread) {
  const Ref array = live_thread_objects(thread);
  std::vector<jthread> all(array->length);
  for (int32_t index = 0; jthread & each : all) each = jni::new_local(thread, load_element(array, index++));
  return all;
}

void get_all(JavaThread& thread, Environment&, jint* count, jthread** threads) {
  give_list(all_threads(thread), count, threads);
}

constinit KnownField<Ref> loader{"java/lang/Thread", "contextClassLoader"};

// All have the same priority, and the same group while they are alive.
void get_info_of_virtual(JavaThread& thread, Handle target, jvmtiThreadInfo& result) {
  static constinit KnownMethod get_group{"java/lang/Thread", "getThreadGroup", "()Ljava/lang/ThreadGroup;"};
  const jthreadGroup group = jni::new_local(thread, get_group.call<Ref>(thread, target));
  result = {copy_text(to_modified_utf8(thread_fields::name.get(target))), JVMTI_THREAD_NORM_PRIORITY,
            JNI_TRUE, group, jni::new_local(thread, loader.get(target))};
}

void get_info(JavaThread& thread, Environment&, jthread reference, jvmtiThreadInfo* info) {
  const Handle target = checked_thread(thread, reference);
  if (is_virtual_thread(target)) return get_info_of_virtual(thread, target, checked(info));
  const Ref name = thread_fields::name.get(target);
  jvmtiThreadInfo& result = checked(info);
  result = {copy_text(name != nullptr ? to_modified_utf8(name) : ""), thread_fields::priority.get(target),
            thread_fields::daemon.get(target), jni::new_local(thread, thread_fields::group.get(target)),
            jni::new_local(thread, loader.get(target))};
}

void suspend_one(JavaThread& thread, Environment& environment, jthread reference) {
  require_capability(capabilities_of(environment).can_suspend);
  const Handle target = checked_thread(thread, reference);
  if (suspend(thread, target)) return;
  require_alive(target);
  throw Refusal{JVMTI_ERROR_THREAD_SUSPENDED};
}

void resume_one(JavaThread& thread, Environment& environment, jthread reference) {
  require_capability(capabilities_of(environment).can_suspend);
  const Handle target = require_alive(named_thread(thread, reference));
  require(resume(thread, target), JVMTI_ERROR_THREAD_NOT_SUSPENDED);
}

// The caller comes last, or it would suspend itself before the others.
template <auto change>
void change_each(JavaThread& thread, Environment& environment, jint count, const jthread* targets,
                 jvmtiError* results) {
  require_capability(capabilities_of(environment).can_suspend);
  require(count >= 0, JVMTI_ERROR_ILLEGAL_ARGUMENT);
  require(targets != nullptr && results != nullptr, JVMTI_ERROR_NULL_POINTER);
  for (const bool is_own_turn : {false, true}) {
    for (jint index = 0; index < count; ++index) {
      const Ref target = jni::object_of(targets[index]);
      if ((target == thread.object || target == thread.current_object) != is_own_turn) continue;
      try {
        named_thread(thread, targets[index]);
        change(thread, environment, targets[index]);
        results[index] = JVMTI_ERROR_NONE;
      } catch (const Refusal& refusal) {
        results[index] = refusal.error;
      }
    }
  }
}

Frames frames_of(StackWalk frame, size_t limit) {
  Frames frames;
  for (; frame && frames.size() < limit; frame.next())
    frames.push_back(place_of(frame.method(), frame.bci()));
  return frames;
}

Frames capture_frames(JavaThread& thread, Handle object, size_t limit = SIZE_MAX) {
  Frames frames;
  with_stack(thread, object, [&](const HeldFrame& youngest) { frames = frames_of(youngest.walk(), limit); });
  return frames;
}

// A negative start counts from the oldest frame.
void get_stack_trace(JavaThread& thread, Environment&, jthread reference, jint start, jint capacity,
                     jvmtiFrameInfo* buffer, jint* count) {
  const Handle target = require_alive(checked_thread(thread, reference));
  require(capacity >= 0, JVMTI_ERROR_ILLEGAL_ARGUMENT);
  require(buffer != nullptr && count != nullptr, JVMTI_ERROR_NULL_POINTER);
  const Frames frames = capture_frames(thread, target, start >= 0 ? size_t{1} + start + capacity : SIZE_MAX);
  const int64_t first = start >= 0 ? start : std::ssize(frames) + start;
  require(start == 0 || (first >= 0 && first < std::ssize(frames)), JVMTI_ERROR_ILLEGAL_ARGUMENT);
  *count = static_cast<jint>(std::min<int64_t>(capacity, std::ssize(frames) - first));
  std::copy_n(frames.begin() + first, *count, buffer);
}

void get_frame_count(JavaThread& thread, Environment&, jthread target, jint* count) {
  checked(count) = static_cast<jint>(capture_frames(thread, checked_thread(thread, target)).size());
}

void get_frame_location(JavaThread& thread, Environment&, jthread reference, jint depth, jmethodID* method,
                        jlocation* location) {
  const Handle target = require_alive(checked_thread(thread, reference));
  require(depth >= 0, JVMTI_ERROR_ILLEGAL_ARGUMENT);
  const Frames frames = capture_frames(thread, target, size_t{1} + depth);
  require(depth < std::ssize(frames), JVMTI_ERROR_NO_MORE_FRAMES);
  checked(method) = frames.back().method;
  checked(location) = frames.back().location;
}

struct Stack {
  jthread thread;
  jint state;
  Frames frames;
};

// During a stop.
Stack stack_of(jthread reference, jint depth) {
  const Handle object = jni::handle_of(reference);
  const JavaThread* target = record_of(object);
  return {reference, state_of(object),
          target != nullptr ? frames_of(StackWalk::of_platform_thread(*target), depth) : Frames()};
}

// The frames follow the descriptions in one block, which one Deallocate frees.
jvmtiStackInfo* copy_stacks(JavaThread& thread, const std::vector<Stack>& stacks) {
  const BlockedScope blocked(thread);
  size_t size = stacks.size() * sizeof(jvmtiStackInfo);
  for (const Stack& stack : stacks) size += stack.frames.size() * sizeof(jvmtiFrameInfo);
  auto* const infos = static_cast<jvmtiStackInfo*>(allocate(size));
  auto* next = reinterpret_cast<jvmtiFrameInfo*>(infos + stacks.size());
  for (jvmtiStackInfo* info = infos; const Stack& stack : stacks) {
    *info++ = {stack.thread, stack.state, next, static_cast<jint>(stack.frames.size())};
    next = std::ranges::copy(stack.frames, next).out;
  }
  return infos;
}

void get_listed_stack_traces(JavaThread& thread, Environment&, jint count, const jthread* targets, jint depth,
                             jvmtiStackInfo** result) {
  require(count >= 0 && depth >= 0, JVMTI_ERROR_ILLEGAL_ARGUMENT);
  require(targets != nullptr && result != nullptr, JVMTI_ERROR_NULL_POINTER);
  const std::span listed(targets, count);
  for (const jthread target : listed) named_thread(thread, target);
  std::vector<Stack> stacks;
  stop_the_world(thread, "GetAllStackTraces", [&] {
    for (const jthread target : listed) stacks.push_back(stack_of(target, depth));
  });
  // No stop sees virtual threads, so each is read at an instant of its own.
  for (Stack& stack : stacks) {
    const Handle target = jni::handle_of(stack.thread);
    if (!is_virtual_thread(target)) continue;
    const LocalScope scope(thread);
    stack.state = state_of_virtual(target, picture_stack(thread, target));
    try {
      stack.frames = capture_frames(thread, target, depth);
    } catch (const Refusal&) {  // NOLINT(bugprone-empty-catch): one that is not alive has none.
    }
  }
  *result = copy_stacks(thread, stacks);
}

// The threads are those that are alive at the instant at which their stacks are read.
void get_all_stack_traces(JavaThread& thread, Environment&, jint depth, jvmtiStackInfo** result,
                          jint* count) {
  require(depth >= 0, JVMTI_ERROR_ILLEGAL_ARGUMENT);
  require(result != nullptr && count != nullptr, JVMTI_ERROR_NULL_POINTER);
  std::vector<Stack> stacks;
  stop_the_world(thread, "GetAllStackTraces", [&] {
    for_each_thread([&](const JavaThread& each) {
      if (each.listing.is_counted) stacks.push_back(stack_of(jni::new_local(thread, each.object), depth));
    });
  });
  *result = copy_stacks(thread, stacks);
  *count = static_cast<jint>(stacks.size());
}

}  // namespace

void add_thread_functions(jvmtiInterface_1_& table) {
  table.GetThreadState = entry<get_state, Phases::live>;
  table.GetCurrentThread = entry<get_current, Phases::start_or_live>;
  table.GetAllThreads = entry<get_all, Phases::live>;
  table.GetThreadInfo = entry<get_info, Phases::live>;
  table.SuspendThread = entry<suspend_one, Phases::live>;
  table.ResumeThread = entry<resume_one, Phases::live>;
  table.SuspendThreadList = entry<change_each<suspend_one>, Phases::live>;
  table.ResumeThreadList = entry<change_each<resume_one>, Phases::live>;
  table.GetStackTrace = entry<get_stack_trace, Phases::live>;
  table.GetFrameCount = entry<get_frame_count, Phases::live>;
  table.GetFrameLocation = entry<get_frame_location, Phases::live>;
  table.GetThreadListStackTraces = entry<get_listed_stack_traces, Phases::live>;
  table.GetAllStackTraces = entry<get_all_stack_traces, Phases::live>;
}

}  // namespace fermata::vm::jvmti
