// Java computes with bytes, chars and shorts as ints. A lane as narrow as the stored elements gives the same
// result for the operations whose low bits depend only on the low bits of their operands.
#include "jit/optimize/vectorize.hpp"

#include <algorithm>
#include <unordered_map>

namespace fermata::vm::jit {
namespace {

using Step = VectorProgram::Step;

size_t size_of(Kind kind) { return is_wide(kind) ? sizeof(int64_t) : sizeof(int32_t); }

// What AVX2 has an instruction for.
bool has_lanes(Op op, Kind kind, size_t lane_size) {
  if (is_float(kind))
    return op == Op::add || op == Op::subtract || op == Op::multiply || op == Op::divide ||
           op == Op::square_root;
  switch (op) {
    case Op::add:
    case Op::subtract:
    case Op::bit_and:
    case Op::bit_or:
    case Op::bit_xor: return true;
    case Op::multiply: return lane_size == 2 || lane_size == 4;
    case Op::shift_left: return lane_size >= 2;
    case Op::shift_unsigned: return lane_size >= 4;
    case Op::shift_right:
    case Op::minimum:
    case Op::maximum:
    case Op::absolute: return lane_size == 4;
    default: return false;
  }
}

class Planner {
 public:
  Planner(Graph& graph, const Loop& loop, FunctionRef<Node*(Node*)> addend_of)
      : graph_(graph), loop_(loop), addend_of_(addend_of) {}

  std::optional<VectorPlan> run(const Node* counter) {
    if (!gather_body() || !find_reduction(counter) || !choose_lane_size()) return {};
    if (!std::ranges::all_of(body_, [this](Node* node) { return translate(node); })) return {};
    if (plan_.streams.size() > VectorProgram::max_streams || !assign_registers()) return {};
    for (const Stream& stream : plan_.streams) plan_.program.streams.push_back(stream.type);
    plan_.program.invariant_count = plan_.invariants.size();
    return std::move(plan_);
  }

 private:
  // Until assign_registers, the operands of steps are values: an invariant's position, or this plus a step's.
  static constexpr uint8_t first_computed = 64, no_value = UINT8_MAX;

  bool gather_body() {
    constexpr size_t longest = 100;
    for (const Block* block : loop_.blocks) {
      if (block != loop_.header && (block->end()->op != Op::jump || !block->phis.empty())) return false;
      for (Node* node : block->nodes) {
        const bool is_idle = node->is(trait::ends_block) || node->op == Op::anchor ||
                             node->op == Op::refine || node->op == Op::poll;
        if (node->op == Op::guard)
          return false;  // Its result may follow the counter, but it is no arithmetic.
        if (!is_idle && (node->kind != Kind::i32 || addend_of_(node) == nullptr)) body_.push_back(node);
      }
    }
    return body_.size() <= longest;
  }

  // A sum of floats depends on its order, so only integers are reduced.
  bool find_reduction(const Node* counter) {
    for (Node* phi : loop_.header->phis) {
      if (phi == counter) continue;
      reducer_ = phi->inputs[1];
      if (std::exchange(plan_.reduced_phi, phi) != nullptr || is_float(phi->kind) ||
          !reducer_->is(trait::commutative) || reducer_->op == Op::multiply ||
          std::ranges::count(reducer_->inputs, phi) != 1)
        return false;
    }
    return true;
  }

  bool choose_lane_size() {
    size_t size = reducer_ != nullptr ? size_of(reducer_->kind) : 0;
    for (const Node* node : body_) {
      if (node->op != Op::store) continue;
      if (size != 0 && size != vm::size_of(node->type)) return false;
      size = vm::size_of(node->type);
    }
    plan_.program.lane_size = size;
    return size != 0;
  }

  size_t lane_size() const { return plan_.program.lane_size; }
  bool fills_lane(Kind kind) const {
    return kind == Kind::i32 ? lane_size() <= 4 : kind != Kind::reference && size_of(kind) == lane_size();
  }

  uint8_t value_of(Node* node) {
    if (loop_.contains(origin_of(node))) {
      const auto known = values_.find(origin_of(node));
      return known != values_.end() ? known->second : no_value;
    }
    node = origin_of(node);
    const auto known = std::ranges::find(plan_.invariants, node);
    if (known != plan_.invariants.end()) return known - plan_.invariants.begin();
    if (plan_.invariants.size() >= VectorProgram::max_invariants) return no_value;
    plan_.invariants.push_back(node);
    return plan_.invariants.size() - 1;
  }

  bool add_step(const Node* node, Op op, uint8_t left, uint8_t right) {
    const auto result = static_cast<uint8_t>(first_computed + plan_.program.steps.size());
    plan_.program.steps.push_back({op, result, left, right, is_float(node->kind)});
    values_[node] = result;
    return left != no_value && right != no_value;
  }

  bool same_value(const Node* node, Node* input) { return (values_[node] = value_of(input)) != no_value; }

  bool translate(Node* node) {
    if (node->op == Op::load || node->op == Op::store) return translate_access(node);
    if (!node->is(trait::pure) || !fills_lane(node->kind)) return false;
    if (node == reducer_) return translate_reduction();
    Node *first = node->inputs.front(), *last = node->inputs.back();
    switch (node->op) {
      case Op::narrow: return vm::size_of(node->type) >= lane_size() && same_value(node, first);
      // A load into a wider lane has extended the sign already.
      case Op::convert:
        return node->kind == Kind::i64 && first->kind == Kind::i32 && first->op == Op::load &&
               loop_.contains(first) && same_value(node, first);
      case Op::shift_left:
      case Op::shift_right:
      case Op::shift_unsigned:
        return last->is_constant() && has_lanes(node->op, node->kind, lane_size()) &&
               add_step(node, node->op, value_of(first), last->value & (8 * size_of(node->kind) - 1));
      case Op::negate:
        if (!is_float(node->kind))
          return add_step(node, Op::subtract, value_of(graph_.constant(node->kind, 0)), value_of(first));
        [[fallthrough]];
      case Op::absolute:
        if (is_float(node->kind)) return change_sign(node);
        [[fallthrough]];
      default:
        return has_lanes(node->op, node->kind, lane_size()) &&
               add_step(node, node->op, value_of(first), value_of(last));
    }
  }

