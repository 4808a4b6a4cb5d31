// The first tier's profiling. No instruction is locked, since a lost count does no harm.
#include "jit/x86/emitter.hpp"

namespace fermata::vm::jit {

void Emitter::emit_counter(const Step& step) {
  const Node& node = *step.node;
  mov(r11, node.value);
  if (node.op == Op::count) return inc(dword[r11]);
  if (node.op == Op::count_class) {
    move(first_scratch, step.inputs[0]);
    return call_stub(stubs_.count_class);
  }
  sub(dword[r11], static_cast<uint32_t>(node.inputs[0]->value));
  js(slow_path([this, &step] { call_runtime(step, report_hot_code); }));
}

}  // namespace fermata::vm::jit
