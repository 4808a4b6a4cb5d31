#include "service/agents/execution/watches.hpp"

#include <algorithm>
#include <map>
#include <unordered_set>

#include "classfile/bytecode.hpp"
#include "frames/compiler.hpp"
#include "frames/stack_walk.hpp"
#include "interpreter/watched_instructions.hpp"
#include "objects/loader.hpp"
#include "objects/pool.hpp"
#include "runtime/linking/initialization.hpp"
#include "runtime/linking/resolution.hpp"
#include "runtime/loading/shortcuts.hpp"
#include "safepoints/safepoints.hpp"
#include "service/agents/core/posting.hpp"
#include "threads/events.hpp"

namespace fermata::vm::jvmti {
namespace {

// Each keeps its class from being unloaded.
struct Breakpoint {
  const Environment* environment;
  jlocation location;
  KeptValue mirror;
  std::shared_ptr<const ClassFile> file;  // Keeps an obsolete method from being freed.
};

struct FieldWatch {
  const Environment* environment;
  Field* field;
  bool is_for_stores;
  KeptValue mirror;
};

// Both change only during stops.
auto& breakpoints = immortal<std::multimap<Method*, Breakpoint>>();
auto& field_watches = immortal<std::vector<FieldWatch>>();

// A null environment stands for any.
auto find_breakpoint(const Method& method, jlocation location, const Environment* environment) {
  // To JVMTI a redefinition makes no new method of one whose code it leaves as it was.
  const auto [first, end] =
      breakpoints.equal_range(method.is_equivalent ? &method.newest() : const_cast<Method*>(&method));
  const auto found = std::find_if(first, end, [&](const auto& entry) {
    return entry.second.location == location &&
           (environment == nullptr || entry.second.environment == environment);
  });
  return found != end ? found : breakpoints.end();
}

auto find_field_watch(const Field& field, bool is_store, const Environment* environment) {
  return std::ranges::find_if(field_watches, [&](const FieldWatch& each) {
    return each.field == &field && each.is_for_stores == is_store && each.environment == environment;
  });
}

bool uses_field(Opcode opcode) { return is_between(opcode, Opcode::getstatic, Opcode::putfield); }
bool is_store(Opcode opcode) { return opcode == Opcode::putfield || opcode == Opcode::putstatic; }

// Until it is resolved, a field can only be told by its name.
bool may_use_watched_field(const Method& method, const Code& code, uint32_t bci) {
  const Opcode opcode = opcode_at(code.bytecode, bci);
  if (field_watches.empty() || !uses_field(opcode)) return false;
  const uint16_t index = constant_index_at(code.bytecode, bci);
  const std::string_view name = code.constants->name_and_type_of(index).name;
  return std::ranges::any_of(field_watches, [&](const FieldWatch& each) {
    if (each.is_for_stores != is_store(opcode) || each.field->name != name) return false;
    const void* resolved = Pool(method).resolved[index];  // Pairs with the store that resolves the constant.
    return resolved == nullptr || resolved == each.field;
  });
}

using Methods = std::unordered_set<const Method*>;

// During a stop. With the obsolete copies, which frames may still be running.
void update_instructions_in(const Class& klass, Methods& changed) {
  const auto update = [&](const std::vector<Method>& methods) {
    for (const Method& method : methods) {
      // The stop orders it.
      if (method.first_instruction != nullptr && update_watched_instructions(method, translation_of(method)))
        changed.insert(&method);
    }
  };
  update(klass.methods);
  if (klass.history == nullptr) return;
  for (const auto& version : klass.history->replaced) update(version->methods);
}

// Makes the change in a stop, and then discards the code that has any instruction which it concerns. Those
// are in the class, or without one in any.
void change_watches(JavaThread& thread, const Class* klass, FunctionRef<void()> change) {
  pause_compiler(thread, [&] {
    Methods changed;
    stop_the_world(thread, "ChangeBreakpoints", [&] {
      for (const FieldWatch& each : field_watches) each.field->is_watched = false;
      change();
      for (const FieldWatch& each : field_watches) each.field->is_watched = true;
      watches_instructions = !breakpoints.empty() || !field_watches.empty();
      if (klass != nullptr) return update_instructions_in(*klass, changed);
      for (const auto& group : class_groups) {
        for (const auto& each : group->classes) update_instructions_in(*each, changed);
      }
    });
    discard_code_of([&](const Method* method) { return changed.contains(method); });
  });
}

Method& checked_place(const Environment& environment, jmethodID id, jlocation location) {
  require_capability(capabilities_of(environment).can_generate_breakpoint_events);
  Method& method = checked_method(id);
  const Bytes bytecode = method.info->code.bytecode;
  require(location >= 0 && std::cmp_less(location, bytecode.size()), JVMTI_ERROR_INVALID_LOCATION);
  return method;
}

void set_breakpoint(JavaThread& thread, Environment& environment, jmethodID id, jlocation location) {
  Method& method = checked_place(environment, id, location);
  const Root mirror(thread, method.holder->mirror());
  const Pool definition(method);
  bool is_duplicate = false;
  const auto add = [&] {
    // A redefinition that has overtaken this call would have cleared the breakpoint.
    if (Pool(method).version != definition.version) return;
    is_duplicate = find_breakpoint(method, location, &environment) != breakpoints.end();
    if (is_duplicate) return;
    breakpoints.emplace(&method,
                        Breakpoint{&environment, location, KeptValue(mirror.get()), definition.file});
    forbid_shortcuts(method);
  };
  // The method must have no code when it loses its shortcuts, and one that has never run is not found later.
  pause_compiler(thread, [&] {
    discard_code_of([&](const Method* each) { return each == &method; });
    change_watches(thread, method.holder, add);
  });
  require(!is_duplicate, JVMTI_ERROR_DUPLICATE);
}

void clear_breakpoint(JavaThread& thread, Environment& environment, jmethodID id, jlocation location) {
  const Method& method = checked_place(environment, id, location);
  const Root keeps_class(thread, method.holder->mirror());
  const Pool keeps_method(method);
  bool was_set = false;
  change_watches(thread, method.holder, [&] {
    const auto found = find_breakpoint(method, location, &environment);
    was_set = found != breakpoints.end();
    if (was_set) breakpoints.erase(found);
  });
  require(was_set, JVMTI_ERROR_NOT_FOUND);
}

template <bool is_for_stores, bool is_on>
void change_field_watch(JavaThread& thread, Environment& environment, jclass klass, jfieldID id) {
  const jvmtiCapabilities can = capabilities_of(environment);
  require_capability(is_for_stores ? can.can_generate_field_modification_events
                                   : can.can_generate_field_access_events);
  Field& field = checked_field(klass, id);
  const Root mirror(thread, field.holder->mirror());
  bool was_on = false;
  change_watches(thread, nullptr, [&] {
    const auto found = find_field_watch(field, is_for_stores, &environment);
    was_on = found != field_watches.end();
    if (is_on && !was_on)
      field_watches.push_back({&environment, &field, is_for_stores, KeptValue(mirror.get())});
    if (!is_on && was_on) field_watches.erase(found);
  });
  require(was_on != is_on, is_on ? JVMTI_ERROR_DUPLICATE : JVMTI_ERROR_NOT_FOUND);
}

void report_field_use(JavaThread& thread, const Field& field, Handle object, const Slot* stored) {
  const StackWalk frame = StackWalk::of_current_thread(thread);
  if (!frame) return;
  const jvmtiFrameInfo place = place_of(frame.method(), frame.bci());
  const Handle self(&thread.current_object);
  const auto id = reinterpret_cast<jfieldID>(const_cast<Field*>(&field));
  const bool is_store = stored != nullptr;
  const Root stored_object(thread, is_store && field.type == Type::reference ? stored->as<Ref>() : Ref());
  const auto tell = [&](const Recipient& recipient) {
    if (find_field_watch(field, is_store, recipient.environment) == field_watches.end()) return;
    if (!is_store)
      return send<&jvmtiEventCallbacks::FieldAccess>(thread, recipient, self, place.method, place.location,
                                                     field.holder, object, id);
    send<&jvmtiEventCallbacks::FieldModification>(thread, recipient, self, place.method, place.location,
                                                  field.holder, object, id, static_cast<char>(field.type),
                                                  agent_value(thread, field.type, *stored, stored_object));
  };
  for_each_recipient(thread, is_store ? JVMTI_EVENT_FIELD_MODIFICATION : JVMTI_EVENT_FIELD_ACCESS, tell);
}

void report_field_instruction(JavaThread& thread, const Slot* top) {
  const Frame& frame = *thread.stack.top_frame;
  const Bytes bytecode = frame.method->code->bytecode;
  const Opcode opcode = opcode_at(bytecode, frame.bci());
  const Field& field = *resolve_field(thread, Pool(*frame.method), constant_index_at(bytecode, frame.bci()));
  // It may have had only the name of a watched one.
  if (!may_use_watched_field(*frame.method, *frame.method->code, frame.bci()))
    return change_watches(thread, frame.method->holder, [] {});
  if (field.is_static() != (opcode <= Opcode::putstatic)) return;  // The instruction will throw.
  if (field.is_static()) initialize_class(thread, field.holder);
  const Slot* const stored = top - (is_store(opcode) ? slot_count(field.type) : 0);
  const Root object(thread, field.is_static() ? Ref() : stored[-1].as<Ref>());
  if (field.is_static() || !object.is_null())
    report_field_use(thread, field, object, is_store(opcode) ? stored : nullptr);
}

}  // namespace

void add_watch_hooks() {
  events.is_watched = [](const Method& method, const Code& code, uint32_t bci, uint32_t bci_in_file) {
    return find_breakpoint(method, bci_in_file, nullptr) != breakpoints.end() ||
           may_use_watched_field(method, code, bci);
  };
  events.field_used = report_field_use;
}

// A callback may redefine the method, change the watches or end the frame.
void report_watches(JavaThread& thread, const Slot* top) {
  const Frame& frame = *thread.stack.top_frame;
  const auto is_due = [&] {
    return operation_of(frame.pc) == Operation::watched && (frame.flags & Frame::leaves_early) == 0;
  };
  if (!is_due()) return;
  for_each_recipient(thread, JVMTI_EVENT_BREAKPOINT, [&](const Recipient& recipient) {
    const jvmtiFrameInfo place = place_of(frame.method, frame.bci());
    if (find_breakpoint(*frame.method, place.location, recipient.environment) == breakpoints.end()) return;
    send<&jvmtiEventCallbacks::Breakpoint>(thread, recipient, Handle(&thread.current_object), place.method,
                                           place.location);
  });
  if (is_due() && may_use_watched_field(*frame.method, *frame.method->code, frame.bci()))
    report_field_instruction(thread, top);
}

void clear_watches_of(JavaThread& thread, const Environment& environment) {
  const auto is_own_breakpoint = [&](const auto& entry) { return entry.second.environment == &environment; };
  const auto is_own_watch = [&](const FieldWatch& each) { return each.environment == &environment; };
  if (std::ranges::none_of(breakpoints, is_own_breakpoint) &&
      std::ranges::none_of(field_watches, is_own_watch))
    return;
  change_watches(thread, nullptr, [&] {
    std::erase_if(breakpoints, is_own_breakpoint);
    std::erase_if(field_watches, is_own_watch);
  });
}

void clear_breakpoints_in(const Class& klass) {
  if (std::erase_if(breakpoints, [&](const auto& entry) { return entry.first->holder == &klass; }) == 0)
    return;
  Methods without_code;
  update_instructions_in(klass, without_code);
}

void add_watch_functions(jvmtiInterface_1_& table) {
  table.SetBreakpoint = entry<set_breakpoint, Phases::live>;
  table.ClearBreakpoint = entry<clear_breakpoint, Phases::live>;
  table.SetFieldAccessWatch = entry<change_field_watch<false, true>, Phases::live>;
  table.ClearFieldAccessWatch = entry<change_field_watch<false, false>, Phases::live>;
  table.SetFieldModificationWatch = entry<change_field_watch<true, true>, Phases::live>;
  table.ClearFieldModificationWatch = entry<change_field_watch<true, false>, Phases::live>;
}

}  // namespace fermata::vm::jvmti
