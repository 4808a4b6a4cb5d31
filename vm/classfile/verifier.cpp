// The type rule of each instruction (JVMS 4.10.1.9), applied in one pass over each method.
#include "classfile/verifier.hpp"

#include "classfile/descriptor.hpp"
#include "classfile/handler_ranges.hpp"
#include "classfile/syntax.hpp"
#include "classfile/type_state.hpp"

namespace fermata::vm {
namespace {

using enum Opcode;

SlotType caught_type(const ConstantPool& constants, const ExceptionHandler& handler) {
  return handler.catch_type == 0 ? throwable_type
                                 : SlotType::of_class_constant(constants, handler.catch_type);
}

void check_tables(const ConstantPool& constants, const Code& code, const InstructionStarts& starts,
                  TypeOracle& oracle) {
  const auto is_range = [&](size_t start, size_t end) {
    return starts.contains(start) && (end == code.bytecode.size() || starts.contains(end));
  };
  for (const ExceptionHandler& handler : code.handlers) {
    if (!is_range(handler.start, handler.end) || !starts.contains(handler.target))
      refuse_format("The exception table points into the middle of an instruction");
    const SlotType caught = caught_type(constants, handler);
    if (!oracle.is_assignable(caught, throwable_type))
      refuse_code("The caught type {} is not a Throwable", caught.describe());
  }
  for (const LocalVariable& variable : code.local_variables)
    if (!is_range(variable.start, variable.start + variable.length))
      refuse_format("The local variable table points into the middle of an instruction");
}

class MethodVerifier {
 public:
  MethodVerifier(const ClassFile& file, const MethodInfo& method, const StackMap& map, TypeOracle& oracle,
                 WorkLimit& work)
      : file_(file),
        constants_(file.constants),
        method_(method),
        bytecode_(method.code.bytecode),
        result_(result_descriptor(method.descriptor)),
        map_(map),
        oracle_(oracle),
        work_(work),
        state_(method.code, map, oracle, work),
        handlers_(method.code),
        starts_handler_range_(method.code.handlers.empty() ? 0 : bytecode_.size()) {
    for (const ExceptionHandler& handler : method.code.handlers) starts_handler_range_[handler.start] = true;
  }

  void run() {
    try {
      walk();
    } catch (ClassFileError& error) {
      error.message += fmt::format(" at offset {}", bci_);
      throw;
    }
  }

 private:
  void walk() {
    auto next_frame = map_.frames().begin();
    bool is_fallen_into = true;
    for (; bci_ < bytecode_.size(); bci_ += instruction_length(bytecode_, bci_)) {
      if (next_frame != map_.frames().end() && next_frame->bci == bci_) {
        if (is_fallen_into) state_.check_jump(bci_);
        state_.become(*next_frame++);
      } else if (!is_fallen_into) {
        refuse_code("No stack map frame follows a jump, return or throw");
      }
      opcode_ = opcode_at(bytecode_, bci_);
      check_handlers();
      check_instruction();
      for_each_branch_target(bytecode_, bci_, [&](uint32_t target) { state_.check_jump(target); });
      is_fallen_into = falls_through(bytecode_, bci_);
    }
    if (is_fallen_into) refuse_code("Control runs off the end of the code");
  }

  // A handler that has accepted these locals need not see them again.
  void check_handlers() {
    if (starts_handler_range_.empty()) return;
    if (version_seen_by_handlers_ == state_.locals_version() && !starts_handler_range_[bci_]) return;
    version_seen_by_handlers_ = state_.locals_version();
    handlers_.for_each_covering(bci_, [&](const ExceptionHandler& handler) {
      work_.spend(1);
      state_.check_throw(handler.target, caught_type(constants_, handler));
    });
  }

