// Calls, and finding their targets.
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

void Parser::parse_call() {
  const Operation operation = operation_of(instruction_);
  const LinkedCall* linked =
      operation == Operation::call_linked ? data_cell<const LinkedCall*>(instruction_) : nullptr;
  Method* method = linked != nullptr ? linked->adapter : data_cell<Method*>(instruction_);
  const bool has_appendix = linked != nullptr && linked->appendix != nullptr;
  depth_ -= method->argument_slots - (has_appendix ? 1 : 0);
  Arguments arguments(&values_.operands[depth_], &values_.operands[depth_before_]);
  if (has_appendix) arguments.push_back(heap_.content_of(linked->appendix));
  if (operation == Operation::call_empty_constructor && !method->forbids_shortcuts) {
    heap_.sources.insert(method);
    return require_no_finalizer(arguments[0]);
  }
  if (!method->is_static()) arguments[0] = check_not_null(arguments[0]);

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
  Method* target = devirtualize(resolved, arguments[0]);
  if (target == nullptr) return call_by_profile(resolved, required, arguments);
  if (required != nullptr) guard(Condition::instance, arguments[0], nullptr, required);
  return call(target, arguments);
}

// The interpreter has seen every class of a call that has had one or two, since compiled code leaves it any
// new one. Only the first tier knows how common each is.
Parser::LikelyClasses Parser::likely_receivers(Method* resolved, Class* required, Node* receiver) {
  constexpr float least_share = 0.15F;
  const Class* expected = required != nullptr ? required : resolved->holder;
  // A linker's site has no profile, and reads as empty.
  const ReceiverProfile seen = data_cell<ReceiverProfile>(instruction_, 2);
  if (seen.first == 0 || receiver->is_exact) return {};
  LikelyClasses counted = seen.second != 0 ? likely_classes(receiver, expected) : LikelyClasses();
  std::vector<LikelyClass> classes = std::move(counted.classes);
  // Classes that only the interpreter has met belong to the program's start.
  bool is_complete = counted.is_complete && (classes.size() <= 2 || classes.back().share >= least_share);
  if (!is_complete && seen.second != ReceiverProfile::many) {
    is_complete = true;
    for (const uint32_t id : {seen.first, seen.second}) {
      Class* klass = id != 0 ? heap_.profiled_class(id, expected) : nullptr;
      is_complete &= id == 0 || klass != nullptr;
      if (klass != nullptr && std::ranges::count(classes, klass, &LikelyClass::klass) == 0)
        classes.push_back({klass, classes.empty() ? 0.5F : least_share});
    }
  }
  const size_t dropped = std::erase_if(classes, [&](const LikelyClass& each) {
    return selected_method(each.klass, resolved) == nullptr || (!is_complete && each.share < least_share);
  });
  return {std::move(classes), is_complete && dropped == 0};
}

// An inline cache. If it has all the classes so far, a new one goes back to the interpreter, which notes it.
Node* Parser::call_by_profile(Method* resolved, Class* required, Arguments& arguments) {
  constexpr float most_likely = 0.999F;
  Node* receiver = arguments[0];
  const auto [classes, is_complete] = likely_receivers(resolved, required, receiver);
  std::vector<std::pair<Block*, Node*>> results;
  const auto note = [&](Node* result) {
    if (block_ != nullptr)
      results.emplace_back(block_, resolved->result_type != Type::nothing ? result : nullptr);
  };
  float share_left = 1;
  for (const auto& [klass, share] : classes) {
    Arguments refined = arguments;
    Block* otherwise = nullptr;
    if (is_complete && klass == classes.back().klass) {
      refined[0] = guard(Condition::exactly, receiver, nullptr, klass, SiteKind::unexpected);
    } else {
      std::tie(block_, otherwise) = branch(Condition::exactly, receiver, nullptr, klass,
                                           std::min(share / std::max(share, share_left), most_likely));
      if (block_ != nullptr) refined[0] = refine(receiver, klass);
    }
    share_left -= share;
    if (block_ != nullptr) note(call(selected_method(klass, resolved), refined));
    block_ = otherwise;
    if (block_ == nullptr) return join(results);
  }
  if (required != nullptr) guard(Condition::instance, receiver, nullptr, required);
  note(emit_call(Op::call_virtual, resolved, arguments));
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
  if (kind != Linker::invoke_basic && kind != Linker::to_static) arguments[0] = check_not_null(arguments[0]);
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
    // An intrinsic only has guards, so one that fails often gives way to the method, which can throw. If the
    // receiver could be null, that is the likelier failure.
    const bool has_failed = fails_often() && (method->is_static() || arguments[0]->is_constant());
    if (const Intrinsic built = has_failed ? Intrinsic() : intrinsic(method, arguments)) {
      heap_.sources.insert(method);
      return *built;
    }
    if (const Implementation* in_cpp = implementation_of(*method)) {
      heap_.sources.insert(method);
      add_resume_point();
      return call_implementation(*in_cpp, method, arguments);
    }
  }
  // Inlined, the bytecode of Reference.reachabilityFence would keep nothing.
  if (method->forbids_shortcuts && method->name == "reachabilityFence")
    return emit_call(Op::call, method, arguments);
  return should_inline(method) ? call_inline(method, arguments) : emit_call(Op::call, method, arguments);
}

Node* Parser::call_inline(Method* method, const Arguments& arguments) {
  parsing_.inlined_bytes += method->code->bytecode.size();
  const float frequency = block_->frequency;
  Parser callee(parsing_, method, this, state_during_call());
  Node* result = callee.run(arguments);
  // The callee's counts are of all its callers, and need not add up for this one.
  if (block_ != nullptr && callee.throws().empty()) block_->frequency = frequency;
  if (callee.throws().empty()) return result;
  Block* const returned = block_;
  dispatch_exception(join(callee.throws()));
  block_ = returned;
  return result;
}

Node* Parser::call_routine(Method* method, const Arguments& arguments) {
  Node* node = emit_call(Op::call_routine, method, arguments);
  node->value = reinterpret_cast<intptr_t>(implementation_of(*method)->routine);
  return node;
}

Node* Parser::emit_call(Op op, Method* method, const Arguments& arguments) {
  heap_.keep(method->holder);
  add_resume_point();
  Node* node = add(op, kind_of(method->result_type));
  // A constant of no kind holds the place of a second half.
  for (Node* argument : arguments)
    node->inputs.push_back(argument != nullptr ? argument : graph_.constant(Kind::none, 0));
  node->method = method;
  node->state = state_during_call();
  node->site_kind = SiteKind::call;
  if (node->kind == Kind::reference && method->linker == Linker::none) {
    const std::string_view result = method->descriptor.substr(method->descriptor.rfind(')') + 1);
    if (result.size() > 1) know_declared_class(node, heap_.loaded_class(method->holder, result));
  }
  if (wants_exceptions()) check_for_exception(node);
  return node;
}

}  // namespace fermata::vm::jit
