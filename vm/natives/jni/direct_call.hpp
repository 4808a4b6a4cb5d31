// Calls a C function without libffi, which classifies the arguments again at every call.
//
// On x86-64, integers and floats each fill their own registers in order, and the callee ignores what it does
// not need. So one signature serves every function whose arguments fit it, and a few serve nearly all.
#pragma once

#include <array>
#include <span>

#include "objects/slot.hpp"

namespace fermata::vm::jni {

// C code gets a reference as the address of its slot.
inline uint64_t c_argument(const Slot* slot, bool is_reference) {
  return is_reference && slot->bits != 0 ? reinterpret_cast<uintptr_t>(slot) : slot->bits;
}

// Where the arguments of one method come from. The counts leave out the two leading pointers.
class DirectCall {
 public:
  // Integers beyond the registers go on the stack, where no float may come between them.
  static constexpr size_t integer_registers = 4, most_integers = 10, most_floats = 8;

  static constexpr bool is_float(Type type) {
    return type == Type::single_float || type == Type::double_float;
  }

  explicit DirectCall(std::span<const Type> parameters) {
    for (uint8_t slot = 0; const Type type : parameters) {
      size_t& count = is_float(type) ? float_count_ : integer_count_;
      if (is_float(type) && count < most_floats) floats_[count] = slot;
      if (!is_float(type) && count < most_integers) integers_[count] = {slot, type == Type::reference};
      ++count;
      slot += slot_count(type);
    }
  }

  bool fits(size_t integers, size_t floats) const {
    return integer_count_ <= integers && float_count_ <= floats;
  }

  // For the native state too: a collection may change a slot meanwhile, but not whether it is null. What the
  // function does not take is read from the first slot. A single-precision value is the lower half of its
  // register.
  template <size_t integers, size_t floats>
  Slot call(void* function, void* environment, Object** self, const Slot* arguments, Type result_type) const {
    FERMATA_VM_ASSERT(fits(integers, floats));
    const Result result = [&]<size_t... integer, size_t... floating>(std::index_sequence<integer...>,
                                                                     std::index_sequence<floating...>) {
      using Function = Result (*)(void*, Object**, decltype(uint64_t{integer})...,
                                  decltype(static_cast<double>(floating))...);
      return reinterpret_cast<Function>(function)(
          environment, self,
          c_argument(arguments + integers_[integer].slot, integers_[integer].is_reference)...,
          arguments[floats_[floating]].template as<double>()...);
    }
    (std::make_index_sequence<integers>(), std::make_index_sequence<floats>());
    return is_float(result_type) ? Slot::of(result.floating) : Slot{result.integer};
  }

 private:
  // Comes back in both of the registers that a result may be in.
  struct Result {
    uint64_t integer;
    double floating;
  };
  struct Source {
    uint8_t slot;
    bool is_reference;
  };

  std::array<Source, most_integers> integers_{};
  std::array<uint8_t, most_floats> floats_{};  // Their slots.
  size_t integer_count_ = 0, float_count_ = 0;
};

}  // namespace fermata::vm::jni
