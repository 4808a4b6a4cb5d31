// JVMTI's functions that end a frame early, or ask to hear when it ends.
#include "classfile/bytecode.hpp"
#include "classfile/descriptor.hpp"
#include "interpreter/watched_instructions.hpp"
#include "runtime/continuations/stack_pictures.hpp"
#include "service/agents/execution/frame_events.hpp"
#include "service/agents/execution/modes.hpp"
#include "service/agents/execution/stack_access.hpp"
#include "service/agents/execution/virtual_threads.hpp"
#include "threads/thread_fields.hpp"

namespace fermata::vm::jvmti {
namespace {

void notify_frame_pop(JavaThread& thread, Environment& environment, jthread reference, jint depth) {
  require_capability(capabilities_of(environment).can_generate_frame_pop_events);
  const Handle target = checked_thread(thread, reference);
  require_suspended(thread, target);
  const int64_t id = id_of_live_thread(thread, reference);
  size_t callers = 0;
  with_frame(thread, reference, depth, [&](const HeldFrame& frame) {
    frame.set_flag(Frame::reports_exit);
    callers = count_frames(frame.walk()) - 1;
  });
  const std::lock_guard lock(settings_lock);
  require(environment.threads[id].frame_pops.insert(callers).second, JVMTI_ERROR_DUPLICATE);
}

// The frames keep their flags, and find nobody to tell.
void clear_frame_pops(JavaThread& thread, Environment& environment, jthread reference) {
  require_capability(capabilities_of(environment).can_generate_frame_pop_events);
  require_suspended(thread, checked_thread(thread, reference));
  const int64_t id = id_of_live_thread(thread, reference);
  const std::lock_guard lock(settings_lock);
  environment.threads[id].frame_pops.clear();
}

// `prepare` checks the top frame, and fills in how it is to end.
void end_top_frame(JavaThread& thread, jthread reference, FunctionRef<EarlyExit(const HeldFrame&)> prepare) {
  require_suspended(thread, checked_thread(thread, reference));
  with_frame(thread, reference, 0, [&](const HeldFrame& frame) {
    require(frame.owner() != nullptr && !frame.is_native() && !frame.owner()->debugging.early_exit,
            JVMTI_ERROR_OPAQUE_FRAME);
    EarlyExit exit = prepare(frame);
    frame.set_flag(Frame::leaves_early);
    frame.owner()->debugging.early_exit = std::move(exit);
    frame.owner()->stack.must_interpret = true;
  });
  update_tracing(thread);
}

// Not so if the VM has made the call, as it does to initialize a class, or if a method handle has.
bool is_call_of(const Method& caller, uint32_t bci, const Method& callee) {
  const Code& code = *caller.code;
  if (!is_between(opcode_at(code.bytecode, bci), Opcode::invokevirtual, Opcode::invokeinterface))
    return false;
  const NameAndType named = code.constants->name_and_type_of(constant_index_at(code.bytecode, bci));
  return named.name == callee.name && named.descriptor == callee.descriptor &&
         data_cell<Method*>(translation_of(caller).at(bci)) != nullptr;
}

void pop_frame(JavaThread& thread, Environment& environment, jthread reference) {
  require_capability(capabilities_of(environment).can_pop_frame);
  named_thread(thread, reference);
  end_top_frame(thread, reference, [](const HeldFrame& frame) {
    HeldFrame caller = frame;
    caller.next();
    require(static_cast<bool>(caller.walk()), JVMTI_ERROR_NO_MORE_FRAMES);
    require(!caller.is_native() &&
                is_call_of(*caller.walk().method(), caller.walk().bci(), *frame.walk().method()),
            JVMTI_ERROR_OPAQUE_FRAME);
    return EarlyExit{.repeats_call = true};
  });
}

void force_result(JavaThread& thread, const Environment& environment, jthread reference, Type type,
                  Slot number, Handle object) {
  require_capability(capabilities_of(environment).can_force_early_return);
  end_top_frame(thread, reference, [&](const HeldFrame& frame) {
    const Method& method = *frame.walk().method();
    const std::string_view result = result_descriptor(method.descriptor);
    require(operand_type_of(result) == type && fits_descriptor(object, result), JVMTI_ERROR_TYPE_MISMATCH);
    if (type == Type::reference) return EarlyExit{.result = KeptValue(object.get())};
    // As ireturn narrows it.
    if (method.result_type == Type::boolean) number.bits &= 1;
    if (type == Type::integer)
      number =
          with_primitive_type(method.result_type, [&]<typename T>(T) { return Slot::of(number.as<T>()); });
    return EarlyExit{.result = KeptValue(number)};
  });
}

template <typename T>
void force_number(JavaThread& thread, Environment& environment, jthread target, T value) {
  force_result(thread, environment, target, type_for<T>, Slot::of(value), {});
}

void force_object(JavaThread& thread, Environment& environment, jthread target, jobject value) {
  force_result(thread, environment, target, Type::reference, {}, jni::handle_of(value));
}

void force_nothing(JavaThread& thread, Environment& environment, jthread target) {
  force_result(thread, environment, target, Type::nothing, {}, {});
}

}  // namespace

void add_frame_exit_functions(jvmtiInterface_1_& table) {
  table.NotifyFramePop = entry<notify_frame_pop, Phases::live>;
  // ClearAllFramePops, which JVMTI 25 has added.
  table.reserved67 = reinterpret_cast<void*>(entry<clear_frame_pops, Phases::live>);
  table.PopFrame = entry<pop_frame, Phases::live>;
  table.ForceEarlyReturnObject = entry<force_object, Phases::live>;
  table.ForceEarlyReturnInt = entry<force_number<jint>, Phases::live>;
  table.ForceEarlyReturnLong = entry<force_number<jlong>, Phases::live>;
  table.ForceEarlyReturnFloat = entry<force_number<jfloat>, Phases::live>;
  table.ForceEarlyReturnDouble = entry<force_number<jdouble>, Phases::live>;
  table.ForceEarlyReturnVoid = entry<force_nothing, Phases::live>;
}

}  // namespace fermata::vm::jvmti
