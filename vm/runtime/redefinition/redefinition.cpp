// All accesses here are ordered by the stop.
#include "runtime/redefinition/redefinition.hpp"

#include <algorithm>

#include "classfile/code_comparison.hpp"
#include "frames/compiler.hpp"
#include "frames/stack_walk.hpp"
#include "objects/class_history.hpp"
#include "objects/core_classes.hpp"
#include "objects/layout.hpp"
#include "objects/loader.hpp"
#include "runtime/allocation/allocation.hpp"
#include "runtime/allocation/cells.hpp"
#include "runtime/invoke/calls.hpp"
#include "runtime/linking/link_records.hpp"
#include "runtime/loading/shortcuts.hpp"
#include "runtime/redefinition/annotation_pool.hpp"
#include "safepoints/safepoints.hpp"

namespace fermata::vm {
namespace {

// False spares a search.
bool may_have_definitions_to_free = false;
uint32_t redefinition_count = 0;
// Weak global references, by ClassHistory::made_by. Under metadata_lock.
auto& keepers = immortal<std::map<uint32_t, Object**>>();

void for_each_class(FunctionRef<void(Class&)> visit) {
  for (const auto& group : class_groups) {
    for (const auto& klass : group->classes) visit(*klass);
  }
}

uint32_t note_source_file(ClassHistory& history, std::string_view name) {
  auto& names = history.source_files;
  const auto index = static_cast<uint32_t>(std::ranges::find(names, name) - names.begin());
  if (index == names.size()) names.emplace_back(name);
  return index;
}

void hand_over_code(Method& method, Method& copy, const MethodInfo& next) {
  // Others hold on to the name and the descriptor, so those stay in the first file.
  static_cast<Member&>(copy) = method;
  describe_code(copy, *method.info);
  copy.code = method.code;
  // Nothing calls the copy. These two say how a method with its code starts out.
  copy.forbids_shortcuts = method.forbids_shortcuts;
  copy.entry =
      method.is_native() && method.attachment != nullptr ? execution_hooks.bind_native : method.entry.load();
  describe_code(method, next);
  if (stays_native(method, copy)) return;
  copy.attachment = std::move(method.attachment);
  copy.first_instruction = method.first_instruction.exchange(nullptr);
  method.instructions = nullptr;
  copy.reference_maps.pointer = method.reference_maps.pointer.exchange(nullptr);
  method.entry = method.is_native() ? execution_hooks.bind_native : execution_hooks.interpret;
}

bool has_code_of(const Method& method, const Method& copy) {
  return have_equivalent_code(*copy.version->file, *copy.info, *method.holder->file, *method.info);
}

// A method that gets its first code back gets its shortcuts back too.
void choose_shortcuts(Method& method, const Method& first) {
  if (method.is_native() == first.is_native()) method.entry = first.entry.load();
  if (has_code_of(method, first)) {
    method.forbids_shortcuts = first.forbids_shortcuts;
  } else {
    forbid_shortcuts(method);
  }
}

void compare_code(Class& klass) {
  const auto& replaced = klass.history->replaced;
  for (size_t index = 0; index < klass.methods.size(); ++index) {
    Method &method = klass.methods[index], &copy = replaced.back()->methods[index];
    copy.is_equivalent = has_code_of(method, copy);
    if (!copy.is_equivalent) {
      for (const auto& version : replaced) version->methods[index].is_equivalent = false;
    }
    if (klass.loader->is_boot() && !stays_native(method, copy))
      choose_shortcuts(method, klass.history->first().methods[index]);
  }
}

ClassVersion* replace_file(Class& klass, std::unique_ptr<ClassFile> file) {
  ClassHistory& history = *klass.history;
  ClassVersion& version = *history.replaced.emplace_back(std::make_unique<ClassVersion>());
  version.number = history.number++;
  version.earlier_redefinitions = redefinition_count;
  version.made_by = std::exchange(history.made_by, redefinition_count + 1);
  version.source_file = note_source_file(history, klass.file->source_file);
  history.source_file = note_source_file(history, file->source_file);
  version.resolved = std::exchange(klass.resolved, std::vector<std::atomic<void*>>(file->constants.size()));
  klass.resolved[file->this_class] = &klass;
  version.methods = std::vector<Method>(klass.methods.size());
  for (size_t index = 0; const MethodInfo& info : file->methods) {
    // The order seldom changes, and searching for each would be quadratic.
    Method* method = &klass.methods[index++];
    if (method->name != info.name || method->descriptor != info.descriptor)
      method = klass.find_method(info.name, info.descriptor);
    Method& copy = version.methods[method->index()];
    hand_over_code(*method, copy, info);
    copy.version = &version;
  }
  for (size_t index = 0; index < file->fields.size(); ++index)
    klass.fields[index].info = &file->fields[index];
  version.file = std::exchange(klass.file, std::move(file));
  compare_code(klass);
  return &version;
}

// Gives each class a history, or else leaves all as they were.
bool prepare_histories(std::span<ClassChange> changes) {
  const bool fits = std::ranges::all_of(changes, [](const ClassChange& change) {
    auto& history = change.klass->history;
    if (history == nullptr) history = std::make_unique<ClassHistory>();
    const ClassFile& first = history->number != 0 ? *history->first().file : *change.klass->file;
    return renumber_annotations(*change.file, first.constants, history->added_constants);
  });
  for (const ClassChange& change : changes) {
    auto& history = change.klass->history;
    if (!fits && history != nullptr && history->number == 0) history.reset();
  }
  return fits;
}

// For each class that a request changes, the definition that it had before.
using Replaced = std::unordered_map<const Class*, ClassVersion*>;

// The JDK drops the reflection data that it has cached for a class when this count changes.
void expire_reflection_data(const Replaced& replaced) {
  static constinit KnownField<int32_t> count{"java/lang/Class", "classRedefinedCount"};
  for_each_class([&](Class& klass) {
    bool is_affected = std::ranges::any_of(klass.interface_tables, [&](const InterfaceTable& table) {
      return replaced.contains(table.interface);
    });
    for (const Class* ancestor = &klass; ancestor != nullptr && !is_affected; ancestor = ancestor->super)
      is_affected = replaced.contains(ancestor);
    if (is_affected) ++count.atomic(klass.mirror());
  });
}

void keep_frames_in_old_code(JavaThread& thread, const Replaced& replaced) {
  const auto keep = [&](Method*& method) {
    const auto version = replaced.find(method->holder);
    if (version == replaced.end() || method->is_obsolete()) return;
    Method& copy = version->second->methods[method->index()];
    if (!stays_native(*method, copy)) method = &copy;
  };
  for (Frame* frame = thread.stack.top_frame; frame != nullptr; frame = frame->caller) keep(frame->method);
  for_each_compiled_frame(thread.stack, [&](const CompiledFrame& frame) {
    // No other code has the old methods. Relaxed, since the stop orders it.
    if (!frame.code().is_invalid.load(std::memory_order_relaxed)) return;
    frame.mark_for_deoptimization();
    for (int32_t index = frame.site().scope; index >= 0; index = frame.code().scopes[index].caller)
      keep(frame.code().scopes[index].method);
  });
}

// What the definition's constants and call sites have resolved to would otherwise last as long as the class.
void free_cells(Class& klass, const ClassVersion& version) {
  const auto free = [&](HeapSlot* cell) {
    if (cell != nullptr) free_cell(klass.group, cell);
  };
  for (size_t index = 0; index < version.resolved.size(); ++index) {
    const Tag tag = version.file->constants[index].tag;
    if (tag == Tag::string || tag == Tag::method_type || tag == Tag::method_handle || tag == Tag::dynamic)
      free(static_cast<HeapSlot*>(version.resolved[index].load()));
  }
  LinkRecords& records = link_records_of(&klass);
  std::erase_if(records.failures, [&](const auto& entry) {
    if (Pool::version_in(entry.first) != version.number) return false;
    free(entry.second);
    return true;
  });
  std::erase_if(records.calls, [&](const auto& entry) {
    if (Pool::version_in(entry.first) != version.number) return false;
    free(entry.second.adapter_name);
    free(entry.second.appendix);
    return true;
  });
}

void drop_dead_keepers() {
  const std::lock_guard lock(metadata_lock);
  std::erase_if(keepers, [](const auto& entry) {
    if (*entry.second != nullptr) return false;
    weak_global_references.remove(entry.second);
    return true;
  });
}

bool replace_in_stop(std::span<ClassChange> changes) {
  if (!prepare_histories(changes)) return false;
  Replaced replaced;
  for (ClassChange& change : changes) {
    may_have_definitions_to_free |= change.klass->history->number != 0;
    replaced.emplace(change.klass, replace_file(*change.klass, std::move(change.file)));
  }
  ++redefinition_count;
  expire_reflection_data(replaced);
  for_each_thread([&](JavaThread& thread) { keep_frames_in_old_code(thread, replaced); });
  free_unused_definitions();
  return true;
}

}  // namespace

bool replace_class_files(JavaThread& thread, std::span<ClassChange> changes, FunctionRef<void()> afterwards) {
  std::unordered_set<const Class*> classes;
  for (const ClassChange& change : changes) classes.insert(change.klass);
  bool has_succeeded = false;
  pause_compiler(thread, [&] {
    discard_code_of([&](const Method* method) { return classes.contains(method->holder); });
    stop_the_world(thread, "RedefineClasses", [&] {
      has_succeeded = replace_in_stop(changes);
      if (has_succeeded) afterwards();
    });
  });
  return has_succeeded;
}

uint32_t redefinitions_so_far() { return redefinition_count; }

// Threads may race here, and all take the keeper of the first.
Ref keeper_of_definitions(JavaThread& thread, uint32_t made_by) {
  const Ref fresh = new_array(thread, core.object_array, 0);
  const std::lock_guard lock(metadata_lock);
  Object**& slot = keepers[made_by];
  if (slot == nullptr) slot = weak_global_references.add(fresh);
  weak_global_references.refill(slot, fresh);
  return keep_alive(*slot);
}

void free_unused_definitions() {
  assert_world_is_stopped();
  drop_dead_keepers();
  if (!std::exchange(may_have_definitions_to_free, false)) return;
  std::unordered_set<const ClassVersion*> running;
  for_each_thread([&](const JavaThread& thread) {
    for (StackWalk frame(thread.stack); frame; frame.next()) running.insert(frame.method()->version);
  });
  const std::lock_guard lock(metadata_lock);
  for_each_class([&](Class& klass) {
    if (klass.history == nullptr) return;
    std::erase_if(klass.history->replaced, [&](const std::unique_ptr<ClassVersion>& version) {
      // Only running threads copy the pointer, so the count cannot rise meanwhile.
      if (version->number == 0 || running.contains(version.get()) || keepers.contains(version->made_by) ||
          version->file.use_count() > 1)
        return false;
      free_cells(klass, *version);
      return true;
    });
    may_have_definitions_to_free |= klass.history->replaced.size() > 1;
  });
}

}  // namespace fermata::vm
