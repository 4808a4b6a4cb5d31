#include "runtime/root_sets.hpp"

#include "objects/loader.hpp"
#include "runtime/compiled_code.hpp"
#include "runtime/loader_constraints.hpp"
#include "runtime/monitors.hpp"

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

void visit_thread_roots(JavaThread& thread, SlotVisitor visit) {
  for (Object** slot : {&thread.object, &thread.pending_exception, &thread.asynchronous_exception,
                        &thread.contended_monitor, &thread.awaited_monitor}) {
    visit(slot);
  }
  for (Root* root = thread.roots; root != nullptr; root = root->next()) visit(root->slot());
  for (HeldMonitor& held : thread.held_monitors) visit(&held.object);
  for (CriticalSection& section : thread.critical_sections) visit(&section.array);
  thread.local_references.visit(visit);
}

void visit_global_roots(SlotVisitor visit) {
  strong_global_references.visit(visit);
  visit_inflated_monitors(visit);
}

void update_weak_roots(SlotVisitor update, bool include_old) {
  weak_global_references.visit(update);
  if (include_old && compiler != nullptr) compiler->update_objects(update);
}

void forget_dead_classes_everywhere() {
  if (compiler != nullptr) compiler->forget_dead_classes();
  ModuleSet dead_modules;
  for (const auto& group : class_groups) {
    if (group->is_marked || group->loader == nullptr) continue;
    dead_modules.insert(group->loader->unnamed_module.id);
    for (const auto& module : group->loader->modules) dead_modules.insert(module->id);
  }
  if (dead_modules.empty()) return;
  forget_dead_modules(dead_modules);
  forget_constraints_of_dead_loaders();
}

}  // namespace fermata::vm
