// All accesses here are ordered by the stop.
#include "runtime/redefinition.hpp"

#include <algorithm>

#include "objects/class_history.hpp"
#include "objects/layout.hpp"
#include "objects/loader.hpp"
#include "runtime/compiled_code.hpp"
#include "runtime/handles.hpp"
#include "runtime/safepoints.hpp"

namespace fermata::vm {
namespace {

void hand_over_code(Method& method, Method& copy, const MethodInfo& next) {
  describe_method(copy, method.holder, *method.info);
  copy.code = method.code;
  copy.is_never_compiled = true;
  describe_method(method, method.holder, next);
  if (method.is_native()) return;
  copy.attachment = std::move(method.attachment);
  copy.first_instruction = method.first_instruction.exchange(nullptr);
  method.instructions = nullptr;
  copy.reference_maps.pointer = method.reference_maps.pointer.exchange(nullptr);
}

void replace_file(Class& klass, std::unique_ptr<ClassFile> file) {
  auto version = std::make_unique<ClassVersion>();
  if (klass.history == nullptr) klass.history = std::make_unique<ClassHistory>();
  version->number = klass.history->number++;
  version->replaced_at = redefinition_count;
  version->resolved = std::exchange(klass.resolved, std::vector<std::atomic<void*>>(file->constants.size()));
  klass.resolved[file->this_class] = &klass;
  version->methods = std::vector<Method>(klass.methods.size());
  for (const MethodInfo& info : file->methods) {
    Method& method = *klass.find_method(info.name, info.descriptor);
    Method& copy = version->methods[method.index()];
    hand_over_code(method, copy, info);
    copy.version = version.get();
  }
  for (size_t index = 0; index < file->fields.size(); ++index)
    klass.fields[index].info = &file->fields[index];
  version->file = std::exchange(klass.file, std::move(file));
  klass.history->replaced.push_back(std::move(version));
}

// The JDK drops the reflection data that it has cached for a class when this count changes.
void expire_reflection_data(std::span<const ClassChange> changes) {
  static constinit KnownField<int32_t> count{"java/lang/Class", "classRedefinedCount"};
  for (const auto& group : class_groups) {
    for (const auto& klass : group->classes) {
      if (std::ranges::any_of(changes,
                              [&](const ClassChange& change) { return klass->is_subtype_of(change.klass); }))
        ++count.atomic(klass->mirror());
    }
  }
}

void keep_frames_in_old_code(JavaThread& thread, uint32_t count_before) {
  for (Frame* frame = thread.top_frame; frame != nullptr; frame = frame->caller) {
    if (frame->is_interpreted()) frame->method = method_as_of(frame->method, count_before);
  }
  for_each_compiled_frame(thread, [&](const CompiledFrame& frame) {
    frame.doom();
    for (int32_t index = frame.site().scope; index >= 0;) {
      Scope& scope = frame.code().scopes[index];
      scope.method = method_as_of(scope.method, count_before);
      index = scope.caller;
    }
  });
}

}  // namespace

void replace_class_files(std::span<ClassChange> changes) {
  const uint32_t count_before = redefinition_count++;
  for (ClassChange& change : changes) replace_file(*change.klass, std::move(change.file));
  expire_reflection_data(changes);
  for_each_thread([&](JavaThread& thread) { keep_frames_in_old_code(thread, count_before); });
}

Method* method_as_of(Method* method, uint32_t count) {
  if (method->is_obsolete() || method->is_native() || method->holder->history == nullptr) return method;
  const auto& versions = method->holder->history->replaced;
  const auto version =
      std::ranges::upper_bound(versions, count, {}, [](const auto& each) { return each->replaced_at; });
  return version != versions.end() ? &(*version)->methods[method->index()] : method;
}

}  // namespace fermata::vm
