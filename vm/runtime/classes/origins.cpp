#include "runtime/classes/origins.hpp"

#include <fmt/core.h>

#include "references/string_text.hpp"

namespace fermata::vm {
namespace {

constinit KnownField<Ref> loader_name_and_id{"java/lang/ClassLoader", "nameAndId"};

std::string describe_place(const Class* klass) {
  return fmt::format("{} of loader {}", describe_module(klass->module), describe_loader(klass->loader));
}

}  // namespace

std::string describe_loader(const Loader* loader) {
  if (loader->is_boot()) return "'bootstrap'";
  const Ref name = loader_name_and_id.get(loader->object);
  return name != nullptr ? to_modified_utf8(name) : loader->object->klass()->external_name();
}

std::string describe_module(const Module* module) {
  return module->is_named() ? "module " + module->name : "unnamed module";
}

std::string describe_origin(Class* klass) {
  return fmt::format("{} is in {}", klass->external_name(), describe_place(klass));
}

std::string describe_origins(Class* first, Class* second) {
  if (first->module != second->module) return describe_origin(first) + "; " + describe_origin(second);
  return fmt::format("{} and {} are in {}", first->external_name(), second->external_name(),
                     describe_place(first));
}

}  // namespace fermata::vm
