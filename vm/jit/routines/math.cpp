// The natives of StrictMath, without the cost of a call into the VM.
#include <dlfcn.h>

#include <array>
#include <vector>

#include "jit/routines/routine.hpp"
#include "options/options.hpp"

namespace fermata::vm::jit {
namespace {

// These natives of libjava are short and use neither of JNI's two arguments, so they need no transition.
// Only the first has a second operand, and the others ignore its register.
constexpr std::array strict_names{"atan2", "acos",  "asin",  "atan", "cos",  "cosh", "expm1",
                                  "log",   "log10", "log1p", "sin",  "sinh", "tan",  "tanh"};
using StrictFunction = double (*)(void*, void*, double, double);
std::array<StrictFunction, strict_names.size()> strict_functions{};

template <size_t index>
Answer strict(JavaThread& /*thread*/, const Slot* arguments) {
  const double second = index == 0 ? arguments[2].as<double>() : 0;
  return answer(strict_functions[index](nullptr, nullptr, arguments[0].as<double>(), second));
}

template <size_t... index>
void add_strict_routines(std::vector<RoutineEntry>& all, std::index_sequence<index...> /*each*/) {
  void* library = dlopen((options.java_home + "/lib/libjava.so").c_str(), RTLD_LAZY | RTLD_NOLOAD);
  for (size_t each = 0; const Routine routine : {strict<index>...}) {
    const std::string symbol = std::string("Java_java_lang_StrictMath_") + strict_names[each];
    strict_functions[each] = reinterpret_cast<StrictFunction>(dlsym(library, symbol.c_str()));
    if (strict_functions[each] != nullptr)
      all.push_back({"java/lang/StrictMath", strict_names[each], each == 0 ? "(DD)D" : "(D)D", routine});
    ++each;
  }
}

}  // namespace

std::span<const RoutineEntry> math_routines() {
  static const auto& entries = []() -> auto& {
    auto& all = immortal<std::vector<RoutineEntry>>();
    add_strict_routines(all, std::make_index_sequence<strict_names.size()>());
    return all;
  }
  ();
  return entries;
}

}  // namespace fermata::vm::jit