  bool change_sign(const Node* node) {
    const uint64_t sign = uint64_t{1} << (8 * lane_size() - 1);
    const bool flips = node->op == Op::negate;
    Node* mask = graph_.constant(node->kind, static_cast<int64_t>(flips ? sign : sign - 1));
    return add_step(node, flips ? Op::bit_xor : Op::bit_and, value_of(node->inputs[0]), value_of(mask));
  }

  // The lanes start with a value that changes nothing: zero, or for the others the phi's own.
  bool translate_reduction() {
    const Op op = reducer_->op;
    const uint8_t operand = value_of(reducer_->inputs[reducer_->inputs[0] == plan_.reduced_phi ? 1 : 0]);
    const auto lanes = static_cast<uint8_t>(plan_.invariants.size());
    Node* start = op == Op::add || op == Op::bit_xor ? graph_.constant(reducer_->kind, 0)
                                                     : plan_.reduced_phi->inputs[0];
    plan_.invariants.push_back(nullptr);  // So that nothing else shares the register.
    plan_.program.reduction = plan_.program.steps.emplace_back(Step{op, lanes, lanes, operand});
    reduction_start_ = start;
    return operand != no_value && has_lanes(op, reducer_->kind, lane_size());
  }

  bool translate_access(Node* access) {
    const bool is_element = access->alias >= alias::first_element && access->alias < alias::count &&
                            access->type != Type::reference &&
                            size_t{1} << access->scale == vm::size_of(access->type) &&
                            access->order == MemoryOrder::plain;
    const bool fits =
        vm::size_of(access->type) == lane_size() ||
        (vm::size_of(access->type) < lane_size() && access->kind == Kind::i32 && lane_size() >= 4);
    Node *array = origin_of(access->inputs[0]), *addend = addend_of_(access->inputs[1]);
    if (!is_element || !fits || loop_.contains(array) || addend == nullptr) return false;
    const auto known = std::ranges::find_if(plan_.streams, [&](const Stream& each) {
      return each.array == array && each.addend == addend && each.type == access->type;
    });
    const auto stream = static_cast<uint8_t>(known - plan_.streams.begin());
    if (known == plan_.streams.end()) plan_.streams.push_back({array, addend, access->type});
    for (const auto& [earlier, earlier_stream] : accesses_) {
      const std::pair<size_t, size_t> dependence{earlier_stream, stream};
      if (earlier->alias == access->alias && (earlier->op == Op::store || access->op == Op::store) &&
          std::ranges::count(plan_.dependences, dependence) == 0)
        plan_.dependences.push_back(dependence);
    }
    accesses_.emplace_back(access, stream);
    return add_step(access, access->op,
                    access->op == Op::store ? value_of(access->inputs[2]) : first_computed, stream);
  }

  // Invariants keep theirs throughout, and any other value until its last use.
  bool assign_registers() {
    std::vector<Step>& steps = plan_.program.steps;
    const auto operands_of = [](Step& step) -> std::vector<uint8_t*> {
      if (step.op == Op::load) return {};
      const bool has_two = step.op != Op::store && (step.op < Op::shift_left || step.op > Op::shift_unsigned);
      return has_two ? std::vector{&step.left, &step.right} : std::vector{&step.left};
    };
    std::array<size_t, UINT8_MAX> last_use{};
    for (size_t index = 0; index < steps.size(); ++index) {
      for (const uint8_t* operand : operands_of(steps[index])) last_use[*operand] = index;
    }
    if (plan_.invariants.size() > VectorProgram::max_invariants) return false;
    std::array<uint8_t, UINT8_MAX> register_of{};
    uint32_t free = (1U << VectorProgram::max_registers) - (1U << plan_.invariants.size());
    for (size_t index = 0; index < steps.size(); ++index) {
      Step& step = steps[index];
      for (uint8_t* operand : operands_of(step)) {
        if (*operand < first_computed) continue;
        if (last_use[*operand] == index) free |= 1U << register_of[*operand];
        *operand = register_of[*operand];
      }
      if (step.op == Op::store || step.result < first_computed) continue;
      if (free == 0) return false;
      step.result = register_of[step.result] = std::countr_zero(free);
      free &= free - 1;
    }
    std::ranges::replace(plan_.invariants, nullptr, reduction_start_);
    return true;
  }

  Graph& graph_;
  const Loop& loop_;
  FunctionRef<Node*(Node*)> addend_of_;
  std::vector<Node*> body_;  // Without the arithmetic of indices.
  Node *reducer_ = nullptr, *reduction_start_ = nullptr;
  std::unordered_map<const Node*, uint8_t> values_;
  std::vector<std::pair<const Node*, size_t>> accesses_;  // With their streams.
  VectorPlan plan_;
};

}  // namespace

std::optional<VectorPlan> plan_vectors(Graph& graph, const Loop& loop, const Node* counter,
                                       FunctionRef<Node*(Node*)> addend_of) {
  return Planner(graph, loop, addend_of).run(counter);
}

}  // namespace fermata::vm::jit
