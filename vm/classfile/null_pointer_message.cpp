// Traces the null operand back to the instructions that produced it, and spells those as an expression.
#include "classfile/null_pointer_message.hpp"

#include <fmt/core.h>

#include <map>

#include "classfile/bytecode.hpp"
#include "classfile/descriptor.hpp"

namespace fermata::vm {
namespace {

using enum Opcode;

constexpr uint16_t unknown = 0xFFFF;  // No instruction starts there.
constexpr uint32_t tracked_locals = 64;

// Which instructions produced the operands of each instruction.
class Origins {
 public:
  struct Operands {
    uint16_t deepest = unknown, top = unknown;
    uint64_t assigned_locals = 0;
    bool is_reached = false;
  };

  // Sweeps the code in order until `goal` is reached, so a loop's later turns play no part.
  Origins(const ConstantPool& constants, const Code& code, uint32_t goal)
      : constants_(constants), bytecode_(code.bytecode), operands_(bytecode_.size()) {
    arrivals_[0] = {};
    // A caught exception is never null, so any origin will do. This is HotSpot's choice.
    for (const ExceptionHandler& handler : code.handlers) arrivals_[handler.target] = {{handler.target}};
    while (!arrivals_.empty() && !operands_[goal].is_reached && copied_slots_ < max_copied_slots) {
      auto next = arrivals_.lower_bound(bci_);
      if (next == arrivals_.end()) next = arrivals_.begin();
      bci_ = next->first;
      State state = std::move(next->second);
      arrivals_.erase(next);
      follow(state, goal);
    }
  }

  const Operands& operator[](uint32_t bci) const { return operands_[bci]; }

 private:
  // Bounds time and memory. Beyond it, the message names no cause.
  static constexpr size_t max_copied_slots = 1 << 22;

  struct State {
    std::vector<uint16_t> stack;
    uint64_t assigned_locals = 0;
  };

  // Runs to the next branch or junction.
  void follow(State& state, uint32_t goal) {
    for (;;) {
      execute(state);
      if (bci_ == goal) return;
      const uint32_t next = bci_ + instruction_length(bytecode_, bci_);
      for_each_branch_target(bytecode_, bci_, [&](uint32_t target) { arrive(target, state); });
      if (!falls_through(bytecode_, bci_) || operands_[next].is_reached) return;
      if (arrivals_.contains(next)) return arrive(next, state);
      bci_ = next;
    }
  }

  void arrive(uint32_t bci, const State& state) {
    if (operands_[bci].is_reached || copied_slots_ >= max_copied_slots) return;
    copied_slots_ += state.stack.size();
    State& merged = arrivals_.try_emplace(bci, state).first->second;
    for (size_t slot = 0; slot < merged.stack.size() && slot < state.stack.size(); ++slot)
      if (merged.stack[slot] != state.stack[slot]) merged.stack[slot] = unknown;
    merged.assigned_locals |= state.assigned_locals;
  }

  void execute(State& state) {
    std::vector<uint16_t>& stack = state.stack;
    Operands& operands = operands_[bci_] = {.assigned_locals = state.assigned_locals, .is_reached = true};
    const Opcode opcode = opcode_at(bytecode_, bci_);
    if (opcode == checkcast) return;
    if (const auto shuffle = shuffle_of(opcode)) {
      const std::vector<uint16_t> taken(stack.end() - shuffle->taken, stack.end());
      stack.resize(stack.size() - shuffle->taken);
      for (const char slot : shuffle->order) stack.push_back(taken[slot - '0']);
      return;
    }
    const StackEffect effect = stack_effect_at(constants_, bytecode_, bci_);
    if (effect.popped != 0) {
      operands.deepest = stack[stack.size() - effect.popped];
      operands.top = stack.back();
    }
    stack.resize(stack.size() - effect.popped);
    stack.resize(stack.size() + effect.pushed, bci_);
    if (const auto local = local_access_at(bytecode_, bci_); local && local->kind == LocalAccess::store)
      for (uint32_t slot = local->slot; slot < local->slot + effect.popped && slot < tracked_locals; ++slot)
        state.assigned_locals |= uint64_t{1} << slot;
  }

  const ConstantPool& constants_;
  const Bytes bytecode_;
  std::vector<Operands> operands_;
  std::map<uint32_t, State> arrivals_;  // At instructions that have yet to be followed.
  uint32_t bci_ = 0;
  size_t copied_slots_ = 0;
};

class Describer {
 public:
  Describer(const ConstantPool& constants, const MethodInfo& method, const Code& code)
      : constants_(constants), method_(method), code_(code), bytecode_(code.bytecode) {}

  std::optional<std::string> describe(uint32_t bci) {
    std::optional<std::string> message = failed_action(bci);
    if (!message) return std::nullopt;
    const Origins origins(constants_, code_, bci);
    const uint16_t origin = origins[bci].deepest;
    if (origin == unknown) return message;
    *message += is_call(opcode_at(bytecode_, origin)) ? " because the return value of \"" : " because \"";
    // Like HotSpot's, the message breaks off here if the value has no spelling, as one from invokedynamic.
    if (const auto cause = expression(origins, bci, origin, max_depth)) *message += *cause + "\" is null";
    return message;
  }

