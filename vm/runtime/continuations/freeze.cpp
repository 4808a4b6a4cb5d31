// One walk copies the frames into the thread's buffers, and notes where their references are. The arrays can
// then be allocated at their exact sizes, and the references are read only after that last chance to move.
#include "runtime/continuations/freeze.hpp"

#include <algorithm>
#include <cstring>

#include "frames/frame_roots.hpp"
#include "frames/frozen_stack.hpp"
#include "frames/watermarks.hpp"
#include "heap/spaces/spaces.hpp"
#include "objects/class_history.hpp"
#include "objects/core_classes.hpp"
#include "objects/loader.hpp"
#include "runtime/allocation/allocation.hpp"
#include "runtime/continuations/code_keepers.hpp"
#include "runtime/continuations/thaw.hpp"
#include "runtime/invoke/calls.hpp"
#include "runtime/monitors/virtual_waiter.hpp"
#include "runtime/redefinition/redefinition.hpp"
#include "threads/thread_registry.hpp"

namespace fermata::vm {
namespace {

using frozen::Link, frozen::Record;

constinit KnownClass chunk_class{frozen::chunk_fields::holder};

// A monitor that was entered before the continuation may have been left since, through JNI.
std::span<const HeldMonitor> monitors_listed_since(const JavaThread& thread, const ContinuationEntry& entry) {
  const std::span all(thread.stack.held_monitors);
  return all.subspan(std::min(entry.held_monitors, all.size()));
}

bool can_take_monitors_along(const ContinuationEntry& entry) {
  return entry.carrier_lock_id != 0 && has_lock_ids_to_spare();
}

// Its user is a Frame, or else a compiled frame's return slot, which lies on the C++ stack like the entry.
bool uses_reserved_stack(const JavaThread& thread, const ContinuationEntry& entry) {
  const void* const user = thread.stack.reserved_zone_user;
  return user != nullptr && ((user > entry.frame && user <= thread.stack.top_frame) ||
                             (user < &entry && user > __builtin_frame_address(0)));
}

// They are kept by their frames' addresses, and the C++ stack grows downwards.
bool has_amendments(const JavaThread& thread, const ContinuationEntry& entry) {
  const auto& amendments = thread.debugging.amendments;
  return !amendments.empty() && amendments.begin()->first < &entry;
}

// The reasons that need no look at the frames.
Pinned why_plainly_pinned(const JavaThread& thread, const ContinuationEntry& entry, uint32_t pins) {
  if (pins != 0) return Pinned::critical_section;
  for (const HeldMonitor& held : monitors_listed_since(thread, entry)) {
    if (entry.carrier_lock_id == 0 || held.frame == nullptr) return Pinned::monitor;
  }
  const bool has_cpp_frames = thread.stack.calls_from_cpp != entry.calls_from_cpp;
  return has_cpp_frames || uses_reserved_stack(thread, entry) || has_amendments(thread, entry)
             ? Pinned::native_frame
             : Pinned::no;
}

bool is_too_large(const Frame& frame) { return frame.method->frame_slots > most_thawed_words; }

class Freezer {
 public:
  Freezer(JavaThread& thread, ContinuationEntry& entry)
      : thread_(thread), entry_(entry), buffers_(thread.continuations.buffers) {}

  Pinned run(Yield yield) {
    buffers_.references.clear();
    buffers_.code.clear();
    buffers_.redefinitions.clear();
    add_words(1);  // For the summary.
    if (yield.waiter != nullptr) buffers_.references.push_back(yield.waiter->object_slot());
    if (!copy_frames(yield)) return Pinned::native_frame;
    const bool owns_monitors = locks_ > yield.unowned_entries;
    if (owns_monitors && !can_take_monitors_along(entry_)) return Pinned::monitor;
    summarize({yield.waiter, locks_, owns_monitors ? thread_.stack.lock_id : 0});
    const Root chunk(thread_, make_chunk());
    // The marker must see what the frames held when marking began, and the chunk may be too new for it.
    while (thread_.stack.unmarked.guard > entry_.frame) {
      pass_watermark_without_polling(thread_);
      thread_.poll();
    }
    continuation_fields::chunk.set(entry_.continuation(), chunk);
    entry_.is_lock_id_frozen = owns_monitors;
    return Pinned::no;
  }