  void check_instruction() {
    if (const auto local = local_access_at(bytecode_, bci_)) return check_local_access(*local);
    if (const auto shuffle = shuffle_of(opcode_)) return state_.shuffle(*shuffle);
    if (is_between(opcode_, iaload, saload)) return check_array_load();
    if (is_between(opcode_, iastore, sastore)) return check_array_store();
    if (is_between(opcode_, ireturn, return_)) return check_return();
    if (is_between(opcode_, ldc, ldc2_w)) return check_constant_load();
    if (is_between(opcode_, getstatic, putfield)) return check_field_access();
    if (is_between(opcode_, invokevirtual, invokedynamic)) return check_invocation();
    switch (opcode_) {
      case aconst_null: return state_.push({SlotType::null});
      case jsr:
      case jsr_w: refuse_code("Type checking does not allow jsr");
      case new_: return check_new();
      case newarray:
      case anewarray:
      case multianewarray: return check_new_array();
      case arraylength: pop_array(); return state_.push(int_type);
      case athrow: state_.pop(throwable_type); return;
      case checkcast:
      case instanceof: return check_type_test();
      case tableswitch:
      case lookupswitch: check_switch_operands(); [[fallthrough]];
      default: return check_fixed_types();
    }
  }

  SlotType pop_by_letter(char type) {
    return type == 'A' ? state_.pop_reference() : state_.pop(SlotType::of_primitive(type));
  }
  SlotType class_operand() {
    const SlotType type = SlotType::of_class_constant(constants_, constant_index_at(bytecode_, bci_));
    work_.spend_on(type.name);
    return type;
  }

  void check_fixed_types() {
    const OpcodeTraits& traits = traits_of(opcode_);
    for (auto operand = traits.operands.rbegin(); operand != traits.operands.rend(); ++operand)
      pop_by_letter(*operand);
    if (traits.result != 'V') state_.push(SlotType::of_primitive(traits.result));
  }

  void check_local_access(const LocalAccess& local) {
    if (local.kind == LocalAccess::ret) refuse_code("Type checking does not allow ret");
    if (local.kind == LocalAccess::store) return state_.set_local(local.slot, pop_by_letter(local.type));
    const SlotType found = state_.local(local.slot);
    if (local.type == 'A' ? !found.is_any_reference() : found != SlotType::of_primitive(local.type))
      refuse_code("The instruction cannot use local {}, which holds {}", local.slot, found.describe());
    if (local.kind == LocalAccess::load) state_.push(found);
  }

  SlotType pop_array() {
    const SlotType array = state_.pop_reference();
    if (array.kind != SlotType::null && !array.is_array())
      refuse_code("Expected an array, but found {}", array.describe());
    return array;
  }

  // Pops the index and the array for the load or store whose family begins with `first`.
  SlotType pop_element(Opcode first) {
    state_.pop(int_type);
    SlotType element = pop_array();
    if (element.kind == SlotType::null) return element;
    const char found = element.dimensions > 1 ? 'L' : element.letter == 'Z' ? 'B' : element.letter;
    if (found != "IJFDLBCS"[distance(first, opcode_)])
      refuse_code("The instruction does not suit {}", element.describe());
    --element.dimensions;
    return element;
  }

  void check_array_load() {
    const SlotType element = pop_element(iaload);
    state_.push(opcode_ == aaload ? element : SlotType::of_primitive(traits_of(opcode_).result));
  }

  void check_array_store() {
    state_.pop(opcode_ == aastore ? object_type : SlotType::of_primitive(traits_of(opcode_).operands.back()));
    pop_element(iastore);
  }

  void check_return() {
    if ((opcode_ == return_) != (result_ == "V"))
      refuse_code("The instruction does not suit the method's result type");
    if (opcode_ == return_) {
      if (method_.name == "<init>" && state_.is_this_uninitialized())
        refuse_code("A constructor returns without having called super() or this()");
      return;
    }
    const SlotType found = pop_by_letter(traits_of(opcode_).operands[0]),
                   expected = SlotType::of_descriptor(result_);
    if (!oracle_.is_assignable(found, expected))
      refuse_code("Expected {} as the result, but found {}", expected.describe(), found.describe());
  }

  void check_constant_load() {
    const uint16_t index = constant_index_at(bytecode_, bci_);
    const std::string_view descriptor = loadable_descriptor(constants_, index);
    if (descriptor.empty() || slots_for(descriptor[0]) != (opcode_ == ldc2_w ? 2 : 1))
      refuse_code("The instruction cannot load constant {}", index);
    state_.push(SlotType::of_descriptor(descriptor));
  }