 private:
  static constexpr int max_depth = 5;
  // An index does not count towards the depth, and dup lets one expression serve as several.
  static constexpr int max_terms = 100;

  static bool is_call(Opcode opcode) { return is_between(opcode, invokevirtual, invokeinterface); }

  NameAndType member_at(uint32_t bci) const {
    return constants_.name_and_type_of(constant_index_at(bytecode_, bci));
  }

  std::string qualified_member(uint32_t bci) const {
    std::string holder =
        external_class_name(constants_.text_of(constants_[constant_index_at(bytecode_, bci)].first));
    if (holder == "java.lang.Object" || holder == "java.lang.String") holder = abbreviated(holder);
    return fmt::format("{}.{}", holder, member_at(bci).name);
  }

  // Among parameters this also shortens StringBuilder and the like, as HotSpot does.
  static std::string abbreviated(const std::string& type) {
    const bool is_common = type.starts_with("java.lang.Object") || type.starts_with("java.lang.String");
    return is_common ? type.substr(std::string_view("java.lang.").size()) : type;
  }

  std::string called_method(uint32_t bci) const {
    std::string parameters;
    for_each_parameter(member_at(bci).descriptor, [&](std::string_view type) {
      if (!parameters.empty()) parameters += ", ";
      parameters += abbreviated(external_type_name(type));
    });
    return fmt::format("{}({})", qualified_member(bci), parameters);
  }

  std::optional<std::string> failed_action(uint32_t bci) const {
    static constexpr const char* elements[] = {"int",    "long",         "float", "double",
                                               "object", "byte/boolean", "char",  "short"};
    const Opcode opcode = opcode_at(bytecode_, bci);
    if (is_between(opcode, iaload, saload))
      return fmt::format("Cannot load from {} array", elements[distance(iaload, opcode)]);
    if (is_between(opcode, iastore, sastore))
      return fmt::format("Cannot store to {} array", elements[distance(iastore, opcode)]);
    if (is_call(opcode) && opcode != invokestatic && member_at(bci).name != "<init>")
      return fmt::format("Cannot invoke \"{}\"", called_method(bci));
    switch (opcode) {
      case arraylength: return "Cannot read the array length";
      case athrow: return "Cannot throw exception";
      case monitorenter: return "Cannot enter synchronized block";
      case monitorexit: return "Cannot exit synchronized block";
      case getfield: return fmt::format("Cannot read field \"{}\"", member_at(bci).name);
      case putfield: return fmt::format("Cannot assign field \"{}\"", member_at(bci).name);
      default: return std::nullopt;
    }
  }

  std::string local_name(uint32_t bci, uint32_t slot, uint64_t assigned_locals) const {
    for (const LocalVariable& variable : code_.local_variables)
      if (variable.slot == slot && variable.start <= bci && bci - variable.start <= variable.length)
        return std::string(constants_.utf8(variable.name));
    if (slot < tracked_locals && (assigned_locals >> slot & 1) == 0) {
      uint32_t end = (method_.flags & access::is_static) != 0 ? 0 : 1, number = 0;
      if (slot < end) return "this";
      for (const std::string_view type : split_method_descriptor(method_.descriptor).parameters) {
        ++number;
        end += slots_for(type[0]);
        if (slot < end) return fmt::format("<parameter{}>", number);
      }
    }
    return fmt::format("<local{}>", slot);
  }

  // The value that the instruction at `bci` produced for the one at `user`.
  std::optional<std::string> expression(const Origins& origins, uint32_t user, uint16_t bci, int depth) {
    if (depth == 0 || bci == unknown || ++terms_ > max_terms) return std::nullopt;
    const Opcode opcode = opcode_at(bytecode_, bci);
    if (const auto local = local_access_at(bytecode_, bci); local && local->kind == LocalAccess::load)
      return local_name(bci, local->slot, origins[user].assigned_locals);
    if (is_between(opcode, iconst_m1, iconst_5)) return std::to_string(distance(iconst_0, opcode));
    if (is_call(opcode)) return called_method(bci);
    switch (opcode) {
      case aconst_null: return "null";
      case bipush: return std::to_string(static_cast<int8_t>(bytecode_[bci + 1]));
      case sipush: return std::to_string(read_s2(&bytecode_[bci + 1]));
      case getstatic: return qualified_member(bci);
      case getfield: {
        const auto holder = expression(origins, bci, origins[bci].deepest, depth - 1);
        return fmt::format("{}{}", holder ? *holder + "." : "", member_at(bci).name);
      }
      case iaload:
      case aaload: {
        const std::string array = expression(origins, bci, origins[bci].deepest, depth - 1).value_or("...");
        return fmt::format("{}[{}]", array,
                           expression(origins, bci, origins[bci].top, depth).value_or("..."));
      }
      default: return std::nullopt;
    }
  }

  const ConstantPool& constants_;
  const MethodInfo& method_;
  const Code& code_;
  const Bytes bytecode_;
  int terms_ = 0;
};

}  // namespace

std::optional<std::string> describe_null_pointer(const ConstantPool& constants, const MethodInfo& method,
                                                 const Code& code, uint32_t bci) {
  return Describer(constants, method, code).describe(bci);
}

}  // namespace fermata::vm
