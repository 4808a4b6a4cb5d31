#include "interpreter/quickening.hpp"

#include <fmt/core.h>

#include "classfile/bytecode.hpp"
#include "interpreter/slow_paths.hpp"
#include "interpreter/watched_instructions.hpp"
#include "objects/core_classes.hpp"
#include "runtime/classes/method_lookup.hpp"
#include "runtime/classes/mirrors.hpp"
#include "runtime/exceptions/exceptions.hpp"
#include "runtime/invoke/boxing.hpp"
#include "runtime/linking/initialization.hpp"
#include "runtime/linking/method_handles.hpp"
#include "runtime/linking/resolution.hpp"
#include "runtime/loading/shortcuts.hpp"

namespace fermata::vm {
namespace {

using enum Operation;

int element_kind_of(Type type) {
  switch (type) {
    case Type::integer:
    case Type::single_float: return element_kind::integer;
    case Type::long_integer:
    case Type::double_float: return element_kind::wide;
    case Type::reference: return element_kind::reference;
    case Type::character: return element_kind::character;
    case Type::short_integer: return element_kind::short_integer;
    default: return element_kind::byte;
  }
}

// Threads that race here write the same operands.
class Quickener {
 public:
  Quickener(JavaThread& thread, Slot* top)
      : thread_(thread),
        top_(top),
        method_(thread.stack.top_frame->method),
        klass_(method_->holder),
        pool_(*method_),
        instruction_(thread.stack.top_frame->pc),
        opcode_(opcode_at(method_->code->bytecode, instruction_->bci)),
        index_(constant_index_at(method_->code->bytecode, instruction_->bci)) {}

  Operation run() {
    const Operation operation = resolve();
    if (is_lasting_) publish_own_operation(running_method(), instruction_, operation);
    return operation;
  }

 private:
  // Resolving is a safepoint, at which an agent may move the frame to an obsolete copy of method_.
  const Method& running_method() const { return *thread_.stack.top_frame->method; }

  Operation resolve() {
    switch (opcode_) {
      case Opcode::getstatic:
      case Opcode::putstatic: return quicken_static(resolved_field(true));
      case Opcode::getfield:
      case Opcode::putfield: return quicken_field(resolved_field(false));
      case Opcode::invokestatic: return quicken_static_call(resolved_method(true));
      case Opcode::invokespecial: return quicken_special_call(resolved_method(false));
      case Opcode::invokevirtual: return quicken_virtual_call(resolved_method(false));
      case Opcode::invokeinterface: return quicken_interface_call(resolved_method(false));
      case Opcode::invokedynamic: return linked(link_call_site(thread_, method_, instruction_->bci, index_));
      case Opcode::new_: return quicken_new(resolve_class(thread_, pool_, index_));
      case Opcode::anewarray:
        return with_class(Operation::new_array,
                          array_class_of(thread_, resolve_class(thread_, pool_, index_)));
      case Opcode::multianewarray:
        instruction_->small = method_->code->bytecode[instruction_->bci + 3];
        return with_class(Operation::new_multi_array, resolve_class(thread_, pool_, index_));
      case Opcode::checkcast: return quicken_type_test(check_cast);
      case Opcode:: instanceof: return quicken_type_test(instance_of);
      default: return quicken_constant();
    }
  }

  void initialize(Class* klass) {
    initialize_class(thread_, klass);
    is_lasting_ = klass->is_initialized();
  }

  Operation with_class(Operation operation, const Class* klass) {
    instruction_->operand = static_cast<int32_t>(klass->id);
    return operation;
  }

  Operation quicken_new(Class* klass) {
    if (klass->is_abstract()) throw_new(thread_, "java/lang/InstantiationError", klass->external_name());
    if (klass == core.klass) throw_new(thread_, errors::illegal_access, klass->external_name());
    initialize(klass);
    return with_class(new_object, klass);
  }

  // Null passes without the class being loaded, and its slot reads as the false of instanceof.
  Operation quicken_type_test(Operation operation) {
    is_lasting_ = top_[-1].bits != 0;
    return is_lasting_ ? with_class(operation, resolve_class(thread_, pool_, index_)) : nothing;
  }

  Operation quicken_constant() {
    if (pool_.constants()[index_].tag == Tag::class_name) {
      data_cell<Object*>(instruction_) = resolve_class(thread_, pool_, index_)->mirror();
      return constant_long_form;
    }
    HeapSlot* cell = resolve_constant_cell(thread_, pool_, index_);
    const Type type = type_of(loadable_descriptor(pool_.constants(), index_));
    if (type == Type::reference) {
      data_cell<HeapSlot*>(instruction_) = cell;
      return constant_cell;
    }
    data_cell<Slot>(instruction_) = unbox(load_reference(cell))->value;
    return slot_count(type) == 2 ? constant_wide : constant_long_form;
  }

  bool is_store() const { return opcode_ == Opcode::putfield || opcode_ == Opcode::putstatic; }

