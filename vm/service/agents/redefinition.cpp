// RedefineClasses and RetransformClasses. All the new class files are checked first, and then one stop puts
// all of them in place, so a request succeeds or fails as a whole.
#include "runtime/redefinition/redefinition.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <condition_variable>

#include "logging/log.hpp"
#include "objects/class_history.hpp"
#include "options/options.hpp"
#include "runtime/allocation/metaspace.hpp"
#include "runtime/classes/loaders.hpp"
#include "runtime/linking/initialization.hpp"
#include "runtime/linking/verification.hpp"
#include "service/agents/class_shape.hpp"
#include "service/agents/execution/watches.hpp"
#include "service/agents/transformation.hpp"
#include "threads/blocked_output.hpp"

namespace fermata::vm::jvmti {
namespace {

struct Request {
  Class* klass;
  std::optional<Bytes> bytes;  // None for a retransformation.
};

bool is_modifiable(const Class& klass) { return klass.file != nullptr && !klass.is_hidden; }

Class& modifiable_class(jclass reference) {
  Class& klass = checked_class(reference);
  require(is_modifiable(klass), JVMTI_ERROR_UNMODIFIABLE_CLASS);
  require(klass.state != erroneous,
          JVMTI_ERROR_INVALID_CLASS);  // Pairs with the store that ends initialization.
  return klass;
}

// An agent's bytes are checked even for a class of the boot loader.
std::unique_ptr<ClassFile> parse(JavaThread& thread, const Class& klass, std::vector<uint8_t> bytes) {
  const ParseOptions how = parse_options_for(klass.loader, klass.name);
  try {
    const BlockedScope blocked(thread);
    return parse_class_file(std::move(bytes), how);
  } catch (const ClassFileError& error) {
    const bool is_too_new = std::string_view(error.java_class).ends_with("UnsupportedClassVersionError");
    throw Refusal{is_too_new ? JVMTI_ERROR_UNSUPPORTED_VERSION : JVMTI_ERROR_INVALID_CLASS_FORMAT};
  }
}

// Runs `work`, and turns what it throws into an error. Running out of memory has one of its own.
void refusing_with(JavaThread& thread, FunctionRef<void()> work, FunctionRef<jvmtiError(Ref)> error_for) {
  try {
    work();
  } catch (const JavaException&) {
    if (is_instance_of(thread.exceptions.pending, errors::out_of_memory)) throw;
    throw Refusal{error_for(take_pending_exception(thread))};
  }
}

// No change of supertypes is allowed, but ones that no class could have get the errors of a definition.
void check_supertypes(JavaThread& thread, const Class& klass, const ClassFile& next) {
  const auto check = [&](uint16_t index, bool as_interface) {
    const Class* super = load_class(thread, klass.loader, next.constants.text_of(index));
    require(super->is_interface() == as_interface && !super->is_final(), JVMTI_ERROR_FAILS_VERIFICATION);
  };
  const auto check_all = [&] {
    for (const uint16_t index : next.interfaces) check(index, true);
    if (next.super_class != 0) check(next.super_class, false);
  };
  refusing_with(thread, check_all, [](Ref failure) {
    return is_instance_of(failure, errors::no_class_definition) ? JVMTI_ERROR_NAMES_DONT_MATCH
                                                                : JVMTI_ERROR_FAILS_VERIFICATION;
  });
}

void link_and_verify(JavaThread& thread, Class& klass, const ClassFile& next) {
  refusing_with(
      thread, [&] { link_class(thread, &klass); },
      [](Ref failure) {
        return is_instance_of(failure, errors::no_class_definition) ? JVMTI_ERROR_INVALID_CLASS
                                                                    : JVMTI_ERROR_INTERNAL;
      });
  if (options.verification == Verification::none) return;
  refusing_with(
      thread, [&] { verify(thread, &klass, next); }, [](Ref) { return JVMTI_ERROR_FAILS_VERIFICATION; });
}

// Makes requests for one class take turns, or a retransformation could undo a redefinition that ended after
// it had read the class's bytes. A transformer may make a request of its own.
class Turn {
 public:
  Turn(JavaThread& thread, std::span<const Request> requests) {
    const BlockedScope blocked(thread);
    std::unique_lock guard(lock);
    ended.wait(guard, [&] {
      return std::ranges::all_of(requests, [&](const Request& request) {
        const auto owner = owners.find(request.klass);
        return owner == owners.end() || owner->second == &thread;
      });
    });
    for (const Request& request : requests) {
      if (owners.emplace(request.klass, &thread).second) taken_.push_back(request.klass);
    }
  }

