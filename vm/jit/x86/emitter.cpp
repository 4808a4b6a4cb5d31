// The order of a method's parts (blocks, code out of line, data), and what all groups of operations share.
#include "jit/x86/emitter.hpp"

#include "options/flags.hpp"
#include "options/options.hpp"

namespace fermata::vm::jit {

MachineCode emit_code(const Graph& graph, const Allocation& allocation,
                      std::span<const ObjectConstant> objects, const Stubs& stubs, CompiledMethod& code,
                      std::span<uint8_t> buffer) {
  try {
    return Emitter(graph, allocation, objects, stubs, code, buffer).run();
  } catch (const Xbyak::Error& error) {
    if (error != Xbyak::ERR_CODE_IS_TOO_BIG)
      fatal(std::string("the compiler has misused its assembler: ") + error.what());
    throw Bailout{"the code is too large"};
  }
}

Emitter::Emitter(const Graph& graph, const Allocation& allocation, std::span<const ObjectConstant> objects,
                 const Stubs& stubs, CompiledMethod& code, std::span<uint8_t> buffer)
    : Assembler(buffer),
      graph_(graph),
      allocation_(allocation),
      objects_(objects),
      stubs_(stubs),
      code_(code),
      omits_null_checks_(flag_value<bool>("ImplicitNullChecks")),
      sites_(code, allocation, objects),
      block_labels_(graph.blocks.size()),
      object_labels_(objects.size()) {}

MachineCode Emitter::run() {
  emit_blocks();
  result_.blocks_end = getSize();
  for (size_t index = 0; index < slow_paths_.size();
       ++index) {  // NOLINT(modernize-loop-convert): it may grow.
    SlowPath& path = slow_paths_[index];
    L(path.start);
    note_position(path.position, /*is_jump_target=*/true);
    path.emit();
    if (path.jumps_back) jmp(path.back);
  }
  for (const auto& [offset, target] : faults_)
    code_.faults.push_back({offset, static_cast<uint32_t>(target->getAddress() - getCode())});
  result_.instructions_end = getSize();
  emit_data();
  code_.frame_words = allocation_.frame_words;
  code_.positions.inlinings = graph_.inlinings;
  code_.positions.finish();
  code_.removed_objects = graph_.removed_objects;
  code_.size = getSize();
  result_.bytes = {getCode(), getSize()};
  return std::move(result_);
}

void Emitter::emit_data() {
  // A return address must not be the end of the code.
  do {
    int3();
  } while (getSize() % sizeof(Slot) != 0);
  for (auto& [bits, label] : literals_) {
    L(label);
    dq(bits);
  }
  // An entry is the 32-bit distance from its table to a block. Padding keeps what follows aligned.
  for (JumpTable& table : jump_tables_) {
    L(table.start);
    for (const uint32_t successor : table.block->cases) {
      dd(block_labels_[destination(table.block->successors[successor])->index].getAddress() -
         table.start.getAddress());
    }
    if (table.block->cases.size() % 2 != 0) dd(0);
  }
  // The weak slots are filled when the code is installed, and the collector updates them from then on.
  result_.objects_offset = getSize();
  for (size_t index = 0; index < objects_.size(); ++index) {
    if (objects_[index].is_immortal) continue;
    L(object_labels_[index]);
    dq(0);
  }
}

Emitter::RegisterOrMemory Emitter::source(Place place) {
  const Node* value = place.value;
  if (place.is_register())
    return place.reg >= first_float ? RegisterOrMemory(floating(place.reg))
                                    : RegisterOrMemory(sized(place.reg, value->kind));
  if (value->op == Op::thread_field) return (value->type == Type::boolean ? byte : qword)[r15 + value->value];
  const Xbyak::AddressFrame& width = value->kind == Kind::i32 ? dword : is_float(value->kind) ? ptr : qword;
  if (!value->is_constant()) return width[rsp + allocation_.word_of[value->id] * sizeof(Slot)];
  if (!value->is_object()) return width[literal(bits_of(value))];
  // An object that may move is read from its slot each time, so that no instruction is ever patched.
  const Object* fixed = objects_[value->value - 1].fixed_address;
  return width[fixed != nullptr ? literal(reinterpret_cast<uintptr_t>(fixed))
                                : rip + object_labels_[value->value - 1]];
}

Xbyak::Reg32e Emitter::in_general(Place place, Register scratch) {
  if (!place.is_register()) move(scratch, place);
  return sized(place.is_register() ? place.reg : scratch, place.value->kind);
}

Xbyak::Xmm Emitter::in_float(Place place) {
  if (!place.is_register()) move(float_scratch, place);
  return floating(place.is_register() ? place.reg : float_scratch);
}

// Leaves the flags alone, so a zero is never made with xor. Only a move to the frame may use rax.
void Emitter::move(Place to, Place from) {
  const Node* value = from.value;
  if (to.overlaps(from)) return;
  if (!to.is_register())
    return store_word(qword[rsp + allocation_.word_of[to.value->id] * sizeof(Slot)], from);
  if (to.reg >= first_float) {
    if (!from.is_register())
      return vmovsd(floating(to.reg), static_cast<const Address&>(static_cast<const Operand&>(source(from))));
    return from.reg >= first_float ? vmovaps(floating(to.reg), floating(from.reg))
                                   : vmovq(floating(to.reg), general(from.reg));
  }
  if (from.is_register() && from.reg >= first_float) {
    return value->kind == Kind::f32 ? vmovd(general(to.reg).cvt32(), floating(from.reg))
                                    : vmovq(general(to.reg), floating(from.reg));
  }
  if (from.is_constant() && !value->is_object()) return mov(general(to.reg), bits_of(value));
  if (const Object* fixed = from.is_constant() ? objects_[value->value - 1].fixed_address : nullptr)
    return load_address(general(to.reg), fixed);
  mov(sized(to.reg, value->kind), source(from));
}

// May use rax.
void Emitter::store_word(const Address& to, Place from) {
  if (from.is_register() && from.reg >= first_float) return vmovsd(to, floating(from.reg));
  // An immediate has 32 bits, and its sign is extended.
  if (from.is_constant() && !from.value->is_object() && bits_of(from.value) <= INT32_MAX)
    return mov(to, bits_of(from.value));
  mov(to, in_general(from, first_scratch).cvt64());
}

Xbyak::Label& Emitter::slow_path(std::function<void()> emit) {
  Label& start = out_of_line(std::move(emit));
  slow_paths_.back().jumps_back = slow_paths_.back().awaits_rejoin = true;
  return start;
}

Xbyak::Label& Emitter::out_of_line(std::function<void()> emit) {
  SlowPath& added = slow_paths_.emplace_back();
  added.emit = std::move(emit);
  added.position = position_;
  return added.start;
}

void Emitter::rejoin() {
  for (; next_to_rejoin_ < slow_paths_.size(); ++next_to_rejoin_) {
    if (slow_paths_[next_to_rejoin_].awaits_rejoin) L(slow_paths_[next_to_rejoin_].back);
  }
}

void Emitter::refer_to_stub(const uint8_t* stub) {
  dd(0);
  result_.relocations.push_back({static_cast<uint32_t>(getSize()), stub});
}

// Xbyak can only call an address from where the code lies now, so these two spell out their opcodes.
void Emitter::call_stub(const uint8_t* stub) {
  constexpr uint8_t call_relative = 0xe8;
  db(call_relative);
  refer_to_stub(stub);
}

void Emitter::jump_to_stub_if(ConditionCode code, const uint8_t* stub) {
  constexpr uint8_t escape = 0x0f, jump_relative_if = 0x80;
  db(escape);
  db(jump_relative_if + static_cast<uint8_t>(code));
  refer_to_stub(stub);
}

// The arguments have been stored.
void Emitter::call_runtime(const Step& step, RuntimeFunction function) {
  load_address(rax, function);
  call_stub(stubs_.slow_path);
  finish_call(step);
}

void Emitter::call_leaf(uintptr_t function) {
  mov(r11, function);
  call_stub(stubs_.leaf_call);
}

// The checks of one instruction mostly share their trap. A later check may use an earlier one's if all that
// the site lists is still in the same place.
Xbyak::Label& Emitter::trap_for(const Step& step) {
  const auto is_same = [](Place one, Place other) {
    return one.value == other.value && one.reg == other.reg;
  };
  const bool can_share = last_trap_ != nullptr && last_trap_->node->state == step.node->state &&
                         last_trap_->node->site_kind == step.node->site_kind &&
                         last_trap_->node->block == step.node->block &&
                         std::ranges::all_of(last_trap_->live, [&](Place place) {
                           const auto same = [&](Place other) { return is_same(place, other); };
                           return std::ranges::any_of(step.live, same);
                         });
  if (can_share) return *last_trap_label_;
  last_trap_ = &step;
  return *(last_trap_label_ = &out_of_line([this, &step] {
             call_stub(stubs_.leave);
             note_site(step);
           }));
}

void Emitter::note_position(BytecodePosition position, bool is_jump_target) {
  if (position.is_known()) position_ = position;
  code_.positions.add({static_cast<uint32_t>(getSize()), position_, FrameShape::whole, is_jump_target});
}

void Emitter::remark(std::string text) {
  if (options.print_assembly) result_.remarks.emplace_back(getSize(), std::move(text));
}

}  // namespace fermata::vm::jit
