#include "service/facts/vm_identity.hpp"

#include "natives/java_values.hpp"
#include "options/options.hpp"
#include "runtime/invoke/calls.hpp"
#include "support/plain_text.hpp"

namespace fermata::vm::service {

std::string initial_property(std::string_view name) {
  const std::string* value = options.property(name);
  return value != nullptr ? *value : "";
}

std::string vm_arguments() { return join(options.arguments, ' '); }

std::string java_version(JavaThread& thread) {
  Class* holder = KnownClass("java/lang/VersionProps").get(thread);
  const Field* field = holder->find_field("java_version", "Ljava/lang/String;");
  if (field == nullptr) return initial_property("java.vm.specification.version");
  return text_or_empty(load_reference(holder->mirror()->slot_at(field->offset)));
}

}  // namespace fermata::vm::service
