// Lists every table of built-in methods, and binds them as their classes load.
#include <fmt/core.h>

#include "natives/builtin.hpp"

// One line for each JDK class. The table NAME_builtins is defined in the file of that class.
// clang-format off
#define FERMATA_BUILTIN_CLASSES(X) \
  X(access_controller) \
  X(adler32) \
  X(array) \
  X(atomic_long) \
  X(bindings) \
  X(boot_loader) \
  X(carrier) \
  X(class) \
  X(class_assertions) \
  X(class_data_sharing) \
  X(class_loader) \
  X(class_nesting) \
  X(collector_control) \
  X(constant_pool) \
  X(constructor_accessor) \
  X(continuation) \
  X(continuation_support) \
  X(crc32) \
  X(crc32c) \
  X(direct_constructor_accessor) \
  X(direct_method_accessor) \
  X(double) \
  X(downcall) \
  X(executable) \
  X(field) \
  X(float) \
  X(frame_info) \
  X(incubating_downcall) \
  X(incubating_entry_point) \
  X(incubating_handle) \
  X(incubating_upcall) \
  X(latest_loader) \
  X(loader_assertions) \
  X(math) \
  X(method_accessor) \
  X(method_handle) \
  X(method_handle_natives) \
  X(module) \
  X(null_pointer) \
  X(object) \
  X(perf) \
  X(phantom_reference) \
  X(reference) \
  X(reflection) \
  X(rmi_collector) \
  X(runtime) \
  X(scoped_memory) \
  X(security_manager) \
  X(shutdown) \
  X(signal) \
  X(stack_trace_element) \
  X(stack_walker) \
  X(strict_math) \
  X(string) \
  X(system) \
  X(system_properties) \
  X(thread) \
  X(thread_snapshot) \
  X(throwable) \
  X(unsafe) \
  X(unsafe_access) \
  X(unsafe_definition) \
  X(upcall) \
  X(upcall_stub) \
  X(vector_support) \
  X(virtual_thread) \
  X(vm) \
  X(vm_support)
// clang-format on

namespace fermata::vm {

#define FERMATA_DECLARE(name) extern const BuiltinClass name##_builtins;
FERMATA_BUILTIN_CLASSES(FERMATA_DECLARE)

namespace {

#define FERMATA_ADDRESS(name) &name##_builtins,
constexpr const BuiltinClass* builtin_classes[] = {FERMATA_BUILTIN_CLASSES(FERMATA_ADDRESS)};

MethodEntry find_in(const BuiltinClass& table, const Method& method, std::string_view name) {
  for (const Builtin& builtin : table.methods) {
    if (!builtin.is_for(method, name)) continue;
    if (builtin.argument_slots != method.argument_slots) {
      fatal(fmt::format("the built-in {} has the wrong parameters", method.external_name()));
    }
    return builtin.entry;
  }
  return nullptr;
}

}  // namespace

bool Builtin::is_for(const Method& method, std::string_view method_name) const {
  if (!name.starts_with(method_name)) return false;
  const std::string_view descriptor = name.substr(method_name.size());
  return descriptor.empty() ? method.is_native() : descriptor == method.descriptor;
}

std::span<const BuiltinClass* const> builtin_tables() { return builtin_classes; }

void bind_builtins(Class* klass) {
  for (const BuiltinClass* table : builtin_classes) {
    if (table->name != klass->name) continue;
    for (Method& method : klass->methods) {
      // No partner: the class is not published yet.
      if (const MethodEntry entry = find_in(*table, method, method.name))
        method.entry.store(entry, std::memory_order_relaxed);
    }
  }
}

MethodEntry find_builtin(const Method& method, std::string_view name) {
  for (const BuiltinClass* table : builtin_classes) {
    if (table->name != method.holder->name) continue;
    if (const MethodEntry entry = find_in(*table, method, name)) return entry;
  }
  return nullptr;
}

}  // namespace fermata::vm
