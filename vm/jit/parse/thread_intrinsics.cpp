// Methods of Thread, VirtualThread and Continuation that only read or write the thread's record.
#include "jit/parse/parser.hpp"
#include "threads/events.hpp"

namespace fermata::vm::jit {

// Any other method sees the same Thread throughout, on whichever carriers it runs.
bool Parser::may_change_current_thread() const {
  return parsing_.task.method->has_annotation(vm_annotation::changes_current_thread);
}

Parser::Intrinsic Parser::thread_intrinsic(Method* method, const Arguments& arguments) {
  const std::string_view name = method->name;
  // A yield may lead to another carrier, so these stay where they are unless the caller knows better.
  const auto field = [&](size_t offset, uint8_t alias = alias::unknown) {
    return Address{graph_.thread(), static_cast<int64_t>(offset), Type::reference, alias};
  };
  const auto load_thread = [&](const Address& address) {
    Node* thread = access(Op::load, address);
    thread->is_non_null = true;
    return thread;
  };
  constexpr size_t current = offsetof(JavaThread, current_object),
                   cache = offsetof(JavaThread, scoped_value_cache);
  if (name == "onSpinWait") return add(Op::pause, Kind::none);
  if (name == "currentThread")
    return load_thread(field(current, may_change_current_thread() ? alias::unknown : alias::immutable));
  if (name == "currentCarrierThread") return load_thread(field(offsetof(JavaThread, object)));
  if (name == "setCurrentThread") return access(Op::store, field(current), {arguments[1]});
  if (name == "scopedValueCache") return access(Op::load, field(cache));
  if (name == "setScopedValueCache") return access(Op::store, field(cache), {arguments[0]});
  const bool is_reported = name == "notifyJvmtiStart" || name == "notifyJvmtiEnd";
  if (is_reported && reports_virtual_threads.load(std::memory_order_relaxed)) return {};
  if (name.starts_with("notifyJvmti")) return nullptr;  // As the built-ins, which do nothing.
  if (name != "pin" && name != "unpin") return {};
  const Address pins{graph_.thread(), offsetof(JavaThread, stack.pins), Type::integer, alias::unknown};
  Node* count = access(Op::load, pins);
  guard(Condition::not_equal, count, graph_.int_constant(name == "pin" ? -1 : 0));
  return access(Op::store, pins, {compute(Op::add, count, graph_.int_constant(name == "pin" ? 1 : -1))});
}

}  // namespace fermata::vm::jit
