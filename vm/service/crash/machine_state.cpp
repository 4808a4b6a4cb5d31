#include "service/crash/machine_state.hpp"

#include <Zydis/Zydis.h>
#include <dlfcn.h>

#include <cstring>

#include "frames/compiled_code.hpp"
#include "references/java_heap.hpp"

namespace fermata::vm::service {
namespace {

uintptr_t register_in(const ucontext_t& context, int index) { return context.uc_mcontext.gregs[index]; }

// False if any of it is not mapped.
bool try_read(const CrashWriter& out, void* to, uintptr_t from, size_t size) {
  return out.survives([&] { std::memcpy(to, reinterpret_cast<const void*>(from), size); });
}

// Any word may only look like a header, so the class is a guess.
void write_heap_address(const CrashWriter& out, uintptr_t address) {
  uint32_t class_id = 0;
  if (address % Object::alignment == 0 && try_read(out, &class_id, address, sizeof class_id) &&
      is_class_id(class_id))
    return out.print(" an object of {}\n", class_from_id(class_id)->name);
  out.write(" in the heap\n");
}

// Ends the line with what the value points to, if anything.
void write_meaning(const CrashWriter& out, uintptr_t value) {
  const auto* address = reinterpret_cast<const uint8_t*>(value);
  const uintptr_t class_id = value - reinterpret_cast<uintptr_t>(class_space_base);
  const bool has_ended_line = out.survives([&] {
    Dl_info library{};
    if (java_heap != nullptr && java_heap->addresses().contains(address)) {
      write_heap_address(out, value);
    } else if (class_id <= UINT32_MAX && is_class_id(class_id)) {
      out.print(" the class {}\n", class_from_id(class_id)->name);
    } else if (value != 0 && value == reinterpret_cast<uintptr_t>(JavaThread::current)) {
      out.write(" this thread's record\n");
    } else if (code_space.method_at(address) != nullptr || dladdr(address, &library) != 0) {
      out.write(" ");
      write_address(out, address);
    } else {
      out.write("\n");
    }
  });
  if (!has_ended_line) out.write("\n");
}

// The size of the instruction, or 0 if there is none.
size_t write_instruction(const CrashWriter& out, uintptr_t address) {
  uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
  size_t size = 0;
  while (size < sizeof bytes && try_read(out, &bytes[size], address + size, 1)) ++size;
  ZydisDisassembledInstruction instruction;
  if (!ZYAN_SUCCESS(ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64, address, bytes, size, &instruction)))
    return 0;
  out.print("  {:#018x}  {}\n", address, instruction.text);
  return instruction.info.length;
}

}  // namespace

const uint8_t* program_counter(const ucontext_t& context) {
  return reinterpret_cast<const uint8_t*>(register_in(context, REG_RIP));
}

void write_method(const CrashWriter& out, const Method& method) {
  char holder[256];
  const std::string_view name = std::string_view(method.holder->name).substr(0, sizeof holder);
  std::ranges::replace_copy(name, holder, '/', '.');
  out.print("{}.{}", std::string_view(holder, name.size()), method.name);
}

void write_address(const CrashWriter& out, const uint8_t* address) {
  Dl_info symbol{};
  if (const CompiledMethod* code = code_space.method_at(address)) {
    write_method(out, *code->method);
    out.print("+{:#x} (compiled)\n", address - code->start);
  } else if (dladdr(address, &symbol) != 0) {
    out.print("{}+{:#x} {}\n", symbol.dli_fname, address - static_cast<const uint8_t*>(symbol.dli_fbase),
              symbol.dli_sname != nullptr ? symbol.dli_sname : "");
  } else {
    out.print("{}\n", static_cast<const void*>(address));
  }
}

void write_registers(const CrashWriter& out, const ucontext_t& context) {
  constexpr std::pair<const char*, int> registers[] = {
      {"RAX", REG_RAX}, {"RBX", REG_RBX}, {"RCX", REG_RCX}, {"RDX", REG_RDX}, {"RSP", REG_RSP},
      {"RBP", REG_RBP}, {"RSI", REG_RSI}, {"RDI", REG_RDI}, {"R8", REG_R8},   {"R9", REG_R9},
      {"R10", REG_R10}, {"R11", REG_R11}, {"R12", REG_R12}, {"R13", REG_R13}, {"R14", REG_R14},
      {"R15", REG_R15}, {"RIP", REG_RIP}};
  for (const auto& [name, index] : registers) {
    out.print("  {:3}={:#018x}", name, register_in(context, index));
    write_meaning(out, register_in(context, index));
  }
  out.print("  EFLAGS={:#x} ERR={:#x} TRAPNO={}\n", register_in(context, REG_EFL),
            register_in(context, REG_ERR), register_in(context, REG_TRAPNO));
  const _libc_fpstate* const vectors = context.uc_mcontext.fpregs;
  if (vectors == nullptr) return;
  out.print("  MXCSR={:#x}\n", vectors->mxcsr);
  for (size_t number = 0; const _libc_xmmreg& vector : vectors->_xmm) {
    out.print("  XMM{:<2}=0x{:08x}{:08x}{:08x}{:08x}\n", number++, vector.element[3], vector.element[2],
              vector.element[1], vector.element[0]);
  }
}

// Instructions differ in length, so those before the program counter cannot be told apart from here.
void write_instructions(const CrashWriter& out, const ucontext_t& context) {
  constexpr size_t row_size = 16, rows = 16, most_instructions = 8;
  const uintptr_t place = register_in(context, REG_RIP);
  for (size_t row = 0; row < rows; ++row) {
    const uintptr_t start = (place / row_size + row - rows / 2) * row_size;
    uint8_t bytes[row_size];
    if (!try_read(out, bytes, start, row_size)) continue;
    out.print("  {:#018x}:", start);
    for (size_t index = 0; index < row_size; ++index)
      out.print("{}{:02x}", start + index == place ? '>' : ' ', bytes[index]);
    out.write("\n");
  }
  for (size_t count = 0, offset = 0; count < most_instructions; ++count) {
    const size_t size = write_instruction(out, place + offset);
    if (size == 0) break;
    offset += size;
  }
}

void write_top_of_stack(const CrashWriter& out, const ucontext_t& context) {
  constexpr size_t words = 64;
  for (size_t index = 0; index < words; ++index) {
    const uintptr_t address = register_in(context, REG_RSP) + index * sizeof(uintptr_t);
    uintptr_t value = 0;
    if (!try_read(out, &value, address, sizeof value)) continue;
    out.print("  {:#018x}: {:#018x}", address, value);
    write_meaning(out, value);
  }
}

}  // namespace fermata::vm::service
