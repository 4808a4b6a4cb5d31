#include "runtime/loading/shortcuts.hpp"

#include <algorithm>

#include "classfile/code_comparison.hpp"
#include "objects/loader.hpp"
#include "platform/release.hpp"
#include "runtime/invoke/calls.hpp"
#include "runtime/loading/boot_class_path.hpp"

namespace fermata::vm {
namespace {

// Their code needs parts of HotSpot's compiler. See natives/foreign/incubator.cpp.
bool needs_its_builtin(const Method& method) {
  return method.name == "make" && (method.holder->name == "java/lang/invoke/NativeMethodHandle" ||
                                   method.holder->name == "jdk/internal/invoke/NativeEntryPoint");
}

}  // namespace

void forbid_shortcuts(Method& method) {
  if (!method.holder->loader->is_boot() || needs_its_builtin(method)) return;
  method.forbids_shortcuts = true;
  // No other thread can be reading it.
  if (!method.is_native()) method.entry.store(execution_hooks.interpret, std::memory_order_relaxed);
}

void forbid_shortcuts_where_changed(JavaThread& thread, Class& klass) {
  const BlockedScope blocked(thread);
  std::optional<FoundClassFile> found = find_in_jdk_image(klass.module->name, klass.name);
  if (!found) return;
  const auto original = parse_class_file(
      std::move(found->bytes), {.trusted = true, .newest_version = jdk_release().class_file_version()});
  for (Method& method : klass.methods) {
    const auto is_same = [&](const MethodInfo& known) {
      return known.name == method.name && known.descriptor == method.descriptor &&
             have_equivalent_code(*original, known, *klass.file, *method.info);
    };
    if (!method.is_native() && std::ranges::none_of(original->methods, is_same)) forbid_shortcuts(method);
  }
}

}  // namespace fermata::vm
