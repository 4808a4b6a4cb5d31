// Calls a C function without libffi, which classifies the arguments again at every call.
//
// On x86-64, integers and reals each fill their own registers in order, and the callee ignores what it does
// not need. So one signature serves every function whose arguments fit it.
#pragma once

#include <algorithm>
#include <array>
#include <span>

#include "objects/slot.hpp"

namespace fermata::vm::jni {

class DirectCall {
 public:
  // Six in registers. The rest go on the stack, where no real may come between them.
  static constexpr size_t most_integers = 12, most_reals = 8;

  static constexpr bool is_real(Type type) {
    return type == Type::single_float || type == Type::double_float;
  }

  // After two leading pointers.
  static bool can_pass(std::span<const Type> parameters) {
    const auto reals = static_cast<size_t>(std::ranges::count_if(parameters, is_real));
    return reals <= most_reals && 2 + parameters.size() - reals <= most_integers;
  }

  // A float is the lower half of its register.
  void pass(Type type, Slot value) {
    if (is_real(type)) {
      reals_[real_count_++] = value.as<double>();
    } else {
      integers_[integer_count_++] = value.bits;
    }
  }

  Slot call(void* function, Type result_type) const {
    const Result result = [&]<size_t... integer, size_t... real>(std::index_sequence<integer...>,
                                                                 std::index_sequence<real...>) {
      using Function = Result (*)(decltype(uint64_t{integer})..., decltype(static_cast<double>(real))...);
      return reinterpret_cast<Function>(function)(integers_[integer]..., reals_[real]...);
    }
    (std::make_index_sequence<most_integers>(), std::make_index_sequence<most_reals>());
    return is_real(result_type) ? Slot::of(result.real) : Slot{result.integer};
  }

 private:
  // Comes back in both of the registers that a result may be in.
  struct Result {
    uint64_t integer;
    double real;
  };

  std::array<uint64_t, most_integers> integers_{};
  std::array<double, most_reals> reals_{};
  size_t integer_count_ = 0, real_count_ = 0;
};

}  // namespace fermata::vm::jni
