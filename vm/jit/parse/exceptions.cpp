// Exceptions that stay in compiled code.
//
// Only the handlers that have been needed are compiled. An exception reaches them by ordinary branches: from
// an athrow, from an inlined method, or from a test of the pending exception after a call. Any other
// exception goes to the runtime, which unwinds the frame or deoptimizes it.
#include "jit/parse/parser.hpp"
#include "objects/core_classes.hpp"
#include "objects/pool.hpp"

namespace fermata::vm::jit {

// Whether an exception from the current instruction is next offered to handlers that are being compiled.
bool Parser::wants_exceptions() const {
  if (outline_->has_handlers_at(bci_)) return outline_->leads_to_handlers(bci_);
  return caller_ != nullptr && caller_->wants_exceptions();
}

void Parser::check_for_exception(Node* call) {
  constexpr float probability = 0.05F;
  call->site_kind = SiteKind::catching_call;
  const Address pending{graph_.thread(), offsetof(JavaThread, exceptions.pending), Type::reference,
                        alias::unknown};
  Node* exception = access(Op::load, pending);
  const auto [threw, returned] = branch(Condition::not_equal, exception, graph_.null(), nullptr, probability);
  block_ = threw;
  access(Op::store, pending, {graph_.null()});
  exception = refine(exception, nullptr);
  exception->known_class = core.throwable;
  dispatch_exception(exception);
  block_ = returned;
}

void Parser::dispatch_exception(Node* exception) {
  if (!wants_exceptions()) return unwind(exception, SiteKind::unhandled_throw);
  heap_.handles_exceptions = true;
  for (const ExceptionHandler& handler : method_->code->handlers) {
    if (!covers(handler, bci_)) continue;
    // It lies before the loop that is being compiled.
    if (outline_->block_at(handler.target) == Outline::no_block)
      return unwind(exception, SiteKind::exception);
    if (handler.catch_type == 0) return enter_handler(handler.target, exception);
    Class* caught = class_if_resolved(*method_, handler.catch_type);
    if (caught == nullptr) return unwind(exception, SiteKind::unhandled_throw);
    const auto [fits, differs] = branch(Condition::instance, exception, nullptr, caught);
    block_ = fits;
    if (block_ != nullptr) enter_handler(handler.target, exception);
    block_ = differs;
    if (block_ == nullptr) return;
  }
  if (caller_ == nullptr || !caller_->wants_exceptions()) return unwind(exception, SiteKind::unhandled_throw);
  if (values_.locks.size() != (method_->is_synchronized() ? 1 : 0))
    return unwind(exception, SiteKind::exception);
  if (method_->is_synchronized()) add(Op::unlock, Kind::none, {values_.locks[0]});
  throws_.emplace_back(std::exchange(block_, nullptr), exception);
}

// The instruction may have other ways on, which still need its operands.
void Parser::enter_handler(uint32_t bci, Node* exception) {
  Node* const first_operand = std::exchange(values_.operands[0], exception);
  const size_t depth = std::exchange(depth_, 1);
  go_to(bci);
  values_.operands[0] = first_operand;
  depth_ = depth;
}

void Parser::unwind(Node* exception, SiteKind kind) {
  Node* node = add(Op::throw_, Kind::none, {exception});
  node->state = make_state(bci_, values_, 0);
  node->site_kind = kind;
  block_ = nullptr;
}

}  // namespace fermata::vm::jit
