#include "objects/class_history.hpp"

namespace fermata::vm {

Method* find_method_as_of(Method* method, uint32_t redefinitions) {
  if (method->is_obsolete()) return method;
  for (const auto& version : method->holder->history->replaced) {
    Method& copy = version->methods[method->index()];
    if (version->earlier_redefinitions >= redefinitions) return stays_native(*method, copy) ? method : &copy;
  }
  return method;
}

}  // namespace fermata::vm
