// Where the JDK wants a value to be: its jdk.internal.foreign.abi.VMStorage.
#pragma once

#include <vector>

#include "natives/foreign/registers.hpp"
#include "threads/handles.hpp"

namespace fermata::vm {

struct Storage {
  enum class Area : uint8_t {
    registers,
    stack,
    // Those of StubLocations, in its order.
    function,
    result_buffer,
    captured_state,
    // The JDK gave none: the value is an offset into the array before it.
    none,
  };

  Area area;
  uint8_t size;     // That a result takes in a result buffer.
  uint32_t offset;  // In Registers, or on the stack.

  // In the registers or on the stack, where even a narrow value has a whole word.
  uint64_t& in(Registers& registers) const {
    char* base = area == Area::stack ? registers.stack : reinterpret_cast<char*>(&registers);
    return *reinterpret_cast<uint64_t*>(base + offset);
  }
};

// From a VMStorage[]. They throw InternalError for a register that the ABI does not use so.
std::vector<Storage> argument_storages(JavaThread& thread, Handle array);
std::vector<Storage> result_storages(JavaThread& thread, Handle array);

// Of a MethodType.
std::vector<Type> parameter_types_of(Ref method_type);
Type result_type_of(Ref method_type);

}  // namespace fermata::vm
