// Blocks, frames, polls and calls.
//
// A method that calls others polls on entry, and on a return that may follow a call, both times without a
// frame. The entry poll needs no slow path of its own: it hands the call to the interpreter.
#include <fermata/jit.h>
#include <fmt/core.h>

#include <algorithm>

#include "jit/x86/emitter.hpp"
#include "options/options.hpp"
#include "safepoints/safepoints.hpp"

namespace fermata::vm::jit {
namespace {

// By index: whether a call may have been made by the end of the block.
std::vector<bool> find_blocks_after_calls(const Graph& graph) {
  std::vector<bool> follows_call(graph.blocks.size());
  std::vector<const Block*> pending;
  std::ranges::copy_if(graph.blocks, std::back_inserter(pending), [](const Block* block) {
    return std::ranges::any_of(block->nodes, [](const Node* node) { return node->is(trait::calls); });
  });
  while (!pending.empty()) {
    const Block* block = pending.back();
    pending.pop_back();
    if (follows_call[block->index]) continue;
    follows_call[block->index] = true;
    pending.insert(pending.end(), block->successors.begin(), block->successors.end());
  }
  return follows_call;
}

}  // namespace

// The first block on the way that has any code. A loop's header always gets some.
const Block* Emitter::destination(const Block* block) const {
  for (;; block = block->successors[0]) {
    const Allocation::Code& code = allocation_.blocks[block->index];
    const bool only_jumps = std::ranges::all_of(code.steps, [](const Step& step) {
      return step.node->op == Op::jump ||
             (step.node->op == Op::fence && !needs_instruction(step.node->order));
    });
    if (block->index == 0 || block->is_loop_header() || !only_jumps || !code.exit_moves.empty()) return block;
  }
}

void Emitter::emit_blocks() {
  const std::vector<PlacedBlock> order =
      lay_out_blocks(graph_, [&](const Block* block) { return destination(block) == block; });
  follows_call_ = find_blocks_after_calls(graph_);
  emit_prologue();
  for (size_t position = 0; position < order.size(); ++position)
    emit_block(order[position], position + 1 < order.size() ? order[position + 1].block : nullptr);
}

void Emitter::emit_block(const PlacedBlock& placed, const Block* next) {
  const uint32_t index = placed.block->index;
  constexpr int fetch_window = 32;  // Bytes of code that the processor fetches and caches together.
  if (placed.is_aligned) align(fetch_window);
  if (placed.has_label) L(block_labels_[index]);
  if (options.print_assembly) remark(fmt::format("B{}", index));
  const std::vector<Step>& steps = allocation_.blocks[index].steps;
  const auto position_of = [](const Step& step) { return step.node->position; };
  const auto first_known = std::ranges::find_if(steps, &BytecodePosition::is_known, position_of);
  note_position(first_known != steps.end() ? position_of(*first_known) : position_, placed.has_label);
  for (const Step& step : steps) {
    note_position(position_of(step));
    emit_moves(step.moves);
    if (!step.moves.empty()) last_trap_ = nullptr;
    if (&step != &steps.back() && leave_null_check_to(*std::next(&step), step)) continue;
    // A slow node is emitted out of line, but its moves are made on both paths. See slow_paths.cpp.
    if (!step.node->is_slow && (placed.polls || step.node->op != Op::poll)) emit_step(step, next);
    rejoin();
  }
}

void Emitter::emit_moves(std::span<const Move> moves) {
  for (const Move& each : moves) move(each.to, each.from);
}

void Emitter::emit_step(const Step& step, const Block* next) {
  const Node& node = *step.node;
  switch (node.op) {
    case Op::parameter: return emit_parameter(step);
    case Op::anchor:
    case Op::keep_alive: return;
    case Op::copy: return move(step.result, step.inputs[0]);
    case Op::address: return lea(general(step.result), ptr[address_of(step)]);
    case Op::compare: return emit_compare(step);
    case Op::test: return emit_test(step);
    case Op::select: return emit_select(step);
    case Op::call_function: return emit_function_call(step);
    case Op::vector_loop: return emit_vector_loop(step);
    case Op::count:
    case Op::count_class:
    case Op::count_down: return emit_counter(step);
    case Op::guard: return jump_if(step, false, trap_for(step));
    case Op::class_of: return load_class(general(step.result), general(step.inputs[0].reg));
    case Op::load: return emit_load(step);
    case Op::match_bytes: return emit_match_bytes(step);
    case Op::store: return emit_store(step);
    case Op::exchange:
    case Op::fetch_add:
    case Op::compare_exchange: return emit_atomic(step);
    case Op::fence: return emit_ordering(node.order);
    case Op::pause: return pause();
    case Op::slow_path_if: return emit_slow_path_if(step);
    case Op::rejoin: return emit_rejoin(step);
    case Op::call_leaf: return emit_leaf_call(step);
    case Op::new_object:
    case Op::new_array: fatal("an allocation has not been lowered");
    case Op::lock:
    case Op::unlock: return emit_lock(step);
    case Op::poll: return emit_poll(step, next);
    case Op::runtime_call:
      store_arguments(step.inputs, 0);
      return call_runtime(step, reinterpret_cast<RuntimeFunction>(node.value));
    case Op::call:
    case Op::call_virtual:
    case Op::call_indirect: return emit_call(step);
    case Op::call_routine: return emit_routine_call(step);
    case Op::jump:
      emit_moves(allocation_.blocks[node.block->index].exit_moves);
      if (const Block* target = destination(node.block->successors[0]); target != next)
        jmp(block_labels_[target->index]);
      return;
    case Op::branch: return emit_branch(step, next);
    case Op::table_switch: return emit_switch(step);
    case Op::return_: return emit_return(step);
    // With an exception pending, the stub unwinds instead of deoptimizing.
    case Op::throw_:
      store_word(thread_field(offsetof(JavaThread, exceptions.pending)), step.inputs[0]);
      [[fallthrough]];
    case Op::trap: call_stub(stubs_.leave); return note_site(step);
    default: return emit_arithmetic(step);
  }
}

// A processor fuses this with its jump, as it would not if the zero were an immediate.
void Emitter::test_poll_word() {
  static_assert(alignof(JavaThread) % 256 == 0, "the thread's address supplies the zero");
  cmp(byte[r14 + FERMATA_POLL_BYTE_OFFSET], r15b);
}

void Emitter::emit_prologue() {
  const bool makes_calls = std::ranges::count(follows_call_, true) != 0;
  // A method that calls nothing cannot recurse, and its frame fits in the reserve of the stack. If the stack
  // is full, the interpreter gets the call and throws.
  if (makes_calls && code_.entry_bci == CompiledMethod::whole_method) {
    cmp(rsp, thread_field(offsetof(JavaThread, carrier.native_stack_limit)));
    jump_to_stub_if(ConditionCode::below, stubs_.uncompiled);
    if (options.emits_polls) {
      remark("poll on entry");
      test_poll_word();
      jump_to_stub_if(ConditionCode::not_equal, stubs_.uncompiled);
    }
  }
  if (options.preserves_frame_pointer) {
    push(rbp);
    note_shape(FrameShape::only_pushed_word);
    mov(rbp, rsp);
  }
  sub(rsp, frame_bytes());
  note_shape(FrameShape::whole);
}

// Without the saved frame pointer.
uint32_t Emitter::frame_bytes() const {
  return (allocation_.frame_words - (options.preserves_frame_pointer ? 1 : 0)) * sizeof(Slot);
}

// The callee may have ended by an exception, or the frame may have been thawed elsewhere.
void Emitter::finish_call(const Step& step) {
  note_site(step);
  if (options.preserves_frame_pointer) lea(rbp, ptr[rsp + frame_bytes()]);
  if (step.result != no_register) move(step.result, {step.node, first_scratch});
}

// The allocator leaves an integer or reference in the register that it arrives in, so only a float is moved.
void Emitter::emit_parameter(const Step& step) {
  const auto slot = static_cast<size_t>(step.node->value);
  if (slot < argument_registers.size()) return move(step.result, {step.node, argument_registers[slot]});
  load_top_frame();
  step.result >= first_float ? vmovsd(floating(step.result), argument_slot(slot))
                             : mov(general(step.result), argument_slot(slot));
}

void Emitter::emit_branch(const Step& step, const Block* next) {
  const Blocks& successors = step.node->block->successors;
  const Block *if_true = destination(successors[0]), *if_false = destination(successors[1]);
  // If neither follows, the conditional jump is the likelier one, such as that which stays in the loop.
  const Loop* loop = step.node->block->loop;
  const bool is_unlikely = graph_.has_frequencies ? successors[0]->frequency < successors[1]->frequency
                                                  : loop != nullptr && !loop->contains(if_true);
  const bool inverts = if_true == next || (if_false != next && is_unlikely);
  if (inverts) std::swap(if_true, if_false);
  jump_if(step, !inverts, block_labels_[if_true->index]);
  if (if_false != next) jmp(block_labels_[if_false->index]);
}

void Emitter::emit_switch(const Step& step) {
  JumpTable& table = jump_tables_.emplace_back();
  table.block = step.node->block;
  lea(r11, ptr[rip + table.start]);
  movsxd(rax, dword[r11 + general(step.inputs[0].reg) * sizeof(int32_t)]);
  add(rax, r11);
  jmp(rax);
}

void Emitter::emit_return(const Step& step) {
  if (!step.inputs.empty()) move(first_scratch, step.inputs[0]);
  add(rsp, frame_bytes());
  if (options.preserves_frame_pointer) {
    note_shape(FrameShape::only_pushed_word);
    pop(rbp);
  }
  note_shape(FrameShape::absent);
  // Without this poll, a deep recursion could return for a long time without meeting one. The frame is gone,
  // so the poll needs no site: the stub only has to know whether the result is a reference.
  if (follows_call_[step.node->block->index] && options.emits_polls) {
    remark("poll on return");
    test_poll_word();
    jump_to_stub_if(ConditionCode::not_equal, code_.method->result_type == Type::reference
                                                  ? stubs_.return_poll_with_object
                                                  : stubs_.return_poll);
  }
  ret();
}

// Null unless a jump instruction is all that follows the poll in its block.
const Block* Emitter::target_after(const Step& poll, const Block* next) const {
  const Block* block = poll.node->block;
  const Allocation::Code& code = allocation_.blocks[block->index];
  const Step& last = code.steps.back();
  if (&poll + 1 != &last || last.node->op != Op::jump || !last.moves.empty() || !code.exit_moves.empty())
    return nullptr;
  const Block* target = destination(block->successors[0]);
  return target != next ? target : nullptr;
}

void Emitter::emit_poll(const Step& step, const Block* next) {
  remark("poll");
  // Such a poll takes the place of the jump, which then runs only after a stop.
  if (const Block* target = target_after(step, next);
      target != nullptr && options.safepoint_poll == SafepointPoll::word) {
    test_poll_word();
    jz(block_labels_[target->index]);
    return call_runtime(step, stop_at_poll);
  }
  const Label& slow = slow_path([this, &step] { call_runtime(step, stop_at_poll); });
  if (options.safepoint_poll == SafepointPoll::word) {
    test_poll_word();
    return jnz(slow);
  }
  // Under the page protocols, a poll is a read that faults. The signal handler sends it to the slow path.
  if (const void* page = fermata_global_poll_page(safepoint_domain)) {
    load_address(rax, page);
  } else {
    mov(rax, qword[r14 + FERMATA_POLL_PAGE_OFFSET]);
  }
  faults_.emplace_back(getSize(), &slow);
  test(dword[rax], eax);
}

// Puts those from the slot `first` on above the segment, where C++ and the interpreter expect arguments.
void Emitter::store_arguments(std::span<const Place> arguments, size_t first) {
  if (first < arguments.size()) load_top_frame();
  for (size_t slot = first; slot < arguments.size(); ++slot) {
    if (arguments[slot].value->kind != Kind::none) store_word(argument_slot(slot), arguments[slot]);
  }
}

// Into rax. The arguments are in place, so all other registers are free.
void Emitter::select_callee(const Method* resolved) {
  // A table entry is filled by the first call that needs it. Until then, or if the class lacks the interface,
  // the selector has the runtime select or throw.
  const Label& miss = slow_path([this, resolved] {
    load_address(r11, resolved);
    load_address(rax, stubs_.selector);
  });
  load_class(rax, general(argument_registers[0]));
  if (resolved->holder->is_interface()) {
    // Searches the class's interface tables, with r12 just past the one that is compared.
    Label next;
    load_address(r11, resolved->holder);
    mov(r12, qword[rax + offsetof(Class, first_table)]);
    L(next);
    cmp(r12, qword[rax + offsetof(Class, tables_end)]);
    je(miss);
    add(r12, sizeof(InterfaceTable));
    cmp(r11, qword[r12 - sizeof(InterfaceTable) + offsetof(InterfaceTable, interface)]);
    jne(next);
    mov(rax, qword[r12 - sizeof(InterfaceTable) + offsetof(InterfaceTable, methods)]);
  } else {
    mov(rax, qword[rax + offsetof(Class, virtual_table)]);
  }
  mov(rax, qword[rax + resolved->table_index * sizeof(DispatchEntry)]);
  test(rax, rax);
  jz(miss);
  rejoin();
}

// Every call goes through the entry pointer of the Method in rax, which is why code is never patched.
void Emitter::emit_call(const Step& step) {
  const Node& node = *step.node;
  const std::span arguments = step.inputs.first(step.inputs.size() - (node.op == Op::call_indirect ? 1 : 0));
  store_arguments(arguments, argument_registers.size());
  if (node.op == Op::call_indirect) move(first_scratch, step.inputs.back());
  std::vector<Move> moves;
  for (size_t slot = 0; slot < std::min(arguments.size(), argument_registers.size()); ++slot) {
    if (arguments[slot].value->kind != Kind::none)
      moves.push_back({{arguments[slot].value, argument_registers[slot]}, arguments[slot]});
  }
  emit_moves(sequence_parallel_moves(std::move(moves)));
  if (node.op == Op::call) load_address(rax, node.method);
  if (node.op == Op::call_virtual) select_callee(node.method);
  if (options.print_assembly) remark(node.method->external_name());
  call(qword[rax + offsetof(Method, compiled_entry)]);
  finish_call(step);
}

void Emitter::emit_function_call(const Step& step) {
  constexpr std::array<Register, 6> integer_registers{Operand::RDI, Operand::RSI, Operand::RDX,
                                                      Operand::RCX, Operand::R8,  Operand::R9};
  std::vector<Move> moves;
  size_t integers = 0;
  for (Register floats = first_float; const Place argument : step.inputs)
    moves.push_back(
        {{argument.value, is_float(argument.value->kind) ? floats++ : integer_registers.at(integers++)},
         argument});
  emit_moves(sequence_parallel_moves(std::move(moves)));
  mov(rax, step.node->value);
  call(rax);
  if (step.result != no_register)
    move(step.result, {step.node, is_float(step.node->kind) ? first_float : first_scratch});
}

void Emitter::emit_routine_call(const Step& step) {
  // The stub needs the top frame, which storing any argument loads anyway.
  if (step.inputs.empty()) load_top_frame();
  store_arguments(step.inputs, 0);
  mov(rax, step.node->value);
  load_address(r12, step.node->method);
  if (options.print_assembly) remark(step.node->method->external_name());
  call_stub(stubs_.routine_call);
  finish_call(step);
}

}  // namespace fermata::vm::jit
