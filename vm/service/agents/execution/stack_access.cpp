#include "service/agents/execution/stack_access.hpp"

#include <algorithm>
#include <deque>
#include <ranges>

#include "frames/changed_frames.hpp"
#include "frames/frozen_stack.hpp"
#include "jit/callbacks/frame_values.hpp"
#include "platform/release.hpp"
#include "runtime/continuations/stack_pictures.hpp"
#include "safepoints/safepoints.hpp"
#include "service/agents/execution/virtual_threads.hpp"
#include "threads/virtual_thread_fields.hpp"
#include "threads/waiting.hpp"

namespace fermata::vm::jvmti {

// A handshake cannot allocate. So one that meets a removed object notes what the frame lacks and starts over,
// and the requester allocates in between.
class RemovedObjects {
 public:
  struct Lacking {};

  explicit RemovedObjects(JavaThread& requester) : requester_(requester) {}

  // By their numbers, filled from the frame as it is now. Throws Lacking.
  std::vector<KeptValue> take(const StackWalk& frame) {
    const CompiledMethod& code = *frame.code();
    std::vector<Shape> shapes;
    code.for_each_removed_object(
        frame.site(), [&](size_t, const RemovedObject& removed, const Location* parts) {
          const Slot number = removed.box_cache != nullptr ? frame.value_at(*parts) : Slot{};
          shapes.push_back({removed.klass, removed.length, removed.box_cache, number.bits});
        });
    if (shapes != shapes_ || made_.empty()) {
      shapes_ = std::move(shapes);
      for (const Shape& shape : shapes_) mirrors_.emplace_back(shape.klass->mirror_object);
      throw Lacking();
    }
    std::vector<KeptValue> objects(code.removed_objects.size());
    code.for_each_removed_object(frame.site(), [&](size_t number, const RemovedObject&, const Location*) {
      objects[number] = std::move(made_.front());
      made_.pop_front();
    });
    const auto value_at = [&](Location part) {
      return part.kind == Location::removed ? objects[part.index].get() : frame.value_at(part);
    };
    code.for_each_removed_object(
        frame.site(), [&](size_t number, const RemovedObject& removed, const Location* parts) {
          jit::fill_removed_object(objects[number].get().as<Object*>(), removed, parts, value_at);
        });
    return objects;
  }

  void allocate() {
    made_.clear();
    for (const Shape& shape : shapes_) {
      made_.emplace_back(jit::allocate_removed_object(
          requester_, {shape.klass, shape.length, {}, shape.box_cache}, {shape.number}));
    }
  }

 private:
  struct Shape {
    Class* klass;
    int32_t length;
    Class* box_cache;
    uint64_t number;
    bool operator==(const Shape&) const = default;
  };

