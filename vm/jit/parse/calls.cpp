// Calls: finding their targets, and inlining.
#include <algorithm>

#include "interpreter/interpreter.hpp"
#include "jit/ir/simplify.hpp"
#include "jit/parse/parser.hpp"
#include "objects/core_classes.hpp"
#include "objects/inheritance.hpp"
#include "objects/loader.hpp"
#include "options/options.hpp"
#include "runtime/classes/method_lookup.hpp"
#include "runtime/linking/method_handles.hpp"

namespace fermata::vm::jit {
namespace {

// In bytes of bytecode.
// A callee is inlined by its size, for as long as the compilation has not spent the budget for such callees.
constexpr size_t trivial_size = 8, small_size = 35, hot_size = 150;
constexpr size_t hot_budget = 600, small_budget = 2'000, forced_budget = 12'000;
constexpr size_t max_depth = 12, max_forced_depth = 40;
// In bytes of machine code: a callee that has already turned out larger than this is called.
constexpr size_t large_code = 1'200;
// Deoptimization rebuilds this many slots at most, and the Java stack's reserve has room for them.
constexpr size_t max_frame_slots = 4'000;

bool is_forced(const Method& method) {
  return method.has_annotation(vm_annotation::force_inline | vm_annotation::compiled_lambda_form);
}

// Pairs with the store in install. Relaxed, because it only guides a choice.
size_t compiled_size(const Method& method) { return method.compiled_size.load(std::memory_order_relaxed); }

}  // namespace

void Parser::parse_call() {
  const Operation operation = operation_of(instruction_);
  const LinkedCall* linked =
      operation == Operation::call_linked ? data_cell<const LinkedCall*>(instruction_) : nullptr;
  Method* method = linked != nullptr ? linked->adapter : data_cell<Method*>(instruction_);
  const bool has_appendix = linked != nullptr && linked->appendix != nullptr;
  depth_ -= method->argument_slots - (has_appendix ? 1 : 0);
  Arguments arguments(&values_.operands[depth_], &values_.operands[depth_before_]);
  if (has_appendix) arguments.push_back(heap_.content_of(linked->appendix));
  if (operation == Operation::call_empty_constructor && !method->forbids_shortcuts)
    return require_no_finalizer(arguments[0]);
  if (!method->is_static()) arguments[0] = non_null(arguments[0]);

  const bool is_checked = operation == Operation::call_checked || operation == Operation::call_direct_checked;
  Class* required = is_checked ? class_from_id(static_cast<uint32_t>(instruction_->operand)) : nullptr;
  if (operation == Operation::call_direct_checked)
    guard(Condition::instance, arguments[0], nullptr, required);
  const bool dispatches = operation == Operation::call_virtual || operation == Operation::call_interface ||
                          operation == Operation::call_checked;
  Node* result = dispatches ? call_virtual(method, required, arguments) : call(method, arguments);
  if (block_ != nullptr && method->result_type != Type::nothing) push(result);
}

// From what is certain about the receiver, or from no loaded class overriding the method.
Method* Parser::devirtualize(Method* resolved, const Node* receiver) {
  if (resolved->table_index == Method::not_dispatched) return resolved;
  Class* known = receiver->known_class;
  const bool is_subtype = known != nullptr && known->is_subtype_of(resolved->holder);
  if (is_subtype && receiver->is_exact && !known->is_primitive()) {
    if (Method* selected = selected_method(known, resolved)) return selected;
  }
  Method* nearest = is_subtype ? find_overrider(known, resolved) : resolved;
  if (nearest->is_abstract() || nearest->holder->is_interface()) return nullptr;
  // A subclass may override `resolved` but not a package-private method, and an interface call checks access.
  if (nearest != resolved && !nearest->is_public()) return nullptr;
  if (nearest->table_index == Method::not_dispatched) return nearest;
  // Pairs with the store when a subclass is laid out. It is read again before the code is installed.
  if (nearest->is_overridden.load()) return nullptr;
  heap_.assumed_false.push_back(&nearest->is_overridden);
  return nearest;
}

Node* Parser::call_virtual(Method* resolved, Class* required, Arguments& arguments) {
  const auto check_required = [&] {
    if (required != nullptr) guard(Condition::instance, arguments[0], nullptr, required);
  };
  if (Method* target = devirtualize(resolved, arguments[0])) {
    check_required();
    return call(target, arguments);
  }
  // A linker's site has no profile, and reads as empty.
  const ReceiverProfile profile = data_cell<ReceiverProfile>(instruction_, 2);
  if (profile.first != 0 && profile.second != ReceiverProfile::many && !arguments[0]->is_exact) {
    std::vector<Class*> classes;
    for (const uint32_t id : {profile.first, profile.second}) {
      if (id != 0)
        classes.push_back(heap_.profiled_class(id, required != nullptr ? required : resolved->holder));
    }
    if (std::ranges::all_of(classes, [&](const Class* klass) {
          return klass != nullptr && !klass->is_abstract() && selected_method(klass, resolved) != nullptr;
        })) {
      return call_by_profile(resolved, classes, arguments);
    }
  }
  check_required();
  return emit_call(Op::call_virtual, resolved, arguments);
}

// An inline cache of one or two classes. A third goes back to the interpreter, which notes it.
Node* Parser::call_by_profile(Method* resolved, std::span<Class* const> classes, Arguments& arguments) {
  Node* receiver = arguments[0];
  std::vector<std::pair<Block*, Node*>> results;
  for (Class* klass : classes) {
    Arguments refined = arguments;
    Block* otherwise = nullptr;
    if (klass == classes.back()) {
      refined[0] = guard(Condition::exactly, receiver, nullptr, klass, SiteKind::unexpected);
    } else {
      std::tie(block_, otherwise) = branch(Condition::exactly, receiver, nullptr, klass);
      if (block_ != nullptr) refined[0] = refine(receiver, klass);
    }
    Node* result = block_ != nullptr ? call(selected_method(klass, resolved), refined) : nullptr;
    if (block_ != nullptr)
      results.emplace_back(block_, resolved->result_type != Type::nothing ? result : nullptr);
    block_ = otherwise;
    if (block_ == nullptr) break;
  }
  return join(results);
}

// With a constant method handle, the linkers fold away and leave an ordinary call.
Node* Parser::call_linker(Method* linker, Arguments& arguments) {
  const auto field_of = [&](Node* object, const char* class_name, std::string_view name, Type type) {
    const uint32_t offset = HeapView::offset_in(heap_.loaded_class(core.object, class_name), name);
    return object->is_object() ? heap_.read(object, offset, type)
                               : access(Op::load, {object, offset, type, alias::unknown});
  };
  const Linker kind = linker->linker;
  const bool dispatches = kind == Linker::to_virtual || kind == Linker::to_interface;
  Node* member = arguments.back();
  if (kind == Linker::invoke_basic) {
    Node* form = field_of(arguments[0], "Ljava/lang/invoke/MethodHandle;", "form", Type::reference);
    member = field_of(form, "Ljava/lang/invoke/LambdaForm;", "vmentry", Type::reference);
  }
  if (member->is_constant(0) || (dispatches && !member->is_object()))
    return emit_call(Op::call, linker, arguments);
  if (kind != Linker::invoke_basic) arguments.pop_back();
  if (kind != Linker::invoke_basic && kind != Linker::to_static) arguments[0] = non_null(arguments[0]);
  Node* address = field_of(member, "Ljava/lang/invoke/MemberName;", "vm_target", Type::long_integer);
  if (!address->is_constant()) {
    arguments.push_back(address);
    return emit_call(Op::call_indirect, linker, arguments);
  }
  auto* target = reinterpret_cast<Method*>(address->value);
  return dispatches ? call_virtual(target, nullptr, arguments) : call(target, arguments);
}

// The target is certain. The call becomes, by preference, an intrinsic, a routine, inlined code or a call.
Node* Parser::call(Method* method, Arguments& arguments) {
  if (method->linker != Linker::none) return call_linker(method, arguments);
  if (method->holder->loader->is_boot() && !method->forbids_shortcuts) {
    if (const Intrinsic built = intrinsic(method, arguments)) return *built;
    if (const Routine routine = routine_for(*method)) return call_routine(routine, method, arguments);
  }
  // Inlined, the bytecode of Reference.reachabilityFence would keep nothing.
  if (method->forbids_shortcuts && method->name == "reachabilityFence")
    return emit_call(Op::call, method, arguments);
  if (!should_inline(method)) return emit_call(Op::call, method, arguments);
  parsing_.inlined_bytes += method->code->bytecode.size();
  return Parser(parsing_, method, this, state_during_call()).run(arguments);
}

Node* Parser::call_routine(Routine routine, Method* method, const Arguments& arguments) {
  Node* node = emit_call(Op::call_routine, method, arguments);
  node->value = reinterpret_cast<intptr_t>(routine);
  return node;
}

bool Parser::should_inline(const Method* callee) const {
  if (!options.inline_calls || !can_compile(*callee) || callee->has_annotation(vm_annotation::dont_inline))
    return false;
  size_t depth = 0, recursions = 0;
  for (const Parser* outer = this; outer != nullptr; outer = outer->caller_) {
    ++depth;
    if (outer->method_ == callee) ++recursions;
  }
  const size_t size = callee->code->bytecode.size(), spent = parsing_.inlined_bytes;
  if (depth > max_forced_depth || parsing_.frame_slots + callee->frame_slots > max_frame_slots ||
      spent > forced_budget)
    return false;
  if (is_forced(*callee) || (size <= trivial_size && recursions == 0)) return true;
  if (depth > max_depth || recursions > 1 || compiled_size(*callee) > large_code) return false;
  if (callee->is_constructor() && callee->holder->is_subtype_of(core.throwable)) return false;
  if (size <= small_size) return spent < small_budget;
  // Relaxed, and racing with the interpreter's count: it only guides a choice.
  const bool is_hot = compiled_size(*callee) != 0 ||
                      callee->countdown.load(std::memory_order_relaxed) < options.compile_threshold / 2;
  return is_hot && size <= hot_size && spent + size < hot_budget && recursions == 0;
}

Node* Parser::emit_call(Op op, Method* method, const Arguments& arguments) {
  heap_.keep(method->holder);
  Node* node = add(op, kind_of(method->result_type));
  // A constant of no kind holds the place of a second half.
  for (Node* argument : arguments)
    node->inputs.push_back(argument != nullptr ? argument : graph_.constant(Kind::none, 0));
  node->method = method;
  node->state = state_during_call();
  node->site_kind = SiteKind::call;
  return node;
}

}  // namespace fermata::vm::jit
