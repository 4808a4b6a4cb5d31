// The frames of a continuation, as they lie in the heap.
//
// Each yield makes a StackChunk of the frames that are on the stack, and hangs it on the chunk of those that
// have stayed frozen. A chunk has two ordinary arrays, so the collector needs to know nothing of it:
//
//   long[]     Summary | Record, payload | Record, payload | ... | Details, if any
//   Object[]   the awaited monitor's object, if any | the frames' references, and what keeps their code
//
// The youngest frame comes first. A payload is a copy of a piece of stack, in which each reference has given
// way to a Link. So thawing needs no reference maps.
//
// A chunk never changes, except that the references of frames which have been thawed are cleared.
#pragma once

#include <bit>
#include <cstring>

#include "frames/compiled_code.hpp"
#include "threads/continuation_entry.hpp"

namespace fermata::vm {
class VirtualWaiter;
}

namespace fermata::vm::frozen {

namespace chunk_fields {
constexpr const char* holder = "jdk/internal/vm/StackChunk";
inline constinit KnownField<Ref> words{holder, "vm_words"}, references{holder, "vm_references"};
// The FrozenFrames below the chunk's own. The JDK only compares the last two, and finds an empty chunk if
// they are equal.
inline constinit KnownField<Ref> parent{holder, "parent"};
inline constinit KnownField<uint32_t> parent_record{holder, "size"}, parent_reference{holder, "sp"};
inline constinit KnownField<int32_t> never_equal{holder, "bottom"};
}  // namespace chunk_fields

// A compiled frame begins with the return address into it and its spare word, which need no saving.
constexpr size_t unsaved_words = 2;

struct Record {
  // By what the payload is.
  enum Kind : uint32_t {
    interpreted,  // The locals, the Frame, and the operands below the arguments of its call.
    native,       // The same for Object.wait, which can only be the youngest.
    monitor,      // An object that the interpreted frame before it has locked, the latest first.
    compiled,     // The frame's words.
    locking,      // The registers and then all of a compiled frame, which wants a monitor. The youngest.
  };

  Kind kind : 3;
  uint32_t is_marked_for_deoptimization : 1;
  uint32_t size : 28;  // Of the payload, in words.
  // The offset of the return address in the code space, or else that of the Frame in the payload, in words.
  uint32_t offset;

  bool is_compiled() const { return kind >= compiled; }
  const uint8_t* return_address() const { return code_space.start + offset; }
  CompiledMethod& code() const { return *code_space.method_at(return_address() - 1); }
  size_t stack_words() const { return size + (kind == compiled ? unsaved_words : 0); }
};

// The links of a chunk form one chain, which goes through the records in their order.
struct Link {
  static constexpr uint32_t none = INT32_MAX;
  uint32_t next;     // An index into the words.
  uint32_t element;  // Of the references.
};

struct Summary {
  uint32_t first_reference;
  uint32_t has_details : 1;
  uint32_t redefinitions : 31;  // See method_as_of.
};

// What most stacks do without. It holds for the chunk's parents too, and matters only in the youngest.
struct Details {
  VirtualWaiter* waiter = nullptr;  // Owned. Null unless the thread has unmounted for a monitor.
  uint32_t locks = 0;               // As ContinuationEntry::frozen_locks.
  uint32_t lock_id = 0;             // 0 unless the thread owns monitors.
};
constexpr size_t details_words = sizeof(Details) / sizeof(uint64_t);

inline Summary summary_of(Ref chunk) { return *chunk_fields::words.get(chunk)->elements<Summary>(); }

inline Details details_of(Ref chunk) {
  if (!summary_of(chunk).has_details) return {};
  const Ref words = chunk_fields::words.get(chunk);
  return *reinterpret_cast<const Details*>(words->elements<uint64_t>() + words->length - details_words);
}

inline FrozenFrames frames_of(Ref chunk) { return {chunk, {1, summary_of(chunk).first_reference}}; }

inline FrozenFrames frames_below(Ref chunk) {
  return {chunk_fields::parent.get(chunk),
          {chunk_fields::parent_record.get(chunk), chunk_fields::parent_reference.get(chunk)}};
}

// Goes through the records of one chunk. It points into the heap, so it is good until the next safepoint.
class Reader {
 public:
  [[gnu::always_inline]] explicit Reader(const FrozenFrames& frames)
      : references_(chunk_fields::references.get(frames.chunk)), position_(frames.position) {
    const Ref words = chunk_fields::words.get(frames.chunk);
    words_ = words->elements<uint64_t>();
    end_ = words->length - (summary().has_details ? details_words : 0);
  }

  Summary summary() const { return std::bit_cast<Summary>(words_[0]); }
  FrozenFrames::Position position() const { return position_; }

  explicit operator bool() const { return position_.record != end_; }
  Record record() const { return std::bit_cast<Record>(words_[position_.record]); }
  // Of an interpreted or native record. Its links are stale.
  const Frame& frame() const { return *reinterpret_cast<const Frame*>(payload() + record().offset); }

  // Of the payload.
  Slot word(size_t index) const {
    Slot word{payload()[index]};
    Reader(*this).next([&](size_t place, HeapSlot* reference) {
      if (place == index) word = Slot::of(load_reference(reference));
    });
    return word;
  }

  void next() {
    next([](size_t, HeapSlot*) {});
  }
  // The same, for a copy of the reader that only looks at records and frames from then on.
  void skip() { position_.record += 1 + record().size; }

  // Copies the payload, and goes on to the next record. Unless the whole chunk is about to be dropped, it
  // must forget the references, or they would outlive the frame.
  [[gnu::always_inline]] void take(Slot* to, bool forgets) {
    std::memcpy(to, payload(), record().size * sizeof(Slot));
    next([&](size_t place, HeapSlot* reference) {
      to[place] = Slot::of(load_reference(reference));
      if (forgets) store_reference(reference, nullptr);
    });
  }

 private:
  const uint64_t* payload() const { return words_ + position_.record + 1; }

  template <typename Visit>
  [[gnu::always_inline]] void next(Visit visit_reference) {
    const uint32_t first = position_.record + 1, end = first + record().size;
    uint32_t index = position_.next_reference;
    while (index < end) {
      const auto link = std::bit_cast<Link>(words_[index]);
      visit_reference(index - first, references_->element_slot(link.element));
      index = link.next;
    }
    position_ = {end, index};
  }

  const uint64_t* words_;
  Object* references_;
  FrozenFrames::Position position_;
  uint32_t end_;
};

}  // namespace fermata::vm::frozen
