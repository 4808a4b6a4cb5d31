// Turns bytecode into a graph, inlining as it goes.
#pragma once

#include "jit/parse/heap_view.hpp"

namespace fermata::vm::jit {

struct LoopHeader {
  const Method* method;
  uint32_t bci;
  bool operator==(const LoopHeader&) const = default;
};

// What to compile.
struct Task {
  Method* method;
  int32_t entry_bci = CompiledMethod::whole_method;
  uint16_t lock_count = 0;  // How many monitors a replaced frame holds.
  bool trusts_call_sites = true;
  std::vector<LoopHeader> failed_speculations{};  // Checks that were moved out of these loops have failed.
};

// The code for a loop takes one argument: the address of the frame's locals, which its locked objects follow.
// Throws Bailout.
void parse(Graph& graph, HeapView& heap, const Task& task);

// The patterns are those of -XX:CompileCommand.
bool is_named_by(std::span<const std::string> patterns, const Method& method);

// Whether the method may be compiled or inlined.
bool can_compile(const Method& method);

}  // namespace fermata::vm::jit
