#include "service/agents/class_shape.hpp"

#include <algorithm>
#include <map>

#include "service/agents/core/environment.hpp"

namespace fermata::vm::jvmti {
namespace {

using Names = std::vector<std::string_view>;

// An index of 0 stands for no class.
Names names_in(const ClassFile& file, const std::vector<uint16_t>& indices) {
  Names names(indices.size());
  std::ranges::transform(indices, names.begin(),
                         [&](uint16_t index) { return index != 0 ? file.constants.text_of(index) : ""; });
  return names;
}

Names sorted(Names names) {
  std::ranges::sort(names);
  return names;
}

auto hierarchy_of(const ClassFile& file) {
  return std::pair(names_in(file, {file.super_class}), names_in(file, file.interfaces));
}

auto attributes_of(const ClassFile& file) {
  Names components;
  for (const RecordComponent& each : file.record_components.value_or(std::vector<RecordComponent>()))
    components.insert(components.end(), {each.name, each.descriptor});
  return std::tuple(names_in(file, {file.nest_host}), sorted(names_in(file, file.nest_members)),
                    sorted(names_in(file, file.permitted_subclasses.value_or(std::vector<uint16_t>()))),
                    file.record_components.has_value(), components);
}

// Their order is free, and so is which are native.
void require_same_methods(const ClassFile& current, const ClassFile& next) {
  std::map<std::pair<std::string_view, std::string_view>, uint16_t> flags;
  for (const MethodInfo& method : current.methods) flags[{method.name, method.descriptor}] = method.flags;
  for (const MethodInfo& method : next.methods) {
    const auto known = flags.extract({method.name, method.descriptor});
    require(!known.empty(), JVMTI_ERROR_UNSUPPORTED_REDEFINITION_METHOD_ADDED);
    require(((known.mapped() ^ method.flags) & ~access::is_native) == 0,
            JVMTI_ERROR_UNSUPPORTED_REDEFINITION_METHOD_MODIFIERS_CHANGED);
  }
  require(flags.empty(), JVMTI_ERROR_UNSUPPORTED_REDEFINITION_METHOD_DELETED);
}

}  // namespace

void require_same_shape(const ClassFile& current, const ClassFile& next) {
  const auto is_same_field = [](const FieldInfo& left, const FieldInfo& right) {
    return left.name == right.name && left.descriptor == right.descriptor && left.flags == right.flags;
  };
  require(current.name() == next.name(), JVMTI_ERROR_NAMES_DONT_MATCH);
  require(hierarchy_of(current) == hierarchy_of(next),
          JVMTI_ERROR_UNSUPPORTED_REDEFINITION_HIERARCHY_CHANGED);
  require(current.flags == next.flags, JVMTI_ERROR_UNSUPPORTED_REDEFINITION_CLASS_MODIFIERS_CHANGED);
  require(attributes_of(current) == attributes_of(next),
          JVMTI_ERROR_UNSUPPORTED_REDEFINITION_CLASS_ATTRIBUTE_CHANGED);
  require(std::ranges::equal(current.fields, next.fields, is_same_field),
          JVMTI_ERROR_UNSUPPORTED_REDEFINITION_SCHEMA_CHANGED);
  require_same_methods(current, next);
}

}  // namespace fermata::vm::jvmti