 private:
  // This follows the chain by itself, since the copying that a FrameWalk does for each frame shows here.
  bool copy_frames(Yield yield) {
    monitors_ = monitors_listed_since(thread_, entry_);
    locks_ = entry_.frozen_locks + monitors_.size();
    // doYield has nothing left to do but return 0.
    const Frame* callee = yield.waiter == nullptr ? thread_.stack.top_frame : nullptr;
    for (Frame* link = callee != nullptr ? callee->caller : thread_.stack.top_frame; link != entry_.frame;
         callee = std::exchange(link, link->caller)) {
      if ((link->flags & Frame::is_compiled) != 0) {
        copy_segment(segment_of(link));
      } else if (is_too_large(*link)) {
        return false;
      } else {
        copy_uncompiled(FrameWalk(link, callee));
        count_frame();
      }
    }
    FERMATA_VM_ASSERT(monitors_.empty());
    return true;
  }

  void count_frame() {
    constexpr size_t frames_per_poll = 32;
    if (++frame_count_ % frames_per_poll == 0) thread_.poll();
  }

  void copy_segment(const Segment& segment) {
    for (Segment rest{segment.youngest, segment.registers, nullptr};
         *rest.youngest != code_space.segment_end;) {
      const CompiledFrame frame(rest);
      copy_compiled(frame);
      rest = {frame.return_slot() + 1 + frame.code().frame_words, nullptr, nullptr};
      count_frame();
    }
  }

  void copy_compiled(const CompiledFrame& frame) {
    CompiledMethod& code = frame.code();
    Slot* const return_slot = reinterpret_cast<Slot*>(frame.return_slot());
    const bool is_locking = !is_call(frame.site().kind);
    add_record(is_locking ? Record::locking : Record::compiled,
               is_locking ? return_slot - Segment::saved_words : return_slot + frozen::unsaved_words,
               return_slot + 1 + code.frame_words, code.start + frame.site().offset - code_space.start,
               frame.is_marked_for_deoptimization());
    for (const Location location : frame.references()) move_out(frame.slot_at(location)->reference());
    if (buffers_.code.empty() || buffers_.code.back() != &code) buffers_.code.push_back(&code);
    if (code.takes_locks) locks_ += frame.lock_count();
  }

  [[gnu::noinline]] void copy_uncompiled(const FrameWalk& walk) {
    Frame& frame = *walk.uncompiled();
    add_record(frame.is_native() ? Record::native : Record::interpreted, frame.locals, end_of_operands(walk),
               reinterpret_cast<Slot*>(&frame) - frame.locals);
    visit_frame_variables(walk, [this](Object** slot) { move_out(slot); });
    if (Class* holder = frame.method->holder; !holder->group->is_root)
      buffers_.references.push_back(&holder->mirror_object);
    if (const uint32_t made_by = redefinition_that_made(*frame.method);
        made_by != 0 && std::ranges::count(buffers_.redefinitions, made_by) == 0)
      buffers_.redefinitions.push_back(made_by);
    for (; !monitors_.empty() && monitors_.back().frame == &frame;
         monitors_ = monitors_.first(monitors_.size() - 1)) {
      auto* const slot = reinterpret_cast<Slot*>(const_cast<Object**>(&monitors_.back().object));
      add_record(Record::monitor, slot, slot + 1, 0);
      move_out(slot->reference());
    }
  }

  // A frame without a callee either has no operands, or the topmost is the object that it is locking.
  static Slot* end_of_operands(const FrameWalk& walk) {
    if (walk.callee() != nullptr) return walk.callee()->locals;
    Slot* end = walk.uncompiled()->operands();
    visit_frame_variables(walk,
                          [&](Object** slot) { end = std::max(end, reinterpret_cast<Slot*>(slot) + 1); });
    return end;
  }

