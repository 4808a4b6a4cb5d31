#include "service/agents/execution/frame_events.hpp"

#include <algorithm>

#include "classfile/bytecode.hpp"
#include "interpreter/translator.hpp"
#include "objects/pool.hpp"
#include "service/agents/core/posting.hpp"
#include "service/agents/execution/modes.hpp"
#include "service/agents/execution/watches.hpp"
#include "threads/events.hpp"
#include "threads/thread_fields.hpp"

namespace fermata::vm::jvmti {
namespace {

jvmtiFrameInfo top_place(const JavaThread& thread) {
  return place_of(thread.stack.top_frame->method, thread.stack.top_frame->bci());
}

void report_instruction(JavaThread& thread, const Slot* top) {
  const Frame& frame = *thread.stack.top_frame;
  if (thread.stack.must_interpret && is_wanted(JVMTI_EVENT_SINGLE_STEP) &&
      !origin_of_instruction(*frame.method, frame.bci()).is_added) {
    const jvmtiFrameInfo place = top_place(thread);
    post_from_thread<&jvmtiEventCallbacks::SingleStep>(thread, JVMTI_EVENT_SINGLE_STEP, place.method,
                                                       place.location);
  }
  report_watches(thread, top);
}

void report_method_exit(JavaThread& thread, Slot result) {
  const bool throws = thread.exceptions.pending != nullptr;
  const Type type = throws ? Type::nothing : thread.stack.top_frame->method->result_type;
  const Root object(thread, type == Type::reference ? result.as<Ref>() : Ref());
  for_each_recipient(thread, JVMTI_EVENT_METHOD_EXIT, [&](const Recipient& recipient) {
    send<&jvmtiEventCallbacks::MethodExit>(thread, recipient, Handle(&thread.current_object),
                                           top_place(thread).method, jboolean{throws},
                                           agent_value(thread, type, result, object));
  });
}

void report_frame_pop(JavaThread& thread, bool is_dropped) {
  const size_t callers = count_frames(StackWalk::of_current_thread(thread)) - 1;
  std::vector<const Environment*> interested;
  {
    const std::lock_guard lock(settings_lock);
    for (Environment* environment : environments) {
      const auto own = environment->threads.find(thread_fields::id.get(thread.current_object));
      if (own != environment->threads.end() && own->second.frame_pops.erase(callers) != 0)
        interested.push_back(environment);
    }
  }
  if (is_dropped) return;
  const jboolean throws = thread.exceptions.pending != nullptr;
  for_each_recipient(thread, JVMTI_EVENT_FRAME_POP, [&](const Recipient& recipient) {
    if (std::ranges::count(interested, recipient.environment) == 0) return;
    send<&jvmtiEventCallbacks::FramePop>(thread, recipient, Handle(&thread.current_object),
                                         top_place(thread).method, throws);
  });
}

// Resolving the handler's class could run Java code. If it catches, it is loaded already, and has its name.
bool catches(const Method& method, const ExceptionHandler& handler, const Class* thrown) {
  if (handler.catch_type == 0) return true;
  if (const Class* caught = class_if_resolved(method, handler.catch_type))
    return thrown->is_subtype_of(caught);
  const std::string_view name = method.code->constants->text_of(handler.catch_type);
  while (thrown != nullptr && thrown->name != name) thrown = thrown->super;
  return thrown != nullptr;
}

jvmtiFrameInfo find_catch(JavaThread& thread) {
  const Class* thrown = thread.exceptions.pending->klass();
  for (StackWalk frame = StackWalk::of_current_thread(thread); frame; frame.next(), thread.poll()) {
    for (const ExceptionHandler& handler : frame.method()->code->handlers) {
      if (covers(handler, frame.bci()) && catches(*frame.method(), handler, thrown))
        return place_of(frame.method(), handler.target);
    }
  }
  return {};
}

void report_throw(JavaThread& thread) {
  if (!has_recipient(thread.current_object, bit_of(JVMTI_EVENT_EXCEPTION))) return;
  const jvmtiFrameInfo handler = find_catch(thread), place = top_place(thread);
  const Root exception(thread, thread.exceptions.pending);
  post_from_thread<&jvmtiEventCallbacks::Exception>(thread, JVMTI_EVENT_EXCEPTION, place.method,
                                                    place.location, Handle(exception), handler.method,
                                                    handler.location);
}

void report_catch(JavaThread& thread, Handle exception) {
  const jvmtiFrameInfo place = top_place(thread);
  post_from_thread<&jvmtiEventCallbacks::ExceptionCatch>(thread, JVMTI_EVENT_EXCEPTION_CATCH, place.method,
                                                         place.location, exception);
}

}  // namespace

size_t count_frames(StackWalk walk) {
  size_t count = 0;
  for (; walk; walk.next()) ++count;
  return count;
}

void add_frame_event_hooks() {
  events.before_instruction = report_instruction;
  events.method_entered = [](JavaThread& thread) {
    post_from_thread<&jvmtiEventCallbacks::MethodEntry>(thread, JVMTI_EVENT_METHOD_ENTRY,
                                                        top_place(thread).method);
  };
  events.method_exiting = report_method_exit;
  events.frame_ending = report_frame_pop;
  events.early_exit_ended = update_tracing;
  events.exception_thrown = report_throw;
  events.exception_caught = report_catch;
}

}  // namespace fermata::vm::jvmti
