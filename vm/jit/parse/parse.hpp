// Turns bytecode into a graph, inlining as it goes.
#pragma once

#include "jit/parse/heap_view.hpp"

namespace fermata::vm::jit {

struct LoopHeader {
  const Method* method;
  uint32_t bci;
  bool operator==(const LoopHeader&) const = default;
};

enum class Tier : uint8_t {
  plain,       // Neither makes a profile nor uses one. For when there is no second tier, or it has given up.
  profiling,   // Compiles quickly, and its code counts what happens.
  optimizing,  // Relies on those counts, and spends more time.
};

// The first tier's code counts down by this much for a call, and by one for a round of a loop.
constexpr int32_t rounds_per_call = 8;

// What to compile.
struct Task {
  Method* method;
  int32_t entry_bci = CompiledMethod::whole_method;
  uint16_t lock_count = 0;  // How many monitors a replaced frame holds.
  Tier tier = Tier::plain;
  bool trusts_call_sites = true, compiles_handlers = true;
  std::vector<LoopHeader> failed_speculations{};  // No check is moved out of a loop that is listed twice.
};

// The code for a loop takes one argument: the address of the frame's locals, which its locked objects follow.
// Profiling code counts `countdown` down. Throws Bailout.
void parse(Graph& graph, HeapView& heap, const Task& task, std::atomic<int32_t>& countdown);

// The patterns are those of -XX:CompileCommand.
bool is_named_by(std::span<const std::string> patterns, const Method& method);

// Whether the method may be compiled or inlined.
bool can_compile(const Method& method);

}  // namespace fermata::vm::jit
