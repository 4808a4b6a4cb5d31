// Compiles one task, from bytecode to installed code.
#pragma once

#include "jit/execute/registry.hpp"
#include "jit/x86/stubs.hpp"

namespace fermata::vm::jit {

enum class Outcome : uint8_t { installed, outdated, refused, no_room };

// Called in the running state, and does its work in the blocked one. `buffer` is for the assembler.
Outcome compile(JavaThread& thread, const Task& task, Registry& registry, const Stubs& stubs,
                std::span<uint8_t> buffer);

}  // namespace fermata::vm::jit
