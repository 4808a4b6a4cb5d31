// The checks for which the VM itself throws: null pointers, indices, divisors, casts and lengths.
//
// A check starts as a guard, which leaves the exception to the interpreter and costs the usual way least.
// Once its instruction has failed often, it becomes a branch to code that makes the exception and throws it.
#include <fmt/core.h>

#include "jit/callbacks/failed_checks.hpp"
#include "jit/ir/simplify.hpp"
#include "jit/parse/parser.hpp"
#include "objects/core_classes.hpp"
#include "options/flags.hpp"
#include "runtime/exceptions/exceptions.hpp"

namespace fermata::vm::jit {

// What a check throws.
struct Parser::Failure {
  const char* class_name;  // Null if the exception always has its message and its stack trace.
  RuntimeFunction describe;
  std::initializer_list<Node*> arguments;
};

// A method's profile is that of all its callers. Those that no exception has passed keep their guards.
bool Parser::fails_often() const {
  if (!parsing_.task.compiles_handlers || is_in_chain_ || !profile_.fails_often(bci_)) return false;
  for (const Parser* outer = caller_; outer != nullptr; outer = outer->caller_) {
    if (!outer->profile_.has(Profile::threw, outer->bci_)) return false;
  }
  return true;
}

// Gives `left`, which has passed.
Node* Parser::check(const Failure& failure, Condition condition, Node* left, Node* right, Class* klass) {
  if (!fails_often()) return guard(condition, left, right, klass);
  Node* fact = new_conditional(Op::guard, condition, left, right, klass);
  if (decide(*fact) == true) return left;
  learn_from_condition(*fact);

  // Even if the check is certain to fail, the rest of the instruction needs a block. Value numbering drops
  // it.
  const std::span<Counter> counters = outcomes(2);
  const auto [passed, failed] =
      fork(new_conditional(Op::branch, condition, left, right, klass), share_of_first(counters));
  block_ = failed;
  if (is_profiling()) count(counters[1]);
  dispatch_exception(make_exception(failure));

  block_ = passed;
  if (is_profiling()) count(counters[0]);
  Node* result = add(Op::refine, left->kind, {left, add(Op::anchor, Kind::none)});
  result->know_as_much_as(*fact);
  return result;
}

// Under -XX:+OmitStackTraceInFastThrow, the second tier runs no constructor. That leaves the exception
// without a message or a stack trace, and escape analysis removes it if the handler ignores it.
Node* Parser::make_exception(const Failure& failure) {
  if (is_optimizing() && failure.class_name != nullptr && flag_value<bool>("OmitStackTraceInFastThrow")) {
    Class* klass = heap_.loaded_class(core.object, fmt::format("L{};", failure.class_name));
    if (klass != nullptr && klass->is_initialized()) return allocate(klass, nullptr);
  }
  Node* exception = runtime_call(Kind::reference, failure.describe, failure.arguments);
  exception->known_class = core.throwable;
  exception->is_non_null = true;
  return exception;
}

Node* Parser::check_not_null(Node* object) {
  return check({errors::null_pointer, describe_null_use, {}}, Condition::not_equal, object, graph_.null());
}

Node* Parser::check_divisor(Node* divisor) {
  return check({errors::arithmetic, describe_zero_divisor, {}}, Condition::not_equal, divisor,
               graph_.constant(divisor->kind, 0));
}

Node* Parser::check_index(Node* index, Node* array) {
  return check({errors::array_index, describe_bad_index, {array, index}}, Condition::below, index,
               length_of(array));
}

Node* Parser::check_cast(Node* object, Class* klass) {
  Node* address = graph_.long_constant(reinterpret_cast<intptr_t>(klass));
  return check({errors::class_cast, describe_bad_cast, {object, address}}, Condition::castable, object,
               nullptr, klass);
}

// With the array's class known, the check is a cast.
Node* Parser::check_store(Node* value, Node*& array) {
  if (decide(*new_conditional(Op::test, Condition::storable, value, array)) == true) return value;
  array = guess_class(array, core.object);
  const Failure failure{errors::array_store, describe_bad_store, {value}};
  return array->is_exact && array->known_class->is_array()
             ? check(failure, Condition::castable, value, nullptr, array->known_class->component)
             : check(failure, Condition::storable, value, array);
}

// No guard is needed before the first failures, since the allocation's slow path throws. As on HotSpot, this
// exception is never bare.
void Parser::check_length(Node* length) {
  if (fails_often())
    check({nullptr, describe_negative_length, {length}}, Condition::at_least, length, graph_.int_constant(0));
}

}  // namespace fermata::vm::jit
