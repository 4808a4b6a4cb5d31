#include "classfile/code_comparison.hpp"

#include <algorithm>
#include <set>

#include "classfile/bytecode.hpp"

namespace fermata::vm {
namespace {

// Dynamic constants may share their arguments, nest deeply and depend on themselves. So each pair of indices
// is looked at once, and without recursion.
class ConstantComparison {
 public:
  ConstantComparison(const ClassFile& one, const ClassFile& other) : one_(one), other_(other) {}

  void add(uint16_t one, uint16_t other) {
    if (seen_.emplace(one, other).second) pending_.emplace_back(one, other);
  }

  bool are_all_equal() {
    while (!pending_.empty()) {
      const auto [one, other] = pending_.back();
      pending_.pop_back();
      if (!compare(one, other)) return false;
    }
    return true;
  }

 private:
  // Leaves the constants that these refer to for later.
  bool compare(uint16_t one_index, uint16_t other_index) {
    if (one_index >= one_.constants.size() || other_index >= other_.constants.size()) return false;
    const Constant &one = one_.constants[one_index], &other = other_.constants[other_index];
    if (one.tag != other.tag) return false;
    switch (one.tag) {
      case Tag::utf8: return one_.constants.utf8(one_index) == other_.constants.utf8(other_index);
      case Tag::field:
      case Tag::method:
      case Tag::interface_method:
      case Tag::name_and_type: add(one.second, other.second); [[fallthrough]];
      case Tag::class_name:
      case Tag::string:
      case Tag::method_type: add(one.first, other.first); return true;
      case Tag::method_handle: add(one.second, other.second); return one.first == other.first;
      case Tag::dynamic:
      case Tag::invoke_dynamic:
        add(one.second, other.second);
        return compare(one_.bootstrap_methods[one.first], other_.bootstrap_methods[other.first]);
      default: return one.bits == other.bits;
    }
  }

  bool compare(const BootstrapMethod& one, const BootstrapMethod& other) {
    if (one.arguments.size() != other.arguments.size()) return false;
    add(one.method_handle, other.method_handle);
    for (size_t index = 0; index < one.arguments.size(); ++index)
      add(one.arguments[index], other.arguments[index]);
    return true;
  }

  const ClassFile &one_, &other_;
  std::set<std::pair<uint16_t, uint16_t>> seen_;
  std::vector<std::pair<uint16_t, uint16_t>> pending_;
};

// Of the pool index that follows the opcode; 0 if none does.
uint32_t index_size(Opcode opcode) {
  if (opcode == Opcode::ldc) return 1;
  const bool has_index = opcode == Opcode::ldc_w || opcode == Opcode::ldc2_w ||
                         is_between(opcode, Opcode::getstatic, Opcode::new_) || opcode == Opcode::anewarray ||
                         is_between(opcode, Opcode::checkcast, Opcode:: instanceof) ||
                         opcode == Opcode::multianewarray;
  return has_index ? 2 : 0;
}

bool have_same_instructions(Bytes one, Bytes other, ConstantComparison& constants) {
  if (one.size() != other.size()) return false;
  for (uint32_t bci = 0, end = 0; bci < one.size(); bci = end) {
    end = bci + instruction_length(one, bci);
    const uint32_t rest = bci + 1 + index_size(opcode_at(one, bci));
    if (one[bci] != other[bci] || end < rest || end > one.size() ||
        !std::equal(one.begin() + rest, one.begin() + end, other.begin() + rest))
      return false;
    if (rest != bci + 1) constants.add(constant_index_at(one, bci), constant_index_at(other, bci));
  }
  return true;
}

}  // namespace

bool have_equivalent_code(const ClassFile& one_file, const MethodInfo& one, const ClassFile& other_file,
                          const MethodInfo& other) {
  ConstantComparison constants(one_file, other_file);
  const auto is_same_handler = [&](const ExceptionHandler& left, const ExceptionHandler& right) {
    constants.add(left.catch_type, right.catch_type);
    return left.start == right.start && left.end == right.end && left.target == right.target;
  };
  return one.flags == other.flags && one.code.max_locals == other.code.max_locals &&
         one.code.max_stack == other.code.max_stack &&
         have_same_instructions(one.code.bytecode, other.code.bytecode, constants) &&
         std::ranges::equal(one.code.handlers, other.code.handlers, is_same_handler) &&
         constants.are_all_equal();
}

}  // namespace fermata::vm
