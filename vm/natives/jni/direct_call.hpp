// Calls a C function without libffi, which classifies the arguments again at every call.
//
// On x86-64, integers and floats each fill their own registers in order, and the callee ignores what it does
// not need. So one signature serves every function whose arguments fit it.
#pragma once

#include <algorithm>
#include <array>
#include <span>

#include "objects/slot.hpp"

namespace fermata::vm::jni {

class DirectCall {
 public:
  // Six in registers. The rest go on the stack, where no float may come between them.
  static constexpr size_t most_integers = 12, most_floats = 8;

  static constexpr bool is_float(Type type) {
    return type == Type::single_float || type == Type::double_float;
  }

  // After two leading pointers.
  static bool can_pass(std::span<const Type> parameters) {
    const auto floats = static_cast<size_t>(std::ranges::count_if(parameters, is_float));
    return floats <= most_floats && 2 + parameters.size() - floats <= most_integers;
  }

  // A single-precision value is the lower half of its register.
  void pass(Type type, Slot value) {
    if (is_float(type)) {
      floats_[float_count_++] = value.as<double>();
    } else {
      integers_[integer_count_++] = value.bits;
    }
  }

  Slot call(void* function, Type result_type) const {
    const Result result = [&]<size_t... integer, size_t... floating>(std::index_sequence<integer...>,
                                                                     std::index_sequence<floating...>) {
      using Function = Result (*)(decltype(uint64_t{integer})..., decltype(static_cast<double>(floating))...);
      return reinterpret_cast<Function>(function)(integers_[integer]..., floats_[floating]...);
    }
    (std::make_index_sequence<most_integers>(), std::make_index_sequence<most_floats>());
    return is_float(result_type) ? Slot::of(result.floating) : Slot{result.integer};
  }

 private:
  // Comes back in both of the registers that a result may be in.
  struct Result {
    uint64_t integer;
    double floating;
  };

  std::array<uint64_t, most_integers> integers_{};
  std::array<double, most_floats> floats_{};
  size_t integer_count_ = 0, float_count_ = 0;
};

}  // namespace fermata::vm::jni
