#include "runtime/linking/verification.hpp"

#include "classfile/bytecode.hpp"
#include "classfile/verifier.hpp"
#include "runtime/classes/class_access.hpp"
#include "runtime/exceptions/exceptions.hpp"
#include "runtime/invoke/calls.hpp"
#include "runtime/loading/class_loading.hpp"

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

// An agent may change Object.<init>, whose returns register what local 0 holds for finalization.
void require_constructor_to_keep_receiver(JavaThread& thread, const ClassFile& file) {
  for (const MethodInfo& method : file.methods) {
    if (method.name != "<init>") continue;
    const Bytes bytecode = method.code.bytecode;
    for (uint32_t bci = 0; bci < bytecode.size(); bci += instruction_length(bytecode, bci)) {
      const auto access = local_access_at(bytecode, bci);
      if (access && access->kind == LocalAccess::store && access->slot == 0)
        throw_new(thread, "java/lang/VerifyError", "Object.<init> overwrites local 0");
    }
  }
}

void verify_code(JavaThread& thread, Class* klass, const ClassFile& file) {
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

}  // namespace

void verify(JavaThread& thread, Class* klass) {
  const auto file = klass->file;
  verify(thread, klass, *file);
}

void verify(JavaThread& thread, Class* klass, const ClassFile& file) {
  if (is_reflection_accessor(klass)) return;
  verify_code(thread, klass, file);
  if (klass->super == nullptr) require_constructor_to_keep_receiver(thread, file);
}

}  // namespace fermata::vm
