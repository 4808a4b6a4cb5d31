// What the processor was doing at a fault, and what an address is the address of.
#pragma once

#include <ucontext.h>

#include "objects/members.hpp"
#include "service/crash/writer.hpp"

namespace fermata::vm::service {

const uint8_t* program_counter(const ucontext_t& context);

void write_method(const CrashWriter& out, const Method& method);
// One line, for an address of code.
void write_address(const CrashWriter& out, const uint8_t* address);

void write_registers(const CrashWriter& out, const ucontext_t& context);
// The bytes around the program counter, and the instructions from there on.
void write_instructions(const CrashWriter& out, const ucontext_t& context);
void write_top_of_stack(const CrashWriter& out, const ucontext_t& context);

}  // namespace fermata::vm::service
