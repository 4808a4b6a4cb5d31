// The state of emit_code. Each .cpp file beside this one emits one group of operations.
#pragma once

#include <deque>
#include <functional>
#include <unordered_map>

#include "jit/callbacks/slow_paths.hpp"
#include "jit/x86/assembler.hpp"
#include "jit/x86/block_layout.hpp"
#include "jit/x86/machine_code.hpp"
#include "jit/x86/site_writer.hpp"

namespace fermata::vm::jit {

// x86 keeps every order by itself but that of a store before a later load, which only this one asks for.
constexpr bool needs_instruction(MemoryOrder order) { return order == MemoryOrder::sequential; }

class Emitter : Assembler {
 public:
  Emitter(const Graph& graph, const Allocation& allocation, std::span<const ObjectConstant> objects,
          const Stubs& stubs, CompiledMethod& code, std::span<uint8_t> buffer);

  MachineCode run();

 private:
  // An operand. Xbyak has only a base class for that, which cannot be returned by value.
  class RegisterOrMemory {
   public:
    RegisterOrMemory(const Xbyak::Reg& reg) : reg_(reg), address_(0, false, Xbyak::RegExp()) {}
    RegisterOrMemory(const Address& address) : address_(address) {}
    operator const Operand&() const { return reg_.isNone() ? static_cast<const Operand&>(address_) : reg_; }

   private:
    Xbyak::Reg reg_;
    Address address_;
  };

  // As the processor numbers them in its instructions. Each is followed by its opposite.
  enum class ConditionCode : uint8_t {
    below = 2,
    not_below,
    equal,
    not_equal,
    not_above,
    above,
    less = 12,
    at_least,
    at_most,
    greater
  };

  // emitter.cpp: places, literals and code out of line.
  static Reg32e sized(Register reg, Kind kind) { return Reg32e(reg, kind == Kind::i32 ? 32 : 64); }
  // The place as an operand. A constant becomes a literal in memory.
  RegisterOrMemory source(Place place);
  // These two give the value's register. If it has none, they first move it to a scratch register.
  Reg32e in_general(Place place, Register scratch);
  Xmm in_float(Place place);
  void move(Place to, Place from);
  void move(Register to, Place from) { move({from.value, to}, from); }
  void store_word(const Address& to, Place from);
  // A constant that lies after the instructions.
  Xbyak::RegRip literal(uint64_t bits) { return rip + literals_[bits]; }
  // Each returns the label of code that `emit` writes after the last block. That of a slow path then jumps
  // back to the next call of rejoin, which is at the end of the node at the latest.
  Label& slow_path(std::function<void()> emit);
  Label& out_of_line(std::function<void()> emit);
  void rejoin();
  void emit_data();
  // The code does not know its final address yet, so these leave relocations.
  void refer_to_stub(const uint8_t* stub);
  void call_stub(const uint8_t* stub);
  void jump_to_stub_if(ConditionCode code, const uint8_t* stub);
  void call_runtime(const Step& step, RuntimeFunction function);
  // The argument is in rax, where a temporary already lies.
  void call_leaf(uintptr_t function);
  // Code out of line that deoptimizes to the step's state.
  Label& trap_for(const Step& step);
  // Right after a call: describes the frame at its return address.
  void note_site(const Step& step) { sites_.write(getSize(), step); }
  // For the instructions that follow. An unknown position leaves that of the instructions before.
  void note_position(BytecodePosition position, bool is_jump_target = false);
  void note_shape(FrameShape shape) {
    code_.positions.add({static_cast<uint32_t>(getSize()), position_, shape});
  }
  // For -XX:+PrintAssembly.
  void remark(std::string text);

  // control.cpp: blocks, frames, polls and calls. `next` is the block that the code will fall into.
  void emit_blocks();
  const Block* destination(const Block* block) const;
  void emit_block(const PlacedBlock& placed, const Block* next);
  void emit_moves(std::span<const Move> moves);
  void emit_step(const Step& step, const Block* next);
  void emit_prologue();
  uint32_t frame_bytes() const;
  void finish_call(const Step& step);
  void emit_parameter(const Step& step);
  void emit_branch(const Step& step, const Block* next);
  void emit_switch(const Step& step);
  void emit_return(const Step& step);
  const Block* target_after(const Step& poll, const Block* next) const;
  void emit_poll(const Step& step, const Block* next);
  void test_poll_word();
  void emit_call(const Step& step);
  void emit_routine_call(const Step& step);
  void emit_function_call(const Step& step);
  void store_arguments(std::span<const Place> arguments, size_t first);
  void select_callee(const Method* resolved);

