// Turns a graph whose registers are allocated into machine code that can be copied anywhere.
#pragma once

#include "jit/allocate/allocation.hpp"
#include "jit/parse/heap_view.hpp"
#include "jit/x86/stubs.hpp"

namespace fermata::vm::jit {

// An access below this address always faults, and so can stand for a null check.
constexpr size_t null_page_size = 4 * kib;

struct MachineCode {
  // A jump or call to a stub, whose 32-bit distance ends at the offset.
  struct Relocation {
    uint32_t offset;
    const uint8_t* target;
  };

  std::span<const uint8_t> bytes;
  std::vector<Relocation> relocations;
  uint32_t blocks_end = 0, instructions_end = 0;
  uint32_t objects_offset = 0;  // A slot for each object that is not immortal, in order. They end the code.
  std::vector<std::pair<uint32_t, std::string>> remarks;  // By offset; only for -XX:+PrintAssembly.
};

// Writes into `buffer`, and fills in the tables of `code`. Throws Bailout.
MachineCode emit_code(const Graph& graph, const Allocation& allocation,
                      std::span<const ObjectConstant> objects, const Stubs& stubs, CompiledMethod& code,
                      std::span<uint8_t> buffer);

// The installed code, with its polls and the maps of its sites.
std::string disassemble(const CompiledMethod& code, const MachineCode& machine_code);

}  // namespace fermata::vm::jit
