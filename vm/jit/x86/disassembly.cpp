// The listing of -XX:+PrintAssembly.
#include <Zydis/Zydis.h>
#include <fmt/core.h>

#include "jit/x86/machine_code.hpp"

namespace fermata::vm::jit {
namespace {

std::string name_of(const CompiledMethod& code, Location location) {
  switch (location.kind) {
    case Location::in_register:
      return ZydisRegisterGetString(
          ZydisRegisterEncode(location.index < first_float ? ZYDIS_REGCLASS_GPR64 : ZYDIS_REGCLASS_XMM,
                              location.index % first_float));
    case Location::in_frame: return fmt::format("[rsp+{:#x}]", location.index * sizeof(Slot));
    case Location::number: return fmt::format("{:#x}", code.numbers[location.index]);
    case Location::removed: return fmt::format("removed{}", unsigned{location.index});
    default: return fmt::format("object{}", unsigned{location.index});
  }
}

std::string describe(const CompiledMethod& code, const Site& site) {
  constexpr const char* kinds[] = {"call",       "catching call",     "slow path",  "unhandled throw",
                                   "exception",  "failed check",      "outer loop", "watched",
                                   "unexpected", "failed speculation"};
  const Location* next = code.locations.data() + site.first_location;
  const auto list = [&](size_t count) {
    std::string text;
    for (; count > 0; --count) text += " " + name_of(code, *next++);
    return text;
  };
  std::string text = fmt::format("    ; {}, references {{{} }}\n", kinds[static_cast<int>(site.kind)],
                                 list(site.reference_count));
  for (int32_t index = site.scope; index >= 0; index = code.scopes[index].caller) {
    const Scope& scope = code.scopes[index];
    text += fmt::format("    ;   {}::{} @{}:{}\n", scope.method->holder->external_name(), scope.method->name,
                        scope.bci, list(scope.value_count()));
  }
  for (size_t left = site.removed_count; left > 0; --left) {
    const Location object = *next++;
    text += fmt::format("    ;   {}:{}\n", name_of(code, object),
                        list(code.removed_objects[object.index].parts.size()));
  }
  return text;
}

}  // namespace

std::string disassemble(const CompiledMethod& code, const MachineCode& machine_code) {
  std::string text;
  auto site = code.sites.begin();
  auto remark = machine_code.remarks.begin();
  for (uint32_t offset = 0; offset < machine_code.instructions_end;) {
    for (; remark != machine_code.remarks.end() && remark->first <= offset; ++remark)
      text += fmt::format("  ; {}\n", remark->second);
    const uint8_t* address = code.start + offset;
    ZydisDisassembledInstruction instruction;
    if (!ZYAN_SUCCESS(ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64, reinterpret_cast<uintptr_t>(address),
                                            address, code.size - offset, &instruction))) {
      fatal("the compiler has written bytes that are no instruction");
    }
    text += fmt::format("  {}  {}\n", static_cast<const void*>(address), instruction.text);
    offset += instruction.info.length;
    if (site != code.sites.end() && site->offset == offset) text += describe(code, *site++);
  }
  return text;
}

}  // namespace fermata::vm::jit
