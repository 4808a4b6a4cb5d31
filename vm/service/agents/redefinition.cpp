// RedefineClasses and RetransformClasses. All the new class files are checked first, and then one stop puts
// all of them in place, so a request succeeds or fails as a whole.
#include "runtime/redefinition.hpp"

#include <fmt/core.h>

#include "objects/class_history.hpp"
#include "runtime/compiled_code.hpp"
#include "runtime/initialization.hpp"
#include "runtime/safepoints.hpp"
#include "runtime/verification.hpp"
#include "service/agents/class_shape.hpp"
#include "service/agents/stepping.hpp"
#include "service/agents/transformation.hpp"
#include "support/log.hpp"
#include "support/options.hpp"

namespace fermata::vm::jvmti {
namespace {

struct Request {
  Class* klass;
  std::vector<uint8_t> bytes;
};

bool is_modifiable(const Class& klass) { return klass.file != nullptr && !klass.is_hidden; }

Class& modifiable_class(jclass reference) {
  Class& klass = checked_class(reference);
  require(is_modifiable(klass), JVMTI_ERROR_UNMODIFIABLE_CLASS);
  return klass;
}

// An agent's bytes are checked even for a class of the boot loader.
std::unique_ptr<ClassFile> parse(JavaThread& thread, const Class& klass, std::vector<uint8_t> bytes) {
  const ParseOptions how{klass.name, false, is_privileged(klass.loader), options.enable_preview};
  try {
    const BlockedScope blocked(thread);
    return parse_class_file(std::move(bytes), how);
  } catch (const ClassFileError& error) {
    const bool is_too_new = std::string_view(error.java_class).ends_with("UnsupportedClassVersionError");
    throw Refusal{is_too_new ? JVMTI_ERROR_UNSUPPORTED_VERSION : JVMTI_ERROR_INVALID_CLASS_FORMAT};
  }
}

void verify_both(JavaThread& thread, Class& klass, const ClassFile& next) {
  try {
    link_class(thread, &klass);
    if (options.verification != Verification::none) verify_replacement(thread, &klass, next);
  } catch (const JavaException&) {
    if (!is_instance_of(thread.pending_exception, errors::linkage)) throw;
    take_pending_exception(thread);
    throw Refusal{JVMTI_ERROR_FAILS_VERIFICATION};
  }
}

void redefine(JavaThread& thread, std::vector<Request> requests, bool is_retransformation) {
  std::vector<ClassChange> changes;
  for (Request& request : requests) {
    Class& klass = *request.klass;
    std::vector<uint8_t> original = transform_again(thread, klass, is_retransformation, request.bytes);
    std::unique_ptr<ClassFile> file = parse(thread, klass, std::move(request.bytes));
    file->untransformed_bytes = std::move(original);
    require_same_shape(*klass.file, *file);
    verify_both(thread, klass, *file);
    changes.push_back({&klass, std::move(file)});
  }
  if (changes.empty()) return;
  const auto replace = [&] {
    stop_the_world(thread, "RedefineClasses", [&] {
      for (const ClassChange& change : changes) clear_breakpoints_in(*change.klass);
      replace_class_files(changes);
    });
  };
  compiler != nullptr ? compiler->without_compiled_code(thread, replace) : replace();
  if (!is_logged(LogTopic::class_redefinition)) return;
  for (const ClassChange& change : changes) {
    const std::string line = fmt::format("redefined name={}, count={}", change.klass->external_name(),
                                         change.klass->history->number);
    const BlockedScope blocked(thread);
    write_log(LogTopic::class_redefinition, line);
  }
}

template <typename T>
std::span<const T> checked_list(jint count, const T* elements) {
  require(count >= 0, JVMTI_ERROR_ILLEGAL_ARGUMENT);
  return {&checked(elements), static_cast<size_t>(count)};
}

void redefine_classes(JavaThread& thread, Environment& environment, jint count,
                      const jvmtiClassDefinition* definitions) {
  require_capability(capabilities_of(environment).can_redefine_classes);
  std::vector<Request> requests;
  for (const auto& [reference, size, bytes] : checked_list(count, definitions)) {
    const std::span content = checked_list(size, bytes);
    requests.push_back({&modifiable_class(reference), {content.begin(), content.end()}});
  }
  redefine(thread, std::move(requests), false);
}

void retransform_classes(JavaThread& thread, Environment& environment, jint count, const jclass* classes) {
  require_capability(capabilities_of(environment).can_retransform_classes);
  std::vector<Request> requests;
  for (const jclass reference : checked_list(count, classes)) {
    Class& klass = modifiable_class(reference);
    const ClassFile& file = *klass.file;
    requests.push_back({&klass, file.untransformed_bytes.empty() ? file.bytes : file.untransformed_bytes});
  }
  redefine(thread, std::move(requests), true);
}

void test_modifiable(JavaThread&, Environment&, jclass reference, jboolean* result) {
  checked(result) = is_modifiable(checked_class(reference));
}

}  // namespace

void add_redefinition_functions(jvmtiInterface_1_& table) {
  table.RedefineClasses = entry<redefine_classes>;
  table.RetransformClasses = entry<retransform_classes>;
  table.IsModifiableClass = entry<test_modifiable>;
}

}  // namespace fermata::vm::jvmti
