#include "collector/root_sets.hpp"

#include "frames/compiler.hpp"
#include "objects/loader.hpp"
#include "runtime/classes/loader_constraints.hpp"
#include "runtime/monitors/monitor_table.hpp"

namespace fermata::vm {
namespace {

void forget_dead_modules(const ModuleSet& dead) {
  const auto prune = [&](ModuleSet& set) {
    std::erase_if(set, [&](uint64_t id) { return dead.contains(id); });
  };
  for (const auto& group : class_groups) {
    if (!group->is_marked || group->loader == nullptr) continue;
    for (const auto& module : group->loader->modules) prune(module->reads);
    for (auto& [name, package] : group->loader->packages) prune(package.exported_to);
  }
}

}  // namespace

void visit_global_roots(RootVisitor visit) {
  assert_world_is_stopped();
  strong_global_references.visit(visit);
  visit_inflated_monitors(visit);
}

void visit_young_global_roots(RootVisitor visit) {
  assert_world_is_stopped();
  strong_global_references.visit_young(visit);
  visit_inflated_monitors(visit);
}

void update_weak_roots(RootVisitor update, bool include_old) {
  assert_world_is_stopped();
  if (!include_old) return weak_global_references.visit_young(update);
  weak_global_references.visit(update);
  if (compiler != nullptr) compiler->update_objects(update, /*only_watched=*/false);
}

void forget_dead_classes_everywhere() {
  assert_world_is_stopped();
  ModuleSet dead_modules;
  for (const auto& group : class_groups) {
    if (group->is_marked) continue;
    if (compiler != nullptr) compiler->forget_classes_of(*group);
    if (group->loader == nullptr) continue;
    dead_modules.insert(group->loader->unnamed_module.id);
    for (const auto& module : group->loader->modules) dead_modules.insert(module->id);
  }
  if (dead_modules.empty()) return;
  forget_dead_modules(dead_modules);
  forget_constraints_of_dead_loaders();
}

}  // namespace fermata::vm