  // conditions.cpp.
  void jump_if(ConditionCode code, const Label& target);
  // Jumps if the outcome of the node's condition is `holds`, and otherwise falls through.
  void jump_if(const Step& conditional, bool holds, const Label& target);
  ConditionCode compare_integers(const Step& conditional);
  void compare_floats(Place left, Place right);
  void jump_on_floats(const Step& conditional, bool holds, const Label& target);
  void jump_on_type(const Step& conditional, bool holds, const Label& target);
  void load_class(const Reg64& to, const Reg64& object);
  void emit_test(const Step& step);
  void emit_select(const Step& step);
  void emit_compare(const Step& step);

  // arithmetic.cpp.
  void emit_arithmetic(const Step& step);
  void emit_binary(const Step& step);
  void emit_multiplication(const Step& step, Place value, int32_t factor);
  void emit_shift(const Step& step);
  void emit_division(const Step& step);
  void emit_unary(const Step& step);
  void emit_float(const Step& step);
  void emit_float_extreme(const Step& step);
  void emit_multiply_add(const Step& step);
  void jump_on_overflow(const Step& conditional, bool holds, const Label& target);
  void emit_conversion(const Step& step);
  void emit_truncation(const Step& step);

  // memory.cpp.
  Xbyak::RegExp address_of(const Step& access);
  void allow_fault(const Step& access);
  bool leave_null_check_to(const Step& next, const Step& guard);
  void emit_load(const Step& step);
  void emit_store(const Step& step);
  void emit_match_bytes(const Step& step);
  void emit_atomic(const Step& step);
  void emit_ordering(MemoryOrder order);

  // locks.cpp.
  void emit_lock(const Step& step);
  void load_lock_id(const Xbyak::Reg32& to, int shift);
  // These two take the lock word in eax, and end with the zero flag set if they have succeeded.
  void emit_recursive_lock(const Address& word, bool enters, const Label& by_runtime);
  void emit_inflated_lock(bool enters, const Label& by_runtime);

  // counters.cpp: the first tier's profiling.
  void emit_counter(const Step& step);

  // vectors.cpp.
  void emit_vector_loop(const Step& step);
  void emit_vector_rounds(const VectorProgram& program, size_t repeats, bool is_wide);
  void fill_lanes(const Xbyak::Ymm& to, const Address& value, size_t lane_size);
  void load_lanes(const Xbyak::Ymm& to, const Address& from, Type type, size_t lane_size);
  void emit_float_lanes(const VectorProgram::Step& step, size_t lane_size, bool is_wide);
  void emit_integer_lanes(const VectorProgram::Step& step, size_t lane_size, bool is_wide);
  void combine_lanes(VectorProgram::Step reduction, size_t lane_size);

  // slow_paths.cpp: those that the graph spells out.
  void emit_slow_path_if(const Step& step);
  void emit_slow_steps(const Step& slow_path_if);
  void emit_skip(const Step& skip, const Label& after_call);
  void emit_rejoin(const Step& step);
  void emit_leaf_call(const Step& step);

  const Graph& graph_;
  const Allocation& allocation_;
  std::span<const ObjectConstant> objects_;
  const Stubs& stubs_;
  CompiledMethod& code_;
  const bool omits_null_checks_;
  SiteWriter sites_;
  MachineCode result_;
  BytecodePosition position_{0, 0};
  std::vector<bool> follows_call_;  // By block.

  struct SlowPath {
    Label start, back;
    std::function<void()> emit;
    BytecodePosition position;
    bool jumps_back = false;
    bool awaits_rejoin = false;  // Whether it is left to rejoin() to place `back`.
  };
  // A deque, because jumps refer to the labels where they lie.
  std::deque<SlowPath> slow_paths_;
  size_t next_to_rejoin_ = 0;
  Label* pending_rejoin_ = nullptr;  // Between a slow_path_if and its rejoin.
  const Step* last_trap_ = nullptr;
  Label* last_trap_label_ = nullptr;
  std::vector<std::pair<uint32_t, const Label*>> faults_;  // Offsets of instructions, and where each goes on.
  std::vector<Label> block_labels_, object_labels_;
  std::map<uint64_t, Label> literals_;
  struct JumpTable {
    Label start;
    const Block* block;
  };
  std::deque<JumpTable> jump_tables_;
};

}  // namespace fermata::vm::jit
