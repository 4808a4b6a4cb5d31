#include "jit/parse/parser.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>

#include "classfile/descriptor.hpp"
#include "interpreter/translator.hpp"
#include "options/options.hpp"
#include "runtime/allocation/allocation.hpp"
#include "runtime/invoke/finalization.hpp"

namespace fermata::vm::jit {
namespace {

// Bounds the time and memory of a compilation, since the later stages add only a few nodes for each.
constexpr size_t max_nodes = 60'000;

bool has_final_instance_field(const Class& klass) {
  return std::ranges::any_of(klass.fields,
                             [](const Field& field) { return field.is_final() && !field.is_static(); });
}

Node* parameter(Graph& graph, Kind kind, size_t slot) {
  Node* node = Graph::append(graph.blocks[0], graph.new_node(Op::parameter, kind));
  node->value = static_cast<int64_t>(slot);
  return node;
}

void know_receiver(Node* receiver, Class* holder) {
  receiver->is_non_null = true;
  if (holder->is_interface()) return;
  receiver->known_class = holder;
  receiver->is_exact = holder->is_final();
}

Arguments parameters_of(Graph& graph, HeapView& heap, const Method& method) {
  Arguments arguments;
  if (!method.is_static())
    know_receiver(arguments.emplace_back(parameter(graph, Kind::reference, 0)), method.holder);
  for_each_parameter(method.descriptor, [&](std::string_view descriptor) {
    arguments.push_back(parameter(graph, kind_of(type_of(descriptor)), arguments.size()));
    if (arguments.back()->kind == Kind::reference)
      know_declared_class(arguments.back(), heap.loaded_class(method.holder, descriptor));
    if (is_wide(arguments.back()->kind)) arguments.push_back(nullptr);
  });
  return arguments;
}

// What holds for all inputs of a phi whose inputs are complete.
void know_what_inputs_share(Node* phi) {
  const auto object =
      std::ranges::find_if(phi->inputs, [](const Node* input) { return !input->is_constant(0); });
  if (object == phi->inputs.end()) return;
  phi->know_as_much_as(**object);
  for (const Node* input : phi->inputs) {
    phi->is_non_null &= input->is_non_null;
    if (input->is_constant(0)) continue;
    if (input->known_class != phi->known_class) phi->known_class = nullptr;
    phi->is_exact &= input->is_exact && phi->known_class != nullptr;
  }
}

// Null if the value is unusable on some path.
template <typename ValueOf>
Node* join_value(Graph& graph, Block* block, ValueOf value_of) {
  Node* first = value_of(0);
  bool differs = false;
  for (size_t path = 0; path < block->predecessors.size(); ++path) {
    if (value_of(path) == nullptr || value_of(path)->kind != first->kind) return nullptr;
    differs |= value_of(path) != first;
  }
  if (!differs) return first;
  Node* phi = graph.new_phi(block, first->kind);
  for (size_t path = 0; path < block->predecessors.size(); ++path) phi->inputs.push_back(value_of(path));
  if (phi->kind == Kind::reference) know_what_inputs_share(phi);
  return phi;
}

}  // namespace

bool is_named_by(std::span<const std::string> patterns, const Method& method) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    return fnmatch(pattern.c_str(),
                   fmt::format("{}::{}", method.holder->external_name(), method.name).c_str(),
                   FNM_NOESCAPE) == 0;
  });
}

bool can_compile(const Method& method) {
  constexpr size_t max_bytes = 20'000, max_frame_slots = 2'000;
  // Pairs with the store in translate.
  return method.first_instruction.load(std::memory_order_acquire) != nullptr &&
         method.code->bytecode.size() <= max_bytes && method.frame_slots <= max_frame_slots &&
         !method.is_obsolete() && !is_named_by(options.compile_exclusions, method);
}

void parse(Graph& graph, HeapView& heap, const Task& task, std::atomic<int32_t>& countdown) {
  if (!can_compile(*task.method)) throw Bailout{"the method is too large, or must be interpreted"};
  graph.has_frequencies = task.tier == Tier::optimizing;
  Parsing parsing{graph, heap, task, countdown, graph.blocks[0]};
  Parser parser(parsing, task.method, nullptr, nullptr);
  if (task.entry_bci == CompiledMethod::whole_method) {
    parser.run(parameters_of(graph, heap, *task.method));
  } else {
    parser.run_from_loop();
  }
  graph.position = {};
}

