#include "service/recorder/retransformation.hpp"

#include <algorithm>

#include "runtime/allocation/allocation.hpp"
#include "runtime/allocation/metaspace.hpp"
#include "runtime/classes/loaders.hpp"
#include "runtime/invoke/calls.hpp"
#include "runtime/linking/initialization.hpp"
#include "runtime/linking/verification.hpp"
#include "runtime/redefinition/redefinition.hpp"
#include "service/agents/class_shape.hpp"
#include "service/agents/core/environment.hpp"
#include "service/agents/execution/watches.hpp"
#include "service/recorder/dialect.hpp"
#include "service/recorder/event_classes.hpp"

namespace fermata::vm::recorder {
namespace {

[[noreturn]] void refuse(JavaThread& thread, const Class& klass) {
  throw_new(thread, "java/lang/RuntimeException",
            "Flight Recorder could not instrument " + klass.external_name());
}

std::vector<uint8_t> instrumented(JavaThread& thread, Class& klass, const ClassFile& file) {
  constexpr const char* upcalls = "jdk/jfr/internal/JVMUpcalls";
  static constinit KnownMethod with_one_flag{upcalls, "onRetransform", "(JZLjava/lang/Class;[B)[B"},
      with_two_flags{upcalls, "onRetransform", "(JZZLjava/lang/Class;[B)[B"};
  const int64_t id = type_id_of(thread, klass);
  const Root mirror(thread, klass.mirror());
  const Root given(thread, new_byte_array(thread, file.bytes));
  // The JDK reads neither flag.
  const Ref result = dialect().retransforms_with_two_flags
                         ? with_two_flags.call<Ref>(thread, id, false, false, mirror, given)
                         : with_one_flag.call<Ref>(thread, id, false, mirror, given);
  return {result->elements<uint8_t>(), result->elements<uint8_t>() + result->length};
}

// Null if the JDK leaves the class as it is. It starts from the current file, and so keeps an agent's
// changes.
std::unique_ptr<ClassFile> replacement_for(JavaThread& thread, Class& klass) {
  const std::shared_ptr<ClassFile> current = klass.file;
  std::vector<uint8_t> bytes = instrumented(thread, klass, *current);
  if (bytes == current->bytes) return nullptr;
  const ParseOptions how = parse_options_for(klass.loader, klass.name);
  std::unique_ptr<ClassFile> file;
  try {
    const BlockedScope blocked(thread);
    file = parse_class_file(std::move(bytes), how);
    jvmti::require_same_shape(*current, *file);
  } catch (const ClassFileError& error) {
    throw_class_file_error(thread, error);
  } catch (const jvmti::Refusal&) {
    refuse(thread, klass);
  }
  file->untransformed_bytes = current->untransformed_bytes;
  link_class(thread, &klass);
  if (is_verified(klass.loader)) verify(thread, &klass, *file);
  charge_metaspace(thread, *file);
  return file;
}

}  // namespace

// The JDK's method is synchronized, and its array keeps the classes loaded.
void retransform_classes(JavaThread& thread, Handle classes) {
  std::vector<ClassChange> changes;
  for (int32_t index = 0; index < classes->length; ++index) {
    Class* const klass = class_of_mirror(load_element(classes, index));
    if (klass->file == nullptr || std::ranges::count(changes, klass, &ClassChange::klass) != 0) continue;
    if (auto file = replacement_for(thread, *klass)) changes.push_back({klass, std::move(file)});
  }
  if (changes.empty()) return;
  const auto clear_breakpoints = [&] {
    for (const ClassChange& change : changes) jvmti::clear_breakpoints_in(*change.klass);
  };
  if (!replace_class_files(thread, changes, clear_breakpoints)) refuse(thread, *changes.front().klass);
}

}  // namespace fermata::vm::recorder