  JavaThread& requester_;
  std::vector<Shape> shapes_;
  std::vector<KeptValue> mirrors_;  // The frame may end meanwhile, and then keeps no class.
  std::deque<KeptValue> made_;
};

namespace {

StackWalk walk_frozen(Handle chunk) {
  StackWalk walk(chunk, frozen::frames_of(chunk).position);
  while (jdk_release().hides_yield_from_agents && walk.method()->name.starts_with("yield") &&
         walk.method()->holder->name == continuation_fields::holder)
    walk.next();
  return walk;
}

// While a virtual thread mounts or unmounts its frames are nowhere, so this tries again.
void visit_virtual_thread(JavaThread& thread, Handle target,
                          FunctionRef<void(StackWalk, JavaThread*)> visit) {
  const Root continuation(thread, virtual_thread_fields::continuation.get(target));
  for (;; yield_thread(thread)) {
    require_alive(target);
    // Pairs with the JDK's stores.
    const bool has_frames = virtual_thread_fields::state.atomic(target) != VirtualThreadState::started;
    const Root chunk(thread, continuation_fields::chunk.get(continuation));
    if (!chunk.is_null()) return visit(walk_frozen(chunk), nullptr);
    if (!has_frames) return visit(StackWalk(Handle(), {}), nullptr);
    const Root carrier(thread, virtual_thread_fields::carrier.get(target));
    if (carrier.is_null()) continue;
    bool has_visited = false;
    handshake(thread, "GetStackTrace", carrier, [&](JavaThread& held) {
      has_visited = mounted_virtual_thread(held) == target.get();
      if (has_visited) visit(StackWalk::of_current_thread(held), &held);
    });
    if (has_visited) return;
  }
}

bool has_supertype(const Class* klass, std::string_view descriptor) {
  if (descriptor[0] == '[') return klass->is_array() && has_supertype(klass->component, descriptor.substr(1));
  const auto is_named = [&](const Class* each) { return each->descriptor() == descriptor; };
  for (const Class* each = klass; each != nullptr; each = each->super) {
    if (is_named(each)) return true;
  }
  return std::ranges::any_of(klass->interface_tables, is_named, &InterfaceTable::interface);
}

}  // namespace

Amendment* HeldFrame::find_amendment() const {
  if (walk_.is_frozen()) return nullptr;
  const auto found = owner_->debugging.amendments.find(walk_.compiled_frame().return_slot());
  return found != owner_->debugging.amendments.end() ? &found->second : nullptr;
}

Amendment& HeldFrame::amendment() const {
  walk_.compiled_frame().mark_for_deoptimization();
  return owner_->debugging.amendments[walk_.compiled_frame().return_slot()];
}

// A frozen frame cannot be amended, so it shows only a copy of a removed object.
Slot HeldFrame::value_at(Location location) const {
  if (location.kind != Location::removed) return walk_.value_at(location);
  if (walk_.is_frozen()) return removed_.take(walk_)[location.index].get();
  if (amendment().objects.empty()) amendment().objects = removed_.take(walk_);
  return amendment().objects[location.index].get();
}

Slot HeldFrame::local(uint32_t slot) const {
  if (walk_.code() == nullptr) return walk_.local(slot);
  if (const Amendment* amended = find_amendment()) {
    const auto changed = amended->locals.find({walk_.inlining_depth(), slot});
    if (changed != amended->locals.end()) return changed->second.get();
  }
  return value_at(walk_.locals()[slot]);
}

void HeldFrame::for_each_monitor(FunctionRef<void(Object*)> visit) const {
  if (walk_.code() == nullptr || walk_.is_frozen()) return walk_.for_each_monitor(visit);
  for (const Location lock : std::views::reverse(walk_.locks())) visit(value_at(lock).as<Object*>());
}

bool HeldFrame::is_native() const {
  if (walk_.code() != nullptr) return false;
  return walk_.is_frozen() ? walk_.method()->is_native() : walk_.interpreted_frame()->is_native();
}

void HeldFrame::require_changeable() const {
  require(!walk_.is_frozen() && !is_native(), JVMTI_ERROR_OPAQUE_FRAME);
}

void HeldFrame::set_local(uint32_t slot, Slot value, bool is_reference) const {
  require_changeable();
  if (walk_.code() != nullptr) {
    amendment().locals[{walk_.inlining_depth(), slot}] = {value, is_reference};
    return;
  }
  Slot& local = walk_.interpreted_frame()->locals[slot];
  if (is_reference) {
    keep_alive(local.as<Object*>());  // The marker may not have seen this frame yet.
    break_seals(owner_->stack);
  }
  local = value;
}

void HeldFrame::set_flag(Frame::Flag flag) const {
  require_changeable();
  (walk_.code() != nullptr ? amendment().flags[walk_.inlining_depth()] : walk_.interpreted_frame()->flags) |=
      flag;
}

void with_stack(JavaThread& thread, Handle target, FunctionRef<void(HeldFrame&)> operation) {
  for (RemovedObjects removed(thread);; removed.allocate()) {
    std::optional<Refusal> refusal;
    bool lacks_objects = false;
    const auto visit = [&](StackWalk walk, JavaThread* owner) {
      try {
        HeldFrame frame(walk, owner, removed);
        operation(frame);
      } catch (const Refusal& caught) {
        refusal = caught;
      } catch (const RemovedObjects::Lacking&) {
        lacks_objects = true;
      }
    };
    if (is_virtual_thread(target)) {
      visit_virtual_thread(thread, target, visit);
    } else {
      const auto visit_own = [&](JavaThread& held) { visit(StackWalk::of_platform_thread(held), &held); };
      require(handshake(thread, "GetStackTrace", target, visit_own), JVMTI_ERROR_THREAD_NOT_ALIVE);
    }
    if (refusal) throw Refusal{refusal->error};
    if (!lacks_objects) return;
  }
}

void with_frame(JavaThread& thread, jthread target, jint depth, FunctionRef<void(HeldFrame&)> operation) {
  const Handle object = require_alive(checked_thread(thread, target));
  require(depth >= 0, JVMTI_ERROR_ILLEGAL_ARGUMENT);
  with_stack(thread, object, [&](HeldFrame& frame) {
    for (jint left = depth; left > 0 && frame.walk(); --left) frame.next();
    require(static_cast<bool>(frame.walk()), JVMTI_ERROR_NO_MORE_FRAMES);
    operation(frame);
  });
}

void require_suspended(JavaThread& thread, Handle target) {
  require(require_alive(target).get() == thread.current_object || is_suspended(target),
          JVMTI_ERROR_THREAD_NOT_SUSPENDED);
}

Type operand_type_of(std::string_view descriptor) {
  return std::string_view("ZBCS").find(descriptor[0]) != std::string_view::npos ? Type::integer
                                                                                : type_of(descriptor);
}

bool fits_descriptor(Ref object, std::string_view descriptor) {
  return object == nullptr || has_supertype(object->klass(), descriptor);
}

}  // namespace fermata::vm::jvmti