Parser::Parser(Parsing& parsing, Method* method, const Parser* caller, FrameState* caller_state)
    : parsing_(parsing),
      graph_(parsing.graph),
      heap_(parsing.heap),
      block_(parsing.block),
      method_(method),
      caller_(caller),
      caller_state_(caller_state),
      inlining_(std::min<size_t>(graph_.inlinings.size(), BytecodePosition::none)),
      bytecode_(method->code->bytecode),
      profile_(Profile::of(*method)) {
  heap_.keep(method->holder);
  heap_.sources.insert(method);
  graph_.inlinings.push_back(
      {method, caller != nullptr ? caller->position_of(caller->bci_) : BytecodePosition()});
  graph_.position = position_of(0);
}

Node* Parser::run(Arguments arguments) {
  outline_ = &parsing_.outlines.try_emplace(method_, *method_, 0, profile_for_handlers()).first->second;
  values_.locals = std::move(arguments);
  values_.locals.resize(method_->max_locals);
  if (method_->is_synchronized())
    lock(method_->is_static() ? heap_.mirror_of(method_->holder) : values_.locals[0], 0);
  if (caller_ == nullptr && is_profiling()) count_down(rounds_per_call, make_state(0, values_, 0));
  parse_blocks(0);
  if (caller_ != nullptr) graph_.position = caller_->position_of(caller_->bci_);
  return join(returns_);
}

// On-stack replacement: the values of the frame are loaded from where the interpreter has put them.
void Parser::run_from_loop() {
  const auto entry = static_cast<uint32_t>(parsing_.task.entry_bci);
  const Outline outline(*method_, entry, profile_for_handlers());
  outline_ = &outline;
  Node* frame = parameter(graph_, Kind::i64, 0);
  const auto read = [&](size_t slot, Kind kind) {
    constexpr std::string_view types = "VIJFDL";  // By Kind.
    return access(Op::load, {frame, static_cast<int64_t>(slot * sizeof(Slot)),
                             static_cast<Type>(types[static_cast<int>(kind)]), alias::unknown});
  };
  for (uint32_t local = 0; local < method_->max_locals; ++local) {
    const Kind kind = outline.kind_of_local(entry, local);
    values_.locals.push_back(kind != Kind::none ? read(local, kind) : nullptr);
  }
  for (size_t lock = 0; lock < parsing_.task.lock_count; ++lock)
    values_.locks.push_back(read(method_->max_locals + lock, Kind::reference));
  parse_blocks(entry);
}

// In reverse postorder, so all paths to a block are known when it is parsed, but for back edges.
void Parser::parse_blocks(uint32_t entry) {
  parsing_.frame_slots += method_->frame_slots;
  const std::vector<Outline::Block>& blocks = outline_->blocks();
  targets_.resize(blocks.size());
  values_.operands.resize(method_->code->max_stack + 2);
  go_to(entry);
  for (const Outline::Block& outline : blocks) {
    Target& target = targets_[block_index_++];
    if (target.paths.empty()) continue;
    if (target.paths.size() > 1 || outline.is_loop_header) add_resume_points(target.paths, outline.start);
    values_ = join(target.paths);
    if (outline.is_loop_header) open_loop(target, outline);
    depth_ = values_.operands.size();
    values_.operands.resize(method_->code->max_stack + 2);
    parse_block(outline.start);
  }
  for (size_t index = 0; index < blocks.size(); ++index) {
    if (!targets_[index].back_edges.empty()) close_loop(targets_[index], blocks[index].start);
  }
  parsing_.frame_slots -= method_->frame_slots;
}

void Parser::parse_block(uint32_t start) {
  for (bci_ = start; block_ != nullptr; bci_ += instruction_length(bytecode_, bci_)) {
    if (bci_ != start && outline_->block_at(bci_) != Outline::no_block) return go_to(bci_);
    look_at_instruction();
    state_before_ = nullptr;
    parse_instruction();
    if (graph_.nodes.size() > max_nodes) throw Bailout{"too many nodes"};
  }
}

void Parser::look_at_instruction() {
  graph_.position = position_of(bci_);
  opcode_ = opcode_at(bytecode_, bci_);
  instruction_ = translation_of(*method_).at(bci_);
  depth_before_ = depth_;
}

