#include "service/agents/stepping.hpp"

#include <algorithm>
#include <map>

#include "frames/compiler.hpp"
#include "frames/frame_walk.hpp"
#include "interpreter/translator.hpp"
#include "objects/pool.hpp"
#include "runtime/loading/shortcuts.hpp"
#include "safepoints/dispatch_table.hpp"
#include "safepoints/safepoints.hpp"
#include "service/agents/posting.hpp"
#include "threads/events.hpp"

namespace fermata::vm::jvmti {
namespace {

struct Breakpoint {
  const Environment* environment;
  jlocation location;
  bool operator==(const Breakpoint&) const = default;
};

struct WatchedMethod {
  std::vector<Breakpoint> breakpoints;
  // These two keep the method from being freed: a global reference, and the file of an obsolete one.
  Object** mirror = nullptr;
  std::shared_ptr<const ClassFile> file;
  bool was_never_compiled = false;
};

// Guards what follows, and is taken only in the running state.
Mutex<LockRank::breakpoints> lock;
auto& watched = immortal<std::map<Method*, WatchedMethod>>();
bool is_anyone_stepping = false;

void update_dispatch() {
  const bool is_needed = is_anyone_stepping || !watched.empty();
  // Pairs with the interpreter's load before each reported instruction.
  if (reports_instructions.exchange(is_needed, std::memory_order_relaxed) != is_needed)
    (is_needed ? request_safepoint_dispatch : withdraw_safepoint_dispatch)();
}

void deoptimize(const JavaThread& thread) {
  for_each_compiled_frame(thread.stack, [](const CompiledFrame& frame) { frame.mark_for_deoptimization(); });
}

bool is_stepping(Ref thread) { return has_recipient(thread, JVMTI_EVENT_SINGLE_STEP); }

size_t clear_breakpoints_if(FunctionRef<bool(const Method&, const Breakpoint&)> is_cleared) {
  const std::lock_guard guard(lock);
  size_t count = 0;
  for (auto entry = watched.begin(); entry != watched.end();) {
    Method& method = *entry->first;
    WatchedMethod& watch = entry->second;
    count +=
        std::erase_if(watch.breakpoints, [&](const Breakpoint& each) { return is_cleared(method, each); });
    if (!watch.breakpoints.empty()) {
      ++entry;
      continue;
    }
    method.is_never_compiled = watch.was_never_compiled;
    strong_global_references.remove(watch.mirror);
    entry = watched.erase(entry);
  }
  update_dispatch();
  return count;
}

bool has_breakpoint(Method* method, const Breakpoint& breakpoint) {
  const std::lock_guard guard(lock);
  const auto entry = watched.find(method);
  return entry != watched.end() && std::ranges::count(entry->second.breakpoints, breakpoint) != 0;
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
  const Breakpoint breakpoint{&environment, location};
  require(!has_breakpoint(&method, breakpoint), JVMTI_ERROR_DUPLICATE);
  const Root keeps_class(thread, method.holder->mirror());
  const Pool definition(method);
  bool is_duplicate = false;
  const auto add = [&] {
    // A redefinition that has overtaken this call would have cleared the breakpoint.
    if (Pool(method).version != definition.version) return;
    is_duplicate = has_breakpoint(&method, breakpoint);
    if (is_duplicate) return;
    const std::lock_guard guard(lock);
    WatchedMethod& watch = watched[&method];
    if (watch.mirror == nullptr) {
      watch.mirror = strong_global_references.add(method.holder->mirror());
      watch.file = definition.file;
      watch.was_never_compiled = method.is_never_compiled.exchange(true);
      forbid_shortcuts(method);
    }
    watch.breakpoints.push_back(breakpoint);
    update_dispatch();
  };
  change_without_compiled_code(thread, "ChangeBreakpoints", add);
  require(!is_duplicate, JVMTI_ERROR_DUPLICATE);
}

void clear_breakpoint(JavaThread&, Environment& environment, jmethodID id, jlocation location) {
  const Method& method = checked_place(environment, id, location);
  const size_t count = clear_breakpoints_if([&](const Method& holder, const Breakpoint& each) {
    return &holder == &method && each == Breakpoint{&environment, location};
  });
  require(count != 0, JVMTI_ERROR_NOT_FOUND);
}

}  // namespace

void update_stepping(JavaThread& thread) {
  stop_the_world(thread, "ChangeSingleStep", [] {
    for_each_thread([](JavaThread& each) {
      each.stack.must_interpret = is_stepping(each.current_object);
      if (each.stack.must_interpret || is_stepping(each.object)) deoptimize(each);
    });
    const std::lock_guard guard(lock);
    is_anyone_stepping = is_wanted(JVMTI_EVENT_SINGLE_STEP);
    update_dispatch();
  });
}

void adopt_stepping(JavaThread& thread, Ref object) { thread.stack.must_interpret = is_stepping(object); }

void change_without_compiled_code(JavaThread& thread, const char* stop_name, FunctionRef<void()> change) {
  const auto change_in_stop = [&] {
    stop_the_world(thread, stop_name, [&] {
      change();
      for_each_thread([](const JavaThread& each) { deoptimize(each); });
    });
  };
  compiler != nullptr ? compiler->without_compiled_code(thread, change_in_stop) : change_in_stop();
}

void report_step(JavaThread& thread) {
  const Frame& frame = *thread.stack.top_frame;
  // Pairs with set_breakpoint and clear_breakpoints_if. It only saves work: has_breakpoint decides.
  const bool may_have_breakpoint = frame.method->is_never_compiled;
  if (!thread.stack.must_interpret && !may_have_breakpoint) return;
  const InlinedCode::Origin origin = origin_of_instruction(*frame.method, frame.bci());
  if (origin.is_added) return;
  const jlocation location = origin.bci;
  const Handle self(&thread.current_object);
  if (thread.stack.must_interpret) {
    post<&jvmtiEventCallbacks::SingleStep>(thread, JVMTI_EVENT_SINGLE_STEP, self, jni::id_of(frame.method),
                                           location);
  }
  for_each_recipient(thread, JVMTI_EVENT_BREAKPOINT, [&](const Recipient& recipient) {
    const jmethodID id = jni::id_of(frame.method);  // A callback may have redefined the method.
    if (has_breakpoint(jni::method_of(id), {recipient.environment, location}))
      send<&jvmtiEventCallbacks::Breakpoint>(thread, recipient, self, id, location);
  });
}

void clear_breakpoints_of(const Environment& environment) {
  clear_breakpoints_if(
      [&](const Method&, const Breakpoint& each) { return each.environment == &environment; });
}

void clear_breakpoints_in(const Class& klass) {
  clear_breakpoints_if([&](const Method& method, const Breakpoint&) { return method.holder == &klass; });
}

void add_stepping_functions(jvmtiInterface_1_& table) {
  table.SetBreakpoint = entry<set_breakpoint, Phases::live>;
  table.ClearBreakpoint = entry<clear_breakpoint, Phases::live>;
}

}  // namespace fermata::vm::jvmti