  // The buffer only ever grows, so that its words need not be zeroed for each yield.
  uint64_t* add_words(size_t count) {
    if (word_count_ + count > buffers_.words.size()) [[unlikely]]
      buffers_.words.resize(2 * (word_count_ + count));
    return buffers_.words.data() + std::exchange(word_count_, word_count_ + count);
  }

  void add_record(Record::Kind kind, const Slot* first, const Slot* end, size_t offset,
                  bool is_marked = false) {
    const auto size = static_cast<uint32_t>(end - first);
    source_ = first;
    payload_ = word_count_ + 1;
    uint64_t* const words = add_words(1 + size);
    words[0] = std::bit_cast<uint64_t>(Record{kind, is_marked, size, static_cast<uint32_t>(offset)});
    std::memcpy(words + 1, first, size * sizeof(Slot));
  }

  // The slot lies in the source of the latest record.
  [[gnu::always_inline]] void move_out(Object** slot) {
    if (*slot == nullptr) return;
    const auto index = static_cast<uint32_t>(payload_ + (reinterpret_cast<Slot*>(slot) - source_));
    FERMATA_VM_ASSERT(index < word_count_ && buffers_.words[index] == Slot::of(*slot).bits);
    buffers_.words[index] =
        std::bit_cast<uint64_t>(Link{Link::none, static_cast<uint32_t>(buffers_.references.size())});
    (last_link_ != 0 ? reinterpret_cast<Link&>(buffers_.words[last_link_]).next : first_link_) = index;
    last_link_ = index;
    buffers_.references.push_back(slot);
  }

  void summarize(const frozen::Details& details) {
    const bool has_details = details.waiter != nullptr || details.locks != 0;
    if (has_details) std::memcpy(add_words(frozen::details_words), &details, sizeof details);
    buffers_.words[0] = std::bit_cast<uint64_t>(frozen::Summary{first_link_, has_details, redefinitions_});
  }

  Ref make_chunk() {
    Class* const klass = chunk_class.get(thread_);
    if (const Ref chunk = try_to_make_young_chunk(klass)) return chunk;
    const Root words(thread_, new_array(thread_, primitive_array_class(Type::long_integer),
                                        static_cast<int32_t>(word_count_)));
    fill_new_array(thread_, words, [&](char* elements) { copy_words(elements); });
    const Root references(thread_, make_references());
    const Ref chunk = new_instance(thread_, klass);
    describe(chunk, words, references);
    return chunk;
  }

  // One bump of the allocation buffer for all three objects. With no safepoint, it needs neither roots nor
  // barriers.
  Ref try_to_make_young_chunk(const Class* klass) {
    const Class *word_array = primitive_array_class(Type::long_integer), *reference_array = core.object_array;
    const size_t words_size = word_array->array_size(word_count_),
                 references_size = reference_array->array_size(reference_count());
    if (std::max(words_size, references_size) > large_object_threshold || !buffers_.redefinitions.empty() ||
        !std::ranges::all_of(buffers_.code, &CompiledMethod::live_keeper))
      return nullptr;
    Object* const chunk = try_allocate(thread_, klass, klass->instance_size + words_size + references_size);
    if (chunk == nullptr) return nullptr;
    auto* const words = reinterpret_cast<Object*>(chunk->address<char>(klass->instance_size));
    auto* const references = reinterpret_cast<Object*>(words->address<char>(words_size));
    *words = {.class_id = word_array->id, .length = static_cast<int32_t>(word_count_)};
    *references = {.class_id = reference_array->id, .length = static_cast<int32_t>(reference_count())};
    copy_words(words->elements<char>());
    size_t index = 0;
    for (Object** slot : buffers_.references)
      java_barrier.initialize(references->element_slot(index++), *slot);
    for (const CompiledMethod* code : buffers_.code)
      java_barrier.initialize(references->element_slot(index++), keep_alive(code->live_keeper()));
    describe(chunk, words, references);
    return chunk;
  }

