// fermata.Bindings, with which a test sees what the VM's tables bind to on a release of the JDK. They match
// by name, so an entry whose method has been renamed would silently stop applying.
#include <fmt/core.h>

#include "jit/routines/routine.hpp"
#include "natives/builtin.hpp"
#include "natives/java_values.hpp"
#include "runtime/loading/class_loading.hpp"

namespace fermata::vm {
namespace {

// A line for each built-in and routine: "+" if it binds or else "-", and its name.
Ref list_bindings(JavaThread& thread) {
  std::vector<std::string> lines;
  const auto add = [&](std::string_view holder, std::string_view name, auto is_for) {
    const Class* klass = load_boot_class_or_null(thread, holder);
    const bool binds = klass != nullptr && std::ranges::any_of(klass->methods, is_for);
    lines.push_back(fmt::format("{} {}.{}", binds ? '+' : '-', holder, name));
  };
  for (const BuiltinClass* table : builtin_tables()) {
    for (const Builtin& builtin : table->methods)
      add(table->name, builtin.name,
          [&](const Method& method) { return builtin.is_for(method, method.name); });
  }
  for (const std::span table : jit::routine_tables()) {
    for (const jit::RoutineEntry& routine : table) {
      const std::string name = fmt::format("{}{}{}", routine.name, routine.descriptor, routine.companion);
      add(routine.holder, name, [&](const Method& method) { return routine.is_for(method); });
    }
  }
  return new_string_array(thread, lines);
}

constexpr Builtin binding_methods[] = {builtin<list_bindings>("list")};

}  // namespace

extern const BuiltinClass bindings_builtins{"fermata/Bindings", binding_methods};

}  // namespace fermata::vm
