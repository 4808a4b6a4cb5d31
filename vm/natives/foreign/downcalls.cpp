#include "natives/foreign/downcalls.hpp"

#include <alloca.h>

#include <cerrno>
#include <cstring>

#include "frames/foreign_call.hpp"
#include "natives/builtin.hpp"
#include "natives/foreign/storage.hpp"
#include "references/known_field.hpp"

namespace fermata::vm {
namespace {

constexpr char entry_point_class[] = "jdk/internal/foreign/abi/NativeEntryPoint";

// What the JDK takes for the address of a stub. Its NativeEntryPoint owns it.
struct Downcall {
  std::vector<Type> parameters;
  std::vector<Storage> arguments, results;
  Type result_type;
  size_t stack_bytes = 0;
};

// The arguments that are for the VM, and not for the function.
struct Buffers {
  uint64_t results = 0, captured_state = 0;
};

// A reference is an array or null, and the next argument is the offset from it.
uint64_t pin_and_locate(JavaThread& thread, const Slot* pair) {
  auto* array = pair[0].as<Object*>();
  if (array != nullptr) thread.handles.critical_sections.push_back({array});
  return reinterpret_cast<uintptr_t>(array) + pair[1].bits;
}

Buffers place_arguments(JavaThread& thread, const Downcall& call, const Slot* slot, Registers& registers) {
  Buffers buffers;
  for (size_t index = 0; const Storage& storage : call.arguments) {
    const Type type = call.parameters[index++];
    const uint64_t value = type == Type::reference ? pin_and_locate(thread, slot) : slot->bits;
    slot += slot_count(type);
    switch (storage.area) {
      case Storage::Area::registers:
      case Storage::Area::stack: storage.in(registers) = value; break;
      case Storage::Area::function: registers.function = value; break;
      case Storage::Area::result_buffer: buffers.results = value; break;
      case Storage::Area::captured_state: buffers.captured_state = value; break;
      case Storage::Area::none: break;
    }
  }
  return buffers;
}

// In the native state, since the buffers may lie on pages that fault. Nothing may set errno before it is
// read.
void call_and_fill_buffers(const Downcall& call, Registers& registers, Buffers buffers) {
  fermata_foreign_downcall(&registers);
  if (buffers.captured_state != 0) {
    const int error = errno;
    std::memcpy(reinterpret_cast<void*>(buffers.captured_state), &error, sizeof error);
  }
  if (buffers.results == 0) return;
  for (auto* next = reinterpret_cast<char*>(buffers.results); const Storage& result : call.results)
    next = std::copy_n(reinterpret_cast<const char*>(&result.in(registers)), result.size, next);
}

// The rest follows from the storages. A critical call makes the transition too, which costs next to nothing.
int64_t make_downcall(JavaThread& thread, Handle type, Unused, Handle arguments, Handle results, bool,
                      int32_t, bool) {
  auto call =
      std::make_unique<Downcall>(Downcall{parameter_types_of(type), argument_storages(thread, arguments),
                                          result_storages(thread, results), result_type_of(type)});
  for (const Storage& storage : call->arguments) {
    if (storage.area == Storage::Area::stack)
      call->stack_bytes = std::max(call->stack_bytes, storage.offset + sizeof(uint64_t));
  }
  return reinterpret_cast<int64_t>(call.release());
}

bool free_downcall(JavaThread&, int64_t address) {
  delete reinterpret_cast<Downcall*>(address);
  return true;
}

constexpr Builtin entry_point_methods[] = {
    builtin<do_nothing>("registerNatives"),
    builtin<make_downcall>("makeDowncallStub"),
    builtin<free_downcall>("freeDowncallStub0"),
};

}  // namespace

Slot call_foreign_function(JavaThread& thread, Method* method, Slot* arguments) {
  static constinit KnownField<const Downcall*> downcall{entry_point_class, "downcallStubAddress"};
  const NativeFrame frame(thread, method, arguments);
  check_native_stack(thread);
  const Downcall& call = *downcall.get(arguments[method->argument_slots - 1].as<Ref>());
  Registers registers;  // The function reads no register that it is not given.
  registers.stack_bytes = call.stack_bytes;
  registers.stack = static_cast<char*>(alloca(call.stack_bytes + 1));  // A method has at most 255 parameters.
  std::vector<CriticalSection>& pinned = thread.handles.critical_sections;
  const size_t pinned_earlier = pinned.size();
  const Buffers buffers = place_arguments(thread, call, arguments, registers);
  // Only a critical function is given arrays, and it may not call back, so they stay the latest.
  const ScopeExit unpin(
      [&, count = pinned.size() - pinned_earlier] { pinned.resize(pinned.size() - count); });
  call_foreign_code(thread, [&] { call_and_fill_buffers(call, registers, buffers); });
  if (call.result_type == Type::nothing) return {};
  return primitive_from_c(call.result_type, {call.results[0].in(registers)});
}

extern const BuiltinClass downcall_builtins{entry_point_class, entry_point_methods};

}  // namespace fermata::vm
