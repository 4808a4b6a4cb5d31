// Part of the dispatch loop: branches, calls, returns and athrow.
// clang-format off

// `cells` counts the fused instructions, of which the branch is the last. Each outcome has a dispatch of its
// own, so that the processor predicts the branch and need not wait for the comparison. The empty asm keeps
// the compiler from merging the two.
#define BRANCH(name, cells, popped, condition) \
  do_##name: \
    top -= (popped); \
    if (condition) NEXT((cells) - 1 + pc[(cells) - 1].operand); \
    asm volatile(""); \
    NEXT(cells);
#define INT_AT(index) top[index].as<int32_t>()
#define LOCAL_AT(cell) locals[pc[cell].operand].as<int32_t>()
#define BRANCHES(name, symbol) \
  BRANCH(if_zero_##name, 1, 1, INT_AT(0) symbol 0) \
  BRANCH(if_##name, 1, 2, INT_AT(0) symbol INT_AT(1)) \
  BRANCH(load_if_zero_##name, 2, 0, LOCAL_AT(0) symbol 0) \
  BRANCH(load_if_##name, 2, 1, INT_AT(0) symbol LOCAL_AT(0)) \
  BRANCH(constant_if_##name, 2, 1, INT_AT(0) symbol pc->operand) \
  BRANCH(load_load_if_##name, 3, 0, LOCAL_AT(0) symbol LOCAL_AT(1)) \
  BRANCH(load_constant_if_##name, 3, 0, LOCAL_AT(0) symbol pc[1].operand)
BRANCHES(equal, ==)
BRANCHES(not_equal, !=)
BRANCHES(less, <)
BRANCHES(at_least, >=)
BRANCHES(greater, >)
BRANCHES(at_most, <=)
BRANCH(if_same, 1, 2, top[0].bits == top[1].bits)
BRANCH(if_not_same, 1, 2, top[0].bits != top[1].bits)
BRANCH(if_null, 1, 1, top[0].bits == 0)
BRANCH(if_not_null, 1, 1, top[0].bits != 0)
BRANCH(load_if_null, 2, 0, locals[pc->operand].bits == 0)
BRANCH(load_if_not_null, 2, 0, locals[pc->operand].bits != 0)

do_jump:
  NEXT(pc->operand);

do_count_loop:
  if (UNLIKELY(count(std::atomic_ref(data_cell<uint64_t>(pc)), 1) % rounds_per_report == 0)) goto hot_loop;
do_jump_back:
  POLL_AND_NEXT(pc->operand);

hot_loop: {
  const auto rounds = static_cast<uint32_t>(count(std::atomic_ref(data_cell<uint64_t>(pc)), 0));
  pc += pc->operand;
  SAVE_PC();
  if ((frame->flags & Frame::guards_caller) != 0) pass_watermark(thread);
  const bool is_replaceable = top == frame->operands() && (frame->flags & Frame::uses_reserved_stack) == 0;
  CompiledMethod* code = is_replaceable ? compiler->note_hot_loop(thread, rounds) : nullptr;
  if (code == nullptr) POLL_AND_NEXT(0);
  const bool returns_to_cpp = (frame->flags & Frame::returns_to_cpp) != 0;
  const int result_slots = frame->method->result_slots;
  Slot compiled_result{};  // Of its own, so that `result` can stay in a register.
  top = compiler->replace_frame(thread, *code, compiled_result);
  if (top == nullptr && returns_to_cpp) return compiled_result;
  if (thread.exceptions.pending != nullptr) goto find_handler;
  if (top == nullptr) {
    *locals = compiled_result;
    top = locals + result_slots;
    thread.stack.top_frame->pc += call_cells;
  }
  goto resume_top_frame;
}

do_count_call:
  if (UNLIKELY(count(frame->method->countdown, -1) <= 0)) compiler->note_hot_method(thread, frame->method);
  NEXT(1);

do_table_switch: {
  const SwitchCase* cases = &data_cell<SwitchCase>(pc);
  const uint32_t index = pop<uint32_t>(top) - static_cast<uint32_t>(cases->key);
  POLL_AND_NEXT(cases[index < static_cast<uint32_t>(pc->operand) ? index + 1 : 0].distance);
}

do_lookup_switch: {
  const auto key = pop<int32_t>(top);
  const SwitchCase *first = &data_cell<SwitchCase>(pc, 2), *end = first + pc->operand;
  const SwitchCase* found = std::ranges::lower_bound(first, end, key, {}, &SwitchCase::key);
  POLL_AND_NEXT((found != end && found->key == key ? found : first - 1)->distance);
}

do_raise:
  if (UNLIKELY(top[-1].bits == 0)) goto null_pointer;
  SAVE_PC();
  thread.exceptions.pending = top[-1].as<Object*>();
  goto find_handler;

#define RETURN(slots) \
  if (UNLIKELY(frame->flags != 0)) { \
    SAVE_PC(); \
    if ((frame->flags & (Frame::guards_caller | Frame::reports_exit | Frame::leaves_early)) != 0) goto before_return; \
    if (frame->flags != Frame::returns_to_cpp) prepare_to_return(thread); \
    if (frame->flags != 0) goto return_to_cpp; \
  } \
  frame = pop_frame(thread, frame); \
  if ((slots) != 0) *locals = result; \
  top = locals + (slots); \
  locals = frame->locals; \
  pc = frame->pc; \
  POLL_AND_NEXT(call_cells)

do_return_nothing:
  result = {};
  RETURN(0);

do_return_boolean:
  result = {top[-1].bits & 1};
  RETURN(1);

do_return_value:
  result = top[-1];
  RETURN(1);

do_return_wide:
  result = top[-2];
  RETURN(2);

// The result may move meanwhile, so the return starts over.
before_return:
  if ((frame->flags & Frame::leaves_early) != 0) goto do_watched;
  (frame->flags & Frame::reports_exit) != 0 ? report_exit(thread) : pass_watermark(thread);
  goto* normal_table[static_cast<size_t>(own_operation_of(*frame->method, pc))];

return_to_cpp:
  pop_frame(thread, frame);
  return result;

// The callee's frame overlaps the arguments, and the C++ stack does not grow.
#define CALL() \
  do { \
    SAVE_PC(); \
    pc = callee->instructions.load(std::memory_order_acquire); /* See translate. */ \
    locals = top - callee->argument_slots; \
    if (UNLIKELY(locals + callee->frame_slots > thread.stack.limit)) goto overflow; \
    if (pc == nullptr) goto call_through_entry; \
    frame = push_frame(thread, frame, callee, pc, locals, 0); \
    top = frame->operands(); \
    POLL_AND_NEXT(0); \
  } while (false)
#define RECEIVER() top[-pc->small].as<Object*>()

do_call_static:
  callee = data_cell<Method*>(pc);
  CALL();

do_call_direct_checked:
  if (UNLIKELY(RECEIVER() != nullptr && !RECEIVER()->klass()->is_subtype_of(class_operand(pc)))) {
    SAVE_PC();
    throw_bad_special_receiver(thread, RECEIVER()->klass(), class_operand(pc));
  }
do_call_direct:
  if (UNLIKELY(RECEIVER() == nullptr)) goto null_pointer;
  callee = data_cell<Method*>(pc);
  CALL();

do_call_empty_constructor:
  if (UNLIKELY(top[-1].as<Object*>()->klass()->has_finalizer)) goto do_call_direct;
  if (UNLIKELY(data_cell<Method*>(pc)->forbids_shortcuts)) goto do_call_direct;
  top -= 1;
  NEXT(call_cells);

do_call_virtual: {
  const Object* receiver = RECEIVER();
  if (UNLIKELY(receiver == nullptr)) goto null_pointer;
  note_receiver(pc, receiver->class_id);
  callee = selected_virtual_method(receiver->klass(), pc->operand);
  if (UNLIKELY(callee == nullptr)) goto select_and_call;
  CALL();
}

do_call_checked:
  if (UNLIKELY(RECEIVER() == nullptr)) goto null_pointer;
  note_receiver(pc, RECEIVER()->class_id);
  if (UNLIKELY(!RECEIVER()->klass()->is_subtype_of(class_operand(pc)))) {
    SAVE_PC();
    throw_not_implemented(thread, RECEIVER()->klass(), class_operand(pc));
  }
  callee = selected_method(RECEIVER()->klass(), data_cell<Method*>(pc));
  if (UNLIKELY(callee == nullptr)) goto select_and_call;
  CALL();

do_call_interface: {
  const Object* receiver = RECEIVER();
  if (UNLIKELY(receiver == nullptr)) goto null_pointer;
  note_receiver(pc, receiver->class_id);
  callee = selected_interface_method(receiver->klass(), data_cell<Method*>(pc));
  if (UNLIKELY(callee == nullptr)) goto select_and_call;
  CALL();
}

select_and_call:
  SAVE_PC();
  callee = select_method(thread, RECEIVER()->klass(), data_cell<Method*>(pc));
call_again:
  CALL();

do_call_linked: {
  const LinkedCall& call = *data_cell<const LinkedCall*>(pc);
  if (call.appendix != nullptr) push(top, load_reference(call.appendix));
  callee = call.adapter;
  CALL();
}

overflow:
  handle_stack_overflow(thread, callee, locals);
  pc = frame->pc;
  goto call_again;

call_through_entry: {
  pc = frame->pc;
  if (UNLIKELY(callee->linker != Linker::none)) {
    Slot* remaining = top;
    callee = follow_linker(thread, *callee, remaining);
    top = remaining;
    goto call_again;
  }
  // Pairs with the stores that bind or compile the method.
  const MethodEntry entry = callee->entry.load(std::memory_order_acquire);
  if (UNLIKELY(entry == interpret)) {
    translate(thread, callee, locals);
    goto call_again;
  }
  top = locals + callee->result_slots;
  // An exception from compiled code need not become a C++ one.
  const bool is_compiled = compiler != nullptr && entry == compiler->compiled_entry;
  if (UNLIKELY(thread.stack.must_interpret && callee->is_native())) {
    *locals = call_traced(thread, entry, callee, locals);
  } else {
    *locals = is_compiled ? compiler->call(thread, callee, locals) : entry(thread, callee, locals);
  }
  locals = frame->locals;
  if (UNLIKELY(thread.exceptions.pending != nullptr || thread.exceptions.asynchronous != nullptr)) goto find_handler;
  POLL_AND_NEXT(call_cells);
}
// clang-format on