void Parser::parse_instruction() {
  if (operation_of(instruction_) == Operation::watched) return trap(SiteKind::watched);
  if (operation_of(instruction_) == Operation::unresolved && !require_initialization()) {
    if (opcode_ != Opcode::checkcast && opcode_ != Opcode:: instanceof) return trap(SiteKind::unexpected);
    // So far it has seen only null, if anything.
    guard(Condition::equal, pop(Kind::reference), graph_.null(), nullptr, SiteKind::unexpected);
    return push(opcode_ == Opcode::checkcast ? graph_.null() : graph_.int_constant(0));
  }
  if (parse_value_instruction()) return;
  if (is_conditional_branch(opcode_) || opcode_ == Opcode::goto_ || opcode_ == Opcode::goto_w)
    return parse_branch();
  if (is_switch(opcode_)) return parse_switch();
  if (is_between(opcode_, Opcode::ireturn, Opcode::return_)) return parse_return();
  if (is_between(opcode_, Opcode::invokevirtual, Opcode::invokedynamic)) return parse_call();
  parse_object_instruction();
}

void Parser::go_to(uint32_t bci) {
  if (block_ == nullptr) return;
  const int32_t index = outline_->block_at(bci);
  if (index == Outline::no_block) return trap(SiteKind::outer_loop);
  const std::span operands(values_.operands.data(), depth_);
  Path path{std::exchange(block_, nullptr),
            {values_.locals, {operands.begin(), operands.end()}, values_.locks}};
  for (uint32_t local = 0; local < method_->max_locals; ++local) {
    if (!outline_->is_kept(bci, local)) path.values.locals[local] = nullptr;
  }
  Target& target = targets_[index];
  const bool goes_back = static_cast<size_t>(index) < block_index_;
  if (goes_back && target.header == nullptr) throw Bailout{"a loop has two entries"};
  (goes_back ? target.back_edges : target.paths).push_back(std::move(path));
}

// Ends the block of each way with a jump to a new one.
template <typename Ways, typename BlockOf>
void Parser::start_merge(const Ways& ways, BlockOf block_of) {
  float frequency = 0;
  for (const auto& way : ways) frequency += (way.*block_of)->frequency;
  block_ = graph_.new_block(frequency);
  for (const auto& way : ways) graph_.end_with_jump(way.*block_of, block_);
}

Parser::Values Parser::join(std::vector<Path>& paths) {
  block_ = paths[0].block;
  if (paths.size() == 1) return std::move(paths[0].values);
  start_merge(paths, &Path::block);
  Values joined = paths[0].values;
  for (const Path& path : paths) {
    if (path.values.locks.size() != joined.locks.size()) throw Bailout{"locking is unbalanced"};
  }
  for (const auto part : {&Values::locals, &Values::operands, &Values::locks}) {
    for (size_t slot = 0; slot < (joined.*part).size(); ++slot) {
      (joined.*part)[slot] =
          join_value(graph_, block_, [&](size_t path) { return (paths[path].values.*part)[slot]; });
    }
  }
  return joined;
}

Node* Parser::join(std::span<const std::pair<Block*, Node*>> results) {
  block_ = results.empty() ? nullptr : results[0].first;
  if (results.size() <= 1) return results.empty() ? nullptr : results[0].second;
  start_merge(results, &std::pair<Block*, Node*>::first);
  return join_value(graph_, block_, [&](size_t path) { return results[path].second; });
}

// The back edges are not known yet, so each local that the loop assigns gets a phi. simplify_phis drops those
// that turn out needless.
void Parser::open_loop(Target& target, const Outline::Block& outline) {
  if (is_profiling()) count(profile_.loop(outline.start).entries);
  target.header = graph_.new_block(block_->frequency * rounds_of_loop(outline.start));
  graph_.end_with_jump(std::exchange(block_, target.header), target.header);
  const auto make_phi = [&](Node*& value) {
    if (value == nullptr) return;
    Node* phi = graph_.new_phi(block_, value->kind);
    phi->inputs.push_back(std::exchange(value, phi));
  };
  for (uint32_t local = 0; local < method_->max_locals; ++local) {
    if (outline.assigned_in_loop.contains(local)) make_phi(values_.locals[local]);
  }
  std::ranges::for_each(values_.operands, make_phi);
  target.header_values = values_;
  block_->header_state = make_state(outline.start, values_, values_.operands.size());
  block_->may_speculate =
      std::ranges::count(parsing_.task.failed_speculations, LoopHeader{method_, outline.start}) < 2;
}