  size_t reference_count() const {
    return buffers_.references.size() + buffers_.code.size() + buffers_.redefinitions.size();
  }
  void copy_words(char* to) const { std::memcpy(to, buffers_.words.data(), word_count_ * sizeof(uint64_t)); }

  Ref make_references() {
    constexpr int32_t references_per_poll = 256;
    const Root array(thread_, new_array(thread_, core.object_array, static_cast<int32_t>(reference_count())));
    int32_t index = 0;
    const auto add = [&](Object* object) {
      set_element(array, index, object);
      if (++index % references_per_poll == 0) thread_.poll();
    };
    for (Object** slot : buffers_.references) add(*slot);
    for (CompiledMethod* code : buffers_.code) add(keeper_of(thread_, *code));
    for (const uint32_t each : buffers_.redefinitions) add(keeper_of_definitions(thread_, each));
    return array;
  }

  // The chunk is new, and so it is young.
  [[gnu::always_inline]] void describe(Ref chunk, Ref words, Ref references) const {
    namespace fields = frozen::chunk_fields;
    java_barrier.initialize(slot_of_field(chunk, fields::words), words);
    java_barrier.initialize(slot_of_field(chunk, fields::references), references);
    java_barrier.initialize(slot_of_field(chunk, fields::parent), entry_.frozen.chunk);
    fields::parent_record.set(chunk, entry_.frozen.position.record);
    fields::parent_reference.set(chunk, entry_.frozen.position.next_reference);
    fields::never_equal.set(chunk, -1);
  }

  JavaThread& thread_;
  ContinuationEntry& entry_;
  FreezeBuffers& buffers_;
  // Read before the first frame is copied, since a poll may let an agent replace that frame's method.
  const uint32_t redefinitions_ = redefinitions_so_far();

  std::span<const HeldMonitor> monitors_;  // Those of the frames that are still to be copied.
  uint32_t locks_ = 0;
  size_t frame_count_ = 0, word_count_ = 0;
  // The latest record's piece of stack, and the index of its copy.
  const Slot* source_ = nullptr;
  size_t payload_ = 0;
  uint32_t first_link_ = Link::none, last_link_ = 0;
};

}  // namespace

bool is_plainly_pinned(const JavaThread& thread) {
  return why_plainly_pinned(thread, *thread.stack.continuation, thread.stack.pins) != Pinned::no;
}

Pinned why_pinned(JavaThread& thread, const ContinuationEntry& entry) {
  FrameWalk walk(thread.stack);
  uint32_t pins = thread.stack.pins;
  for (const ContinuationEntry* each = thread.stack.continuation; each != entry.outer; each = each->outer) {
    if (const Pinned reason = why_plainly_pinned(thread, *each, pins); reason != Pinned::no) return reason;
    for (; walk.uncompiled() != each->frame; walk.next(), thread.poll()) {
      if (!walk.compiled() && is_too_large(*walk.uncompiled())) return Pinned::native_frame;
      if (walk.compiled() && walk.compiled().lock_count() != 0 && !can_take_monitors_along(*each))
        return Pinned::monitor;
    }
    pins = each->outer_pins;
  }
  return Pinned::no;
}

Pinned freeze(JavaThread& thread, Yield yield) {
  ContinuationEntry& entry = *thread.stack.continuation;
  const Pinned reason = why_plainly_pinned(thread, entry, thread.stack.pins);
  return reason != Pinned::no ? reason : Freezer(thread, entry).run(yield);
}

void leave_frozen_frames(JavaThread& thread) {
  ContinuationEntry& entry = *thread.stack.continuation;
  std::vector<HeldMonitor>& held = thread.stack.held_monitors;
  held.resize(held.size() - monitors_listed_since(thread, entry).size());
  thread.stack.top_frame = entry.frame;
  __builtin_longjmp(entry.yield_target, 1);
}

void cancel_freeze(JavaThread& thread) {
  ContinuationEntry& entry = *thread.stack.continuation;
  continuation_fields::chunk.set(entry.continuation(), nullptr);
  entry.is_lock_id_frozen = false;
}

}  // namespace fermata::vm
