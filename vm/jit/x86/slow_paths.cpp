// The slow paths that the graph spells out with slow_path_if and rejoin. Their nodes go after the last block.
//
// The register allocator has taken the steps from a slow_path_if to its rejoin for straight code. So both
// paths make the moves of all those steps, and each leaves out only the other's nodes. They then arrive at
// the rejoin with every value in the same place.
#include "jit/x86/emitter.hpp"

namespace fermata::vm::jit {
namespace {

const Step* next_slow_path_if_or_rejoin(const Step& start) {
  const Step* step = &start + 1;
  while (step->node->op != Op::slow_path_if && step->node->op != Op::rejoin) ++step;
  return step;
}

}  // namespace

// If several lead to one slow path, their pieces follow each other, and each falls into the next. No other
// piece can come between them, since no node of a fast path has a trap.
void Emitter::emit_slow_path_if(const Step& step) {
  const bool is_last = next_slow_path_if_or_rejoin(step)->node->op == Op::rejoin;
  FERMATA_VM_ASSERT(pending_rejoin_ == nullptr || pending_rejoin_ == &slow_paths_.back().back);
  const Label& start = out_of_line([this, &step] { emit_slow_steps(step); });
  pending_rejoin_ = &slow_paths_.back().back;
  slow_paths_.back().jumps_back = is_last;
  jump_if(step, true, start);
}

void Emitter::emit_slow_steps(const Step& slow_path_if) {
  const Step* last = next_slow_path_if_or_rejoin(slow_path_if);
  std::optional<Label> after_call;
  for (const Step& step : std::span(&slow_path_if + 1, last + 1)) {
    emit_moves(step.moves);
    if (step.node->op == Op::skip_call_if) {
      emit_skip(step, after_call ? *after_call : after_call.emplace());
    } else if (step.node->is_slow) {
      emit_step(step, nullptr);
    }
    if (step.node->op == Op::call_leaf && after_call) {
      L(*after_call);
      after_call.reset();
    }
  }
  if (last->node->op == Op::rejoin && !last->inputs.empty()) move(last->result, last->inputs[1]);
}

// Seldom does a step that is skipped have moves, but they must be made all the same.
void Emitter::emit_skip(const Step& skip, const Label& after_call) {
  const Step* call = &skip + 1;
  while (call->node->op != Op::call_leaf) ++call;
  const std::span skipped(&skip + 1, call + 1);
  if (std::ranges::all_of(skipped, [](const Step& step) { return step.moves.empty(); }))
    return jump_if(skip, true, after_call);
  Label goes_on;
  jump_if(skip, false, goes_on);
  for (const Step& step : skipped) emit_moves(step.moves);
  jmp(after_call);
  L(goes_on);
}

// The end of the fast path.
void Emitter::emit_rejoin(const Step& step) {
  if (!step.inputs.empty()) move(step.result, step.inputs[0]);
  L(*std::exchange(pending_rejoin_, nullptr));
}

void Emitter::emit_leaf_call(const Step& step) {
  Label skipped;
  move(first_scratch, step.inputs[0]);
  // The stub saves some twenty registers, so the test pays even on a slow path.
  if (step.node->needs_null_test) {
    test(rax, rax);
    jz(skipped);
  }
  call_leaf(step.node->value);
  if (step.node->needs_null_test) L(skipped);
}

}  // namespace fermata::vm::jit