  ~Turn() {
    const std::lock_guard guard(lock);
    for (const Class* klass : taken_) owners.erase(klass);
    ended.notify_all();
  }

  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;

 private:
  static inline Mutex<LockRank::redefinition_turns> lock;  // Its holder reaches no safepoint.
  static inline auto& ended = immortal<std::condition_variable_any>();
  static inline auto& owners = immortal<std::unordered_map<const Class*, const JavaThread*>>();

  std::vector<const Class*> taken_;
};

std::unique_ptr<ClassFile> checked_replacement(JavaThread& thread, Class& klass, const Request& request) {
  const bool is_retransformation = !request.bytes.has_value();
  const auto current = klass.file;
  const Bytes given = !is_retransformation                   ? *request.bytes
                      : current->untransformed_bytes.empty() ? Bytes(current->bytes)
                                                             : Bytes(current->untransformed_bytes);
  std::vector<uint8_t> bytes(given.begin(), given.end());
  Untransformed original = transform_again(thread, klass, is_retransformation, bytes);
  std::unique_ptr<ClassFile> file = parse(thread, klass, std::move(bytes));
  if (original) file->untransformed_bytes = std::move(*original);
  check_supertypes(thread, klass, *file);
  require_same_shape(*current, *file);
  link_and_verify(thread, klass, *file);
  charge_metaspace(thread, *file);
  return file;
}

void log_redefinition(JavaThread& thread, const Class& klass) {
  const std::string line =
      fmt::format("redefined name={}, count={}", klass.external_name(), klass.history->number);
  write_log_blocked(thread, LogTopic::class_redefinition, line);
}

void redefine(JavaThread& thread, std::span<const Request> requests) {
  if (requests.empty()) return;
  const LocalScope keeps_classes(thread);  // The agent's references may be weak.
  for (const Request& request : requests) thread.handles.locals.add(request.klass->mirror());
  const Turn turn(thread, requests);
  std::vector<ClassChange> changes;
  std::unordered_map<const Class*, size_t> places;  // The last request for a class counts.
  for (const Request& request : requests) {
    const size_t place = places.emplace(request.klass, changes.size()).first->second;
    changes.resize(places.size());
    changes[place] = {request.klass, checked_replacement(thread, *request.klass, request)};
  }
  const auto clear_breakpoints = [&] {
    for (const ClassChange& change : changes) clear_breakpoints_in(*change.klass);
  };
  require(replace_class_files(thread, changes, clear_breakpoints), JVMTI_ERROR_INTERNAL);
  if (!is_logged(LogTopic::class_redefinition)) return;
  for (const ClassChange& change : changes) log_redefinition(thread, *change.klass);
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
    checked_class(reference);
    require(size > 0, JVMTI_ERROR_INVALID_CLASS_FORMAT);
    const Bytes content = checked_list(size, bytes);
    requests.push_back({&modifiable_class(reference), content});
  }
  redefine(thread, requests);
}

void retransform_classes(JavaThread& thread, Environment& environment, jint count, const jclass* classes) {
  require_capability(capabilities_of(environment).can_retransform_classes);
  std::vector<Request> requests;
  for (const jclass reference : checked_list(count, classes)) {
    requests.push_back({&modifiable_class(reference), {}});
  }
  redefine(thread, requests);
}

void test_modifiable(JavaThread&, Environment&, jclass reference, jboolean* result) {
  checked(result) = is_modifiable(checked_class(reference));
}

}  // namespace

void add_redefinition_functions(jvmtiInterface_1_& table) {
  table.RedefineClasses = entry<redefine_classes, Phases::live>;
  table.RetransformClasses = entry<retransform_classes, Phases::live>;
  table.IsModifiableClass = entry<test_modifiable, Phases::start_or_live>;
}

}  // namespace fermata::vm::jvmti