  Field& resolved_field(bool as_static) {
    Field& field = *resolve_field(thread_, pool_, index_);
    const auto name = [&] { return fmt::format("{}.{}", referenced_class()->external_name(), field.name); };
    const char* const kind = as_static ? "static" : "non-static";
    if (field.is_static() != as_static) {
      throw_new(thread_, errors::incompatible_class_change,
                fmt::format("Expected {} field {}", kind, name()));
    }
    if (!is_store() || !field.is_final()) return field;
    if (field.holder != klass_) {
      throw_new(
          thread_, errors::illegal_access,
          fmt::format("Update to {} final field {} attempted from a different class ({}) than the field's "
                      "declaring class",
                      kind, name(), klass_->external_name()));
    }
    const std::string_view initializer = as_static ? "<clinit>" : "<init>";
    if (pool_.file->major_version >= first_version_with_strict_finals && method_->name != initializer) {
      throw_new(thread_, errors::illegal_access,
                fmt::format("Update to {} final field {} attempted from a different method ({}) than the "
                            "initializer method {} ",
                            kind, name(), method_->name, initializer));
    }
    return field;
  }

  Operation quicken_static(const Field& field) {
    initialize(field.holder);
    data_cell<char*>(instruction_) = field.holder->mirror()->address<char>(field.offset);
    instruction_->small = static_cast<uint8_t>(field.type);
    instruction_->operand = field.is_volatile() ? 1 : 0;
    if (is_store()) return set_any_static;
    // Only the kinds up to references have operations of their own.
    const int kind = element_kind_of(field.type);
    return field.is_volatile() || kind > element_kind::reference ? any_static : static_int + kind;
  }

  Operation quicken_field(const Field& field) {
    instruction_->operand = static_cast<int32_t>(field.offset);
    if (field.is_volatile()) {
      instruction_->small = static_cast<uint8_t>(field.type);
      return is_store() ? set_volatile_field : volatile_field;
    }
    if (is_store())
      return field.type == Type::boolean ? set_field_boolean : set_field_int + element_kind_of(field.type);
    if (is_referent(field)) return referent;
    const Operation operation = field_int + element_kind_of(field.type);
    if (instruction_->small == follows_load && (operation == field_int || operation == field_reference) &&
        allows_fusion(running_method())) {
      // The fused operation skips this instruction, which must still be known to have run.
      publish_operation(instruction_, operation);
      publish_operation(instruction_ - 1, operation == field_int ? load_field_int : load_field_reference);
    }
    return operation;
  }

  Class* referenced_class() { return resolve_class(thread_, pool_, pool_.constants()[index_].first); }

  Method* resolved_method(bool as_static) {
    Method* method = resolve_method(thread_, pool_, index_);
    check_kind_of_method(thread_, *method, as_static, opcode_ == Opcode::invokevirtual);
    return method;
  }

  Operation calling(Operation operation, Method* method) {
    instruction_->small = static_cast<uint8_t>(method->argument_slots);
    data_cell<Method*>(instruction_) = method;
    return operation;
  }

  Operation linked(const LinkedCall* call) {
    data_cell<const LinkedCall*>(instruction_) = call;
    return call_linked;
  }

  Operation quicken_static_call(Method* method) {
    initialize(method->holder);
    return calling(call_static, method);
  }

  Operation quicken_special_call(Method* resolved) {
    Class* referenced = referenced_class();
    if (resolved->is_constructor() && resolved->holder != referenced) {
      throw_new(thread_, errors::no_such_method,
                fmt::format("{}: method '{}' not found", referenced->external_name(),
                            external_method_name({}, resolved->name, resolved->descriptor)));
    }
    // What is wrong with the receiver comes before a failure to select among inherited interface methods.
    const Object* receiver = top_[-resolved->argument_slots].as<Object*>();
    if (receiver == nullptr && resolved->holder->is_interface() && resolved->holder != referenced)
      throw_new(thread_, errors::null_pointer);
    if (receiver != nullptr && klass_->is_interface() && !resolved->is_constructor() &&
        !receiver->klass()->is_subtype_of(klass_)) {
      throw_bad_special_receiver(thread_, receiver->klass(), klass_);
    }
    Method* method = select_special_method(thread_, klass_, referenced, resolved);
    if (method->is_constructor())
      return calling(method->holder == core.object ? call_empty_constructor : call_direct, method);
    // The verifier takes any object for an interface, so the receiver is checked here.
    return calling(klass_->is_interface() ? with_class(call_direct_checked, klass_) : call_direct, method);
  }

  Operation quicken_virtual_call(Method* method) {
    if (method->linker == Linker::none &&
        method == find_signature_polymorphic(method->holder, method->name)) {
      return linked(link_polymorphic_call(thread_, pool_, index_));
    }
    if (method->table_index == Method::not_dispatched) return calling(call_direct, method);
    if (method->holder->is_interface()) return calling(call_interface, method);
    instruction_->operand = method->table_index;
    return calling(call_virtual, method);
  }

  // Searching the tables checks the receiver only if the method is the referenced interface's own.
  Operation quicken_interface_call(Method* method) {
    Class* referenced = referenced_class();
    const bool is_own = method->holder == referenced && method->table_index != Method::not_dispatched;
    return calling(is_own ? call_interface : with_class(call_checked, referenced), method);
  }

  JavaThread& thread_;
  Slot* top_;
  Method* method_;
  Class* klass_;
  Pool pool_;
  Instruction* instruction_;
  Opcode opcode_;
  uint16_t index_;
  bool is_lasting_ = true;  // False if the next execution must come here again.
};

}  // namespace

Operation quicken(JavaThread& thread, Slot* top) {
  thread.poll();  // Code that runs for the first time comes here every few instructions.
  return Quickener(thread, top).run();
}

}  // namespace fermata::vm
