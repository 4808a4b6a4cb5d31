#include "runtime/verification.hpp"

#include "classfile/verifier.hpp"
#include "runtime/access.hpp"
#include "runtime/calls.hpp"
#include "runtime/class_loading.hpp"
#include "runtime/exceptions.hpp"

namespace fermata::vm {
namespace {

constexpr uint16_t first_version_with_stack_maps = 50;

// The verifier works in the blocked state, and comes back only to find a class or its file. What else it
// reads of a loaded class never changes, and the loader keeps that class.
class LoadedHierarchy final : public ClassHierarchy {
 public:
  LoadedHierarchy(JavaThread& thread, Class* klass) : thread_(thread), klass_(klass) {}

  Handle current() override { return klass_; }

  Handle load(std::string_view name) override {
    const RunningScope running(thread_);
    return load_class(thread_, klass_->loader, name);
  }

  Handle superclass(Handle loaded) override { return class_of(loaded)->super; }

  const ClassFile& file_of(Handle loaded) override {
    auto& file = files_[loaded];
    if (file == nullptr) {
      const RunningScope running(thread_);
      file = class_of(loaded)->file;
    }
    return *file;
  }

  bool is_in_current_package(Handle loaded) override { return klass_->is_in_package_of(class_of(loaded)); }

 private:
  static const Class* class_of(Handle loaded) { return static_cast<const Class*>(loaded); }

  JavaThread& thread_;
  Class* klass_;
  std::unordered_map<Handle, std::shared_ptr<const ClassFile>>
      files_;  // An agent may replace them meanwhile.
};

// Throws ClassFileError.
void verify_by_type_checking(JavaThread& thread, Class* klass, const ClassFile& file) {
  LoadedHierarchy hierarchy(thread, klass);
  const BlockedScope blocked(thread);
  verify_class(file, hierarchy);
}

}  // namespace

void verify(JavaThread& thread, Class* klass) {
  const auto file = klass->file;
  verify(thread, klass, *file);
}

void verify(JavaThread& thread, Class* klass, const ClassFile& file) {
  if (is_reflection_accessor(klass)) return;
  if (file.major_version >= first_version_with_stack_maps) {
    try {
      return verify_by_type_checking(thread, klass, file);
    } catch (const ClassFileError& error) {
      // Version 50 alone gets a second chance (JVMS 4.10).
      if (file.major_version != first_version_with_stack_maps) throw_class_file_error(thread, error);
    }
  }
  execution_hooks.verify_by_inference(thread, klass, file);
}

}  // namespace fermata::vm