// All back edges meet in one block, which polls.
void Parser::close_loop(Target& target, uint32_t bci) {
  graph_.position = position_of(bci);
  if (target.back_edges.size() > 1) add_resume_points(target.back_edges, bci);
  const Values values = join(target.back_edges);
  const Values& at_top = target.header_values;
  if (values.locks != at_top.locks) throw Bailout{"locking is unbalanced"};
  for (const auto part : {&Values::locals, &Values::operands}) {
    for (size_t slot = 0; slot < (at_top.*part).size(); ++slot) {
      Node *phi = (at_top.*part)[slot], *value = (values.*part)[slot];
      if (phi == nullptr || (phi == value && phi->block != target.header)) continue;
      const bool is_own_phi = phi->block == target.header;
      const bool fits = is_own_phi && value != nullptr && value->kind == phi->kind;
      // A local that only a debugger could read may be unusable on the way back.
      if (!fits && (part != &Values::locals || outline_->is_live(bci, slot)))
        throw Bailout{"a loop has two entries"};
      if (is_own_phi) phi->inputs.push_back(fits ? value : phi);
    }
  }
  FrameState* state = make_state(bci, values, values.operands.size());
  if (is_profiling()) {
    count(profile_.loop(bci).repeats);
    count_down(1, state);
  }
  if (options.emits_polls) add(Op::poll, Kind::none)->state = state;
  graph_.end_with_jump(std::exchange(block_, nullptr), target.header);
}

FrameState* Parser::make_state(uint32_t bci, const Values& values, size_t operand_count) {
  const FrameState shape{caller_state_, method_, static_cast<uint16_t>(bci),
                         static_cast<uint16_t>(operand_count), static_cast<uint16_t>(values.locks.size())};
  FrameState* state = graph_.new_state(shape, values.locals.size() + operand_count + values.locks.size());
  auto next = state->values.begin();
  for (uint32_t local = 0; local < values.locals.size(); ++local)
    *next++ = outline_->is_kept(bci, local) ? values.locals[local] : nullptr;
  std::ranges::copy(values.locks, std::copy_n(values.operands.begin(), operand_count, next));
  return state;
}

FrameState* Parser::state_before() {
  if (state_before_ == nullptr) state_before_ = make_state(bci_, values_, depth_before_);
  return state_before_;
}

void Parser::add_resume_point() {
  if (wants_resume_points()) add(Op::resume_point, Kind::none)->state = state_before();
}

void Parser::add_resume_points(std::span<const Path> paths, uint32_t bci) {
  if (!wants_resume_points()) return;
  for (const Path& path : paths) {
    Graph::append(path.block, graph_.new_node(Op::resume_point, Kind::none))->state =
        make_state(bci, path.values, path.values.operands.size());
  }
}

void Parser::parse_return() {
  if (values_.locks.size() != (method_->is_synchronized() ? 1 : 0)) return trap(SiteKind::exception);
  if (is_object_constructor(*method_)) require_no_finalizer(values_.locals[0]);
  const Kind kind = kind_of(method_->result_type);
  Node* result = kind != Kind::none ? narrowed(pop(kind), method_->result_type) : nullptr;
  // An object may be returned, or meet another at the end of an inlined method with several ways. A state
  // would keep thread_jumps from removing a phi that the caller only branches on.
  const bool may_merge = caller_ != nullptr && outline_->blocks().size() > 1;
  const bool is_choice = kind == Kind::i32 && result->op == Op::phi && result->block == block_;
  if ((may_merge && !is_choice) || (caller_ == nullptr && kind == Kind::reference)) add_resume_point();
  // JLS 17.5.1: final fields are frozen when their constructor ends.
  if (method_->is_constructor() && has_final_instance_field(*method_->holder))
    fence(MemoryOrder::publication);
  if (method_->is_synchronized()) add(Op::unlock, Kind::none, {values_.locks[0]});
  if (caller_ != nullptr) {
    returns_.emplace_back(block_, result);
  } else if (Node* end = add(Op::return_, Kind::none); result != nullptr) {
    end->inputs.push_back(result);
  }
  block_ = nullptr;
}

}  // namespace fermata::vm::jit
