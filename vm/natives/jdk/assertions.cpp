// What -ea, -da and their kin say, as Class and ClassLoader ask for it.
#include "natives/builtin.hpp"
#include "natives/java_values.hpp"
#include "objects/core_classes.hpp"
#include "objects/loader.hpp"
#include "options/options.hpp"
#include "runtime/allocation/allocation.hpp"
#include "runtime/invoke/calls.hpp"

namespace fermata::vm {
namespace {

Ref retrieve_directives(JavaThread& thread) {
  static constexpr const char* holder = "java/lang/AssertionStatusDirectives";
  static constinit KnownClass directives_class{holder};
  static constinit KnownField<Ref> classes{holder, "classes"}, class_enabled{holder, "classEnabled"},
      packages{holder, "packages"}, package_enabled{holder, "packageEnabled"};
  static constinit KnownField<bool> enabled_by_default{holder, "deflt"};
  const Root directives(thread, new_instance(thread, directives_class.get(thread)));
  for (const bool is_package : {false, true}) {
    std::vector<std::string> names;
    for (const AssertionRule& rule : options.assertion_rules) {
      if (rule.is_package == is_package) names.push_back(rule.name);
    }
    (is_package ? packages : classes).set(directives, new_string_array(thread, names));
    const Ref enabled =
        new_array(thread, primitive_array_class(Type::boolean), static_cast<int32_t>(names.size()));
    bool* next = enabled->elements<bool>();
    for (const AssertionRule& rule : options.assertion_rules) {
      if (rule.is_package == is_package) *next++ = rule.enabled;
    }
    (is_package ? package_enabled : class_enabled).set(directives, enabled);
  }
  enabled_by_default.set(directives, options.user_assertions);
  return directives;
}

constexpr Builtin loader_methods[] = {builtin<retrieve_directives>("retrieveDirectives")};

bool applies_to(const AssertionRule& rule, std::string_view class_name) {
  if (!rule.is_package) return class_name == rule.name;
  if (rule.name.empty()) return class_name.find('.') == std::string_view::npos;
  return class_name.starts_with(rule.name) && class_name.substr(rule.name.size()).starts_with('.');
}

// The most specific rule wins, and of equal ones the last.
bool desired_assertion_status(JavaThread&, Class& klass) {
  if (klass.file == nullptr) return false;
  const AssertionRule* best = nullptr;
  for (const AssertionRule& rule : options.assertion_rules) {
    if (!applies_to(rule, klass.external_name())) continue;
    if (best == nullptr || rule.name.size() >= best->name.size()) best = &rule;
  }
  if (best != nullptr) return best->enabled;
  return klass.loader->is_boot() ? options.system_assertions : options.user_assertions;
}

constexpr Builtin class_methods[] = {builtin<desired_assertion_status>("desiredAssertionStatus0")};

}  // namespace

extern const BuiltinClass class_assertions_builtins{"java/lang/Class", class_methods};
extern const BuiltinClass loader_assertions_builtins{"java/lang/ClassLoader", loader_methods};

}  // namespace fermata::vm
