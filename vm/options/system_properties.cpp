#include "options/system_properties.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "platform/release.hpp"
#include "support/hotspot_names.hpp"
#include "support/plain_text.hpp"

namespace fermata::vm {
namespace {

// Programs choose their ways by these, so no option may make them lie.
constexpr std::pair<std::string_view, std::string_view> identity[] = {
    {"java.vm.name", "Fermata VM"},
    {"java.vm.vendor", "Fermata"},
    {"java.vm.version", FERMATA_VERSION},
    {"java.vm.specification.name", "Java Virtual Machine Specification"},
    {"java.vm.specification.vendor", "Oracle Corporation"},
    {"jdk.debug", "release"},
};
constexpr std::string_view specification_version = "java.vm.specification.version";

std::string library_path() {
#if defined(__x86_64__)
  constexpr std::string_view multiarch = "x86_64-linux-gnu";
#else
  constexpr std::string_view multiarch = "aarch64-linux-gnu";
#endif
  const char* given = std::getenv("LD_LIBRARY_PATH");
  return fmt::format(
      "{0}{1}/usr/java/packages/lib:/usr/lib/{2}/jni:/lib/{2}:/usr/lib/{2}:/usr/lib/jni:/lib:/usr/lib",
      given != nullptr ? given : "", given != nullptr ? ":" : "", multiarch);
}

}  // namespace

bool is_module_property(std::string_view key) {
  if (!take_prefix(key, "jdk.module.")) return false;
  constexpr std::string_view names[] = {"addexports",           "addmods",   "addopens", "addreads",
                                        "enable.native.access", "limitmods", "patch",    "path",
                                        "upgrade.path"};
  return std::ranges::any_of(names, [key](std::string_view name) {
    std::string_view rest = key;
    return take_prefix(rest, name) && (rest.empty() || rest.starts_with('.'));
  });
}

void set_default_properties(OptionDraft& draft) {
  const char* class_path = std::getenv("CLASSPATH");
  draft.options.properties = {
      {"java.home", draft.options.java_home},
      {"sun.boot.library.path", draft.options.java_home + "/lib"},
      {"java.library.path", library_path()},
      {"java.class.path", class_path != nullptr ? class_path : ""},
  };
  for (const auto& [key, value] : identity) draft.set_property(key, value);
  draft.set_property(specification_version, std::to_string(jdk_release().number));
}

bool set_user_property(OptionDraft& draft, std::string_view key, std::string_view value) {
  if (!value.empty() && hotspot::lists(" java.ext.dirs java.endorsed.dirs ", key)) {
    throw StartupError{
        fmt::format("-D{}={} is not supported by Java {}; use the class path or the module path", key, value,
                    jdk_release().number)};
  }
  if (is_module_property(key) || key == specification_version ||
      std::ranges::any_of(identity, [&](auto& entry) { return entry.first == key; }))
    return false;
  if (key == "sun.boot.library.path") {
    // The JDK's own libraries must stay on it.
    draft.set_property(key, fmt::format("{}:{}", *draft.options.property(key), value));
  } else {
    draft.set_property(key, value);
  }
  return true;
}

}  // namespace fermata::vm
