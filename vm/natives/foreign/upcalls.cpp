// Calls from C to Java through the foreign function API: jdk.internal.foreign.abi.UpcallLinker.
#include <algorithm>

#include "frames/foreign_call.hpp"
#include "natives/builtin.hpp"
#include "natives/foreign/storage.hpp"
#include "natives/foreign/upcall_stubs.hpp"
#include "runtime/invoke/calls.hpp"
#include "runtime/linking/method_handles.hpp"

namespace fermata::vm {
namespace {

// The target takes and gives only primitives, one for each storage.
class LinkedUpcall final : public Upcall {
 public:
  LinkedUpcall(Ref target, std::vector<Storage> arguments, std::vector<Storage> results)
      : Upcall(target, true), arguments_(std::move(arguments)), results_(std::move(results)) {
    static constinit KnownField<Ref> type{"java/lang/invoke/MethodHandle", "type"};
    parameters_ = parameter_types_of(type.get(target));
  }

 private:
  void call_java(JavaThread& thread, Handle target, Registers& registers) const override {
    constexpr size_t most_slots = 256;
    std::array<Registers::Vector, 2> result_buffer{};
    std::array<Slot, most_slots> slots;
    Slot* next = slots.data();
    *next++ = Slot::of(target.get());
    for (size_t index = 0; const Storage& storage : arguments_) {
      const Type type = parameters_[index++];
      const bool is_buffer = storage.area == Storage::Area::result_buffer;
      const Slot raw{is_buffer ? reinterpret_cast<uintptr_t>(result_buffer.data()) : storage.in(registers)};
      next = std::fill_n(next, slot_count(type), primitive_from_c(type, raw));
    }
    // The target may close the stub's arena, which destroys this.
    std::array<Storage, 2> copies{};
    const std::span results(copies.begin(), std::ranges::copy(results_, copies.begin()).out);
    const Slot result = call_with_slots(thread, entry_of_method_handle(target), {slots.data(), next});
    if (results.size() == 1) {
      results[0].in(registers) = result.bits;
      return;
    }
    for (const auto* part = reinterpret_cast<const char*>(result_buffer.data());
         const Storage& storage : results)
      std::copy_n(std::exchange(part, part + storage.size), storage.size,
                  reinterpret_cast<char*>(&storage.in(registers)));
  }

  std::vector<Type> parameters_;
  std::vector<Storage> arguments_, results_;
};

// Whether there is a result buffer, and its size, follow from the storages.
int64_t make_upcall(JavaThread& thread, Handle target, Unused, Handle convention, bool, int64_t) {
  static constexpr char holder[] = "jdk/internal/foreign/abi/UpcallLinker$CallRegs";
  static constinit KnownField<Ref> arguments_field{holder, "argRegs"}, results_field{holder, "retRegs"};
  const Root arguments(thread, arguments_field.get(convention)),
      results(thread, results_field.get(convention));
  return make_upcall_stub(thread, std::make_unique<LinkedUpcall>(target, argument_storages(thread, arguments),
                                                                 result_storages(thread, results)));
}

constexpr Builtin linker_methods[] = {
    builtin<do_nothing>("registerNatives"),
    builtin<make_upcall>("makeUpcallStub"),
};

}  // namespace

extern const BuiltinClass upcall_builtins{"jdk/internal/foreign/abi/UpcallLinker", linker_methods};

}  // namespace fermata::vm