  void check_switch_operands() const {
    if (file_.major_version < java_version::v7)
      for (uint32_t padding = bci_ + 1; padding < Switch::operands_start(bci_); ++padding)
        if (bytecode_[padding] != 0) refuse_code("The padding of a switch is not zero");
    const Switch cases(bytecode_, bci_);
    for (uint32_t index = 1; index < cases.case_count(); ++index)
      if (cases.key(index - 1) >= cases.key(index)) refuse_code("The keys of a lookupswitch do not ascend");
  }

  void check_new() {
    if (class_operand().is_array()) refuse_code("The new instruction names an array type");
    state_.push({.kind = SlotType::uninitialized, .creator = static_cast<uint16_t>(bci_)});
  }

  void check_new_array() {
    uint32_t lengths = 1;
    SlotType array;
    if (opcode_ == newarray) {
      constexpr std::string_view elements = "ZCFDBSIJ";
      constexpr uint32_t first_element_code = 4;
      const uint32_t element = bytecode_[bci_ + 1] - first_element_code;
      if (element >= elements.size()) refuse_code("Unknown array element type {}", bytecode_[bci_ + 1]);
      array = {SlotType::reference, elements[element], 1};
    } else if (opcode_ == anewarray) {
      array = class_operand();
      if (++array.dimensions > max_array_dimensions) refuse_code("The array has more than 255 dimensions");
    } else {
      array = class_operand();
      lengths = bytecode_[bci_ + 3];
      if (lengths == 0 || lengths > array.dimensions)
        refuse_code("Cannot create {} dimensions of {}", lengths, array.describe());
    }
    for (; lengths > 0; --lengths) state_.pop(int_type);
    state_.push(array);
  }

  void check_type_test() {
    const SlotType tested = class_operand();
    state_.pop(object_type);
    state_.push(opcode_ == checkcast ? tested : int_type);
  }

  struct MemberReference : NameAndType {
    Tag tag;
    SlotType holder;  // Top for invokedynamic.
  };

  bool accepts_member(Tag tag) const {
    if (opcode_ <= putfield) return tag == Tag::field;
    if (opcode_ == invokeinterface) return tag == Tag::interface_method;
    if (opcode_ == invokedynamic) return tag == Tag::invoke_dynamic;
    return tag == Tag::method || (tag == Tag::interface_method && opcode_ != invokevirtual &&
                                  file_.major_version >= java_version::v8);
  }

  MemberReference member_operand() {
    const uint16_t index = constant_index_at(bytecode_, bci_);
    if (index >= constants_.size() || !accepts_member(constants_[index].tag))
      refuse_code("Constant {} is not the kind of member that the instruction needs", index);
    MemberReference member{constants_.name_and_type_of(index), constants_[index].tag, {}};
    if (opcode_ != invokedynamic)
      member.holder = SlotType::of_class_constant(constants_, constants_[index].first);
    work_.spend_on(member.descriptor);
    return member;
  }

  void check_protected_access(const MemberReference& member, const SlotType& receiver) {
    if (!oracle_.may_access(member.holder, member, receiver))
      refuse_code("Cannot use the protected member {} of {} on {}", member.name, member.holder.describe(),
                  receiver.describe());
  }

  void check_field_access() {
    const MemberReference field = member_operand();
    const bool has_receiver = opcode_ == getfield || opcode_ == putfield;
    if (has_receiver && field.holder.is_array()) refuse_code("An array has no field {}", field.name);
    const SlotType type = SlotType::of_descriptor(field.descriptor);
    if (opcode_ == putfield || opcode_ == putstatic) state_.pop(type);
    if (has_receiver) {
      SlotType receiver = state_.pop_reference();
      // A constructor may assign its class's own fields before it calls super().
      if (opcode_ == putfield && receiver.kind == SlotType::uninitialized_this &&
          field.holder == oracle_.current_type() && oracle_.find_member(file_, field) != nullptr) {
        receiver = oracle_.current_type();
      }
      if (!oracle_.is_assignable(receiver, field.holder))
        refuse_code("Expected {} as the field's holder, but found {}", field.holder.describe(),
                    receiver.describe());
      check_protected_access(field, receiver);
    }
    if (opcode_ == getfield || opcode_ == getstatic) state_.push(type);
  }

