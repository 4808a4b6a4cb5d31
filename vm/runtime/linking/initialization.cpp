// Class::state is also the futex on which threads wait for another's initialization. Its acquire loads pair
// with the release store in end_initialization().
#include "runtime/linking/initialization.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "objects/core_classes.hpp"
#include "objects/inheritance.hpp"
#include "objects/loader.hpp"
#include "options/options.hpp"
#include "runtime/allocation/allocation.hpp"
#include "runtime/allocation/cells.hpp"
#include "runtime/allocation/strings.hpp"
#include "runtime/classes/loader_constraints.hpp"
#include "runtime/classes/loaders.hpp"
#include "runtime/invoke/calls.hpp"
#include "runtime/invoke/stack_trace.hpp"
#include "runtime/linking/class_preparation.hpp"
#include "runtime/linking/link_records.hpp"
#include "runtime/linking/resolution.hpp"
#include "runtime/linking/verification.hpp"
#include "runtime/loading/class_loading.hpp"
#include "threads/events.hpp"
#include "threads/thread_fields.hpp"

namespace fermata::vm {
namespace {

constinit KnownMethod error_with_cause{"java/lang/ExceptionInInitializerError", "<init>",
                                       "(Ljava/lang/Throwable;)V"};
constinit KnownMethod error_with_message{"java/lang/ExceptionInInitializerError", "<init>",
                                         "(Ljava/lang/String;)V"};

// No constant has this index, so it is free for the failure of the class itself.
constexpr uint64_t initialization_failure_key = 0;

void end_initialization(Class* klass, ClassState state) {
  // Pairs with the load in claim_initialization().
  klass->initializer.store(nullptr, std::memory_order_relaxed);
  // Sequentially consistent with the waiter's increment: either it sees this state, or we see it waiting.
  klass->state.store(state);
  if (klass->initialization_waiters.load() != 0) futex_wake(klass->state);
}

[[noreturn]] void throw_erroneous(JavaThread& thread, Class* klass) {
  Root cause(thread);
  {
    const std::lock_guard lock(metadata_lock);
    const auto& failures = link_records_of(klass).failures;
    if (const auto entry = failures.find(initialization_failure_key); entry != failures.end())
      cause.set(load_reference(entry->second));
  }
  throw_new(thread, errors::no_class_definition, "Could not initialize class " + klass->external_name(),
            cause);
}

// False if there is nothing for this thread to do.
bool claim_initialization(JavaThread& thread, Class* klass) {
  for (;;) {
    uint32_t state = linked;
    if (klass->state.compare_exchange_strong(state, being_initialized, std::memory_order_acquire)) {
      // Relaxed: a thread only ever looks for itself here.
      klass->initializer.store(&thread, std::memory_order_relaxed);
      return true;
    }
    if (state == erroneous) throw_erroneous(thread, klass);
    if (state == initialized || klass->initializer.load(std::memory_order_relaxed) == &thread) return false;
    const BlockedScope blocked(thread);
    klass->initialization_waiters.fetch_add(1);  // Pairs with the load in end_initialization().
    futex_wait(klass->state, being_initialized);
  }
}

// The mirror has had the numbers from the start.
void set_constant_strings(JavaThread& thread, Class* klass) {
  for (const Field& field : klass->fields) {
    thread.poll();
    if (field.info == nullptr || field.info->constant_value == 0 || field.type != Type::reference) continue;
    Object* string = load_reference(resolve_constant_cell(thread, klass, field.info->constant_value));
    store_reference(klass->mirror()->slot_at(field.offset), string);
  }
}

// `current` is left at the supertype whose initialization throws.
void initialize_supertypes(JavaThread& thread, Class* klass, const Class*& current) {
  if (klass->is_interface()) return;
  const auto initialize = [&](Class* supertype) {
    current = supertype;
    initialize_class(thread, supertype);
    thread.poll();
  };
  if (klass->super != nullptr) initialize(klass->super);
  if (klass->interfaces.empty()) return;
  std::vector<Class*> interfaces;
  {
    const BlockedScope blocked(thread);
    interfaces = superinterfaces_to_initialize(klass);
  }
  std::ranges::for_each(interfaces, initialize);
}

// Later attempts name the first failure as their cause.
void remember_failure(JavaThread& thread, Class* klass, Handle failure) {
  const Root message(
      thread,
      new_string(thread, fmt::format("Exception {} [in thread \"{}\"]", describe_throwable(failure),
                                     to_modified_utf8(thread_fields::name.get(thread.current_object)))));
  const Root record(thread, error_with_message.construct(thread, message));
  copy_stack_trace(failure, record);
  HeapSlot* cell = new_cell(thread, klass->group, record);
  const std::lock_guard lock(metadata_lock);
  link_records_of(klass).failures.emplace(initialization_failure_key, cell);
}

[[noreturn]] void fail_initialization(JavaThread& thread, Class* klass) {
  const Root failure(thread, take_pending_exception(thread));
  try {
    if (thread.object != nullptr) remember_failure(thread, klass, failure);
  } catch (const JavaException&) {
    take_pending_exception(thread);  // No stack or heap is left for it; the first failure matters more.
  }
  end_initialization(klass, erroneous);
  if (is_instance_of(failure, "java/lang/Error")) throw_object(thread, failure);
  throw_object(thread, error_with_cause.construct(thread, failure));
}

}  // namespace

void link_class(JavaThread& thread, Class* klass) {
  note_possible_safepoint();
  if (klass->state.load(std::memory_order_acquire) != loaded) return;
  check_native_stack(thread);
  if (klass->super != nullptr) link_class(thread, klass->super);
  for (Class* interface : klass->interfaces) {
    link_class(thread, interface);
    thread.poll();
  }
  // Threads that race here each verify, and agree.
  if (is_verified(klass->loader)) verify(thread, klass);
  constrain_inherited_methods(thread, klass);
  finish_linking(thread, klass);
}

void initialize_class(JavaThread& thread, Class* klass) {
  note_possible_safepoint();
  if (klass->is_initialized()) return;
  check_native_stack(thread);
  link_class(thread, klass);
  await_agents(thread, klass);
  if (!claim_initialization(thread, klass)) return;
  const Class* supertype = nullptr;
  bool has_begun = false;
  try {
    set_constant_strings(thread, klass);
    initialize_supertypes(thread, klass, supertype);
    has_begun = true;
    events.class_initializing(thread, *klass);
    Method* initializer = klass->find_method("<clinit>", "()V");
    if (initializer != nullptr && initializer->is_static()) call(thread, initializer);
  } catch (const JavaException&) {
    // That the VM ran out of stack or heap before any initializer had failed is no fault of the class, so a
    // later attempt may succeed.
    if (has_begun ||
        (supertype != nullptr && supertype->state.load(std::memory_order_acquire) == erroneous) ||
        !is_instance_of(thread.exceptions.pending, "java/lang/VirtualMachineError")) {
      fail_initialization(thread, klass);
    }
    end_initialization(klass, linked);
    throw;
  }
  end_initialization(klass, initialized);
}

Class* initialized_boot_class(JavaThread& thread, std::string_view name) {
  Class* klass = load_class(thread, core.boot_loader, name);
  initialize_class(thread, klass);
  return klass;
}

}  // namespace fermata::vm
