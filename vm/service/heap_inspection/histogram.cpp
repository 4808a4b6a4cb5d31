#include "service/heap_inspection/histogram.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "service/heap_inspection/reachable_objects.hpp"

namespace fermata::vm::service {
namespace {

struct Population {
  Class* klass = nullptr;
  size_t instances = 0, bytes = 0;
};

// The largest first.
std::pmr::vector<Population> take_census(const HeapSnapshot& snapshot) {
  std::pmr::unordered_map<Class*, Population> by_class;
  const ReachableObjects objects(snapshot, [&](Object* object) {
    Population& population = by_class[object->klass()];
    ++population.instances;
    population.bytes += size_with_statics(object);
  });
  std::pmr::vector<Population> census;
  for (const auto& [klass, population] : by_class)
    census.push_back({klass, population.instances, population.bytes});
  std::ranges::sort(census, [](const Population& left, const Population& right) {
    return left.bytes != right.bytes ? left.bytes > right.bytes : left.klass->name < right.klass->name;
  });
  return census;
}

// The name is that of Class::external_name, which would call malloc.
void describe_class(Class& klass, std::pmr::string& text) {
  std::ranges::replace_copy(klass.name, std::back_inserter(text), '/', '.');
  if (klass.element()->is_hidden) text[text.rfind('+')] = '/';
  const Module& module = *klass.module;
  if (!module.is_named()) return;
  fmt::format_to(std::back_inserter(text), " ({}{}{})", module.name, module.version.empty() ? "" : "@",
                 module.version);
}

}  // namespace

void write_histogram(const HeapSnapshot& snapshot, std::pmr::string& text) {
  const auto out = std::back_inserter(text);
  fmt::format_to(out, " num     #instances         #bytes  class name (module)\n{:-<55}\n", "");
  Population total;
  for (size_t rank = 0; const Population& population : take_census(snapshot)) {
    fmt::format_to(out, "{:4}: {:13}  {:13}  ", ++rank, population.instances, population.bytes);
    describe_class(*population.klass, text);
    text += '\n';
    total.instances += population.instances;
    total.bytes += population.bytes;
  }
  fmt::format_to(out, "Total {:13}  {:13}\n", total.instances, total.bytes);
}

}  // namespace fermata::vm::service