  bool is_current_or_superclass(const SlotType& type) const {
    return type == oracle_.current_type() ||
           (file_.super_class != 0 && type == SlotType::of_class_constant(constants_, file_.super_class));
  }

  void check_special_holder(const MemberReference& method) {
    if (is_current_or_superclass(method.holder) || oracle_.is_direct_superinterface(method.holder)) return;
    if (!oracle_.is_assignable(oracle_.current_type(), method.holder) || method.tag == Tag::interface_method)
      refuse_code("invokespecial names {}, which is neither a superclass nor a direct superinterface",
                  method.holder.describe());
  }

  void check_invocation() {
    const MemberReference method = member_operand();
    if (opcode_ == invokeinterface || opcode_ == invokedynamic) {
      const uint32_t count = opcode_ == invokeinterface ? parameter_slots(method.descriptor) + 1 : 0;
      if (bytecode_[bci_ + 3] != count || bytecode_[bci_ + 4] != 0)
        refuse_code("The instruction's last operands must be {} and 0", count);
    }
    const bool is_constructor = opcode_ == invokespecial && method.name == "<init>";
    if (!is_constructor && method.name.starts_with('<'))
      refuse_code("The instruction cannot call {}", method.name);
    if (!is_constructor && opcode_ == invokespecial) check_special_holder(method);

    parameters_.clear();
    const std::string_view result =
        for_each_parameter(method.descriptor, [&](std::string_view type) { parameters_.push_back(type); });
    for (auto type = parameters_.rbegin(); type != parameters_.rend(); ++type)
      state_.pop(SlotType::of_descriptor(*type));
    if (is_constructor) {
      check_construction(method);
    } else if (opcode_ == invokespecial) {
      state_.pop(oracle_.current_type());
    } else if (opcode_ == invokevirtual) {
      check_protected_access(method, state_.pop(method.holder));
    } else if (opcode_ == invokeinterface) {
      state_.pop(method.holder);
    }
    if (result != "V") state_.push(SlotType::of_descriptor(result));
  }

  void check_construction(const MemberReference& constructor) {
    const SlotType object = state_.pop_reference();
    if (!object.is_uninitialized()) refuse_code("A constructor is called on {}", object.describe());
    const bool is_this = object.kind == SlotType::uninitialized_this;
    const SlotType created =
        is_this ? oracle_.current_type()
                : SlotType::of_class_constant(constants_, constant_index_at(bytecode_, object.creator));
    if (is_this ? !is_current_or_superclass(constructor.holder) : constructor.holder != created)
      refuse_code("A constructor of {} cannot initialize {}", constructor.holder.describe(),
                  created.describe());
    check_protected_access(constructor, created);
    state_.initialize(object, created);
    // The constructor may throw half way, so a handler must accept the object in both states. It can then
    // neither use the object, nor construct it again, nor return from a constructor whose super() failed.
    check_handlers();
    if (is_this) state_.mark_this_initialized();
  }

  const ClassFile& file_;
  const ConstantPool& constants_;
  const MethodInfo& method_;
  const Bytes bytecode_;
  const std::string_view result_;
  const StackMap& map_;
  TypeOracle& oracle_;
  WorkLimit& work_;
  TypeState state_;
  uint32_t bci_ = 0;
  Opcode opcode_ = nop;
  const HandlerRanges handlers_;
  std::vector<bool> starts_handler_range_;
  uint32_t version_seen_by_handlers_ = 0;
  std::vector<std::string_view> parameters_;  // Kept between invocations for its capacity.
};

}  // namespace

void verify_class(const ClassFile& file, ClassHierarchy& hierarchy) {
  WorkLimit work(file);
  TypeOracle oracle(file, hierarchy, work);
  for (const MethodInfo& method : file.methods) {
    if (method.code.bytecode.empty()) continue;
    try {
      const InstructionStarts starts(method.code.bytecode);
      check_tables(file.constants, method.code, starts, oracle);
      const StackMap map(file, method, starts);
      MethodVerifier(file, method, map, oracle, work).run();
    } catch (ClassFileError& error) {
      error.message +=
          fmt::format(" in method {}.{}{}", external_class_name(file.name()), method.name, method.descriptor);
      throw;
    }
  }
}

}  // namespace fermata::vm
