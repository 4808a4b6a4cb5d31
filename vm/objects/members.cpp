#include "objects/members.hpp"

#include <fmt/core.h>

#include "objects/class_history.hpp"

namespace fermata::vm {

bool Field::is_trusted_final() const {
  return is_final() && (is_static() || holder->is_hidden || holder->is_record());
}

size_t Method::index() const { return this - (is_obsolete() ? version->methods : holder->methods).data(); }

Method& Method::newest() const { return holder->methods[index()]; }

bool Method::is_hidden() const {
  // HotSpot has no Java frame for this one, so the JDK has not marked it.
  const bool enters_continuation =
      is_native() && name == "enterSpecial" && holder->name == "jdk/internal/vm/Continuation";
  return holder->is_hidden || has_annotation(vm_annotation::hidden) || enters_continuation;
}

int32_t Method::line_number(uint32_t bci) const {
  if (is_native()) return -2;
  const LineNumber* best = nullptr;
  for (const LineNumber& entry : code->line_numbers) {
    if (entry.start == bci) return entry.line;
    if (entry.start < bci && (best == nullptr || entry.start >= best->start)) best = &entry;
  }
  return best != nullptr ? best->line : -1;
}

std::string Method::external_name() const {
  return external_method_name(holder->external_name(), name, descriptor);
}

std::string external_method_name(std::string_view class_name, std::string_view name,
                                 std::string_view descriptor) {
  const MethodDescriptor parts = split_method_descriptor(descriptor);
  std::string parameters;
  for (const std::string_view parameter : parts.parameters) {
    parameters += (parameters.empty() ? "" : ", ") + external_type_name(parameter);
  }
  return fmt::format("{} {}{}{}({})", external_type_name(parts.result), class_name,
                     class_name.empty() ? "" : ".", name, parameters);
}

}  // namespace fermata::vm
