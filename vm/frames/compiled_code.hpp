// Compiled methods and their frames, as the runtime sees them.
//
// Compiled frames lie on the C++ stack. A run of them is a segment, which stands in the thread's chain as one
// Frame with the flag is_compiled. A frame's first word is spare, and its return address follows its last.
//
// Invariant: every return address at which a frame can stop has exactly one Site, which lists all the
// frame's references and all that the interpreter would need to go on. No pointer into the middle of an
// object is live at a site. Sites never change once the code is published, so readers take no lock.
#pragma once

#include <span>
#include <vector>

#include "frames/code_positions.hpp"
#include "threads/java_thread.hpp"

namespace fermata::vm {

// Where a value is: in one of the saved registers, in a word of the frame, or among the method's constants.
// Or nowhere, because it is one of the method's removed objects.
struct Location {
  enum Kind : uint16_t { in_register, in_frame, number, object, removed };
  static constexpr size_t max_index = (1 << 13) - 1;
  Kind kind : 3;
  uint16_t index : 13;
};

// An object that compiled code never allocates, since it keeps the parts as separate values.
struct RemovedObject {
  struct Part {
    uint32_t offset;
    Type type;
    bool operator==(const Part&) const = default;
  };
  Class* klass;
  int32_t length;           // Of an array.
  std::vector<Part> parts;  // All other fields or elements are zero.
  Class* box_cache =
      nullptr;  // For a result of valueOf: the class whose array has the boxes of small numbers.
};

// One Java frame of a site. Its values are its locals, then its operands, then the objects that it has
// locked.
struct Scope {
  Method* method;
  int32_t caller;  // The scope that this one is inlined into, or -1.
  uint16_t bci, operand_count, lock_count;

  size_t value_count() const { return size_t{method->max_locals} + operand_count + lock_count; }
};

// Why compiled code is left at a site, which says how the interpreter goes on.
enum class SiteKind : uint8_t {
  call,                // After the call, with its result.
  catching_call,       // The same. The code there also deals with an exception that the call leaves pending.
  slow_path,           // This and all that follow: at the scope's instruction.
  unhandled_throw,     // The code throws, and no handler has been compiled because none has been needed.
  exception,           // The instruction is about to throw.
  failed_check,        // The same, and code that throws by itself is compiled if that happens often.
  outer_loop,          // On-stack replacement compiles no loop around its own.
  watched,             // An agent wants to hear of the instruction.
  unexpected,          // The instruction does something that the profile had never seen.
  failed_speculation,  // A check that was moved out of the loop at the instruction has failed.
};

constexpr bool is_call(SiteKind kind) { return kind <= SiteKind::catching_call; }

struct Site {
  uint32_t offset;  // Of the return address.
  int32_t scope;
  // The references; the values of each scope, innermost first; and each removed object, followed by its
  // parts.
  uint32_t first_location;
  uint16_t reference_count;
  uint8_t removed_count;
  SiteKind kind;
};

// An instruction that may fault on purpose, and where to go on when it does.
struct FaultSite {
  uint32_t offset, target;
};

struct CompiledMethod {
  static constexpr int32_t whole_method = -1;

  Method* method = nullptr;
  int32_t entry_bci = whole_method;  // Or the loop header at which it replaces an interpreted frame.
  uint32_t number = 0;
  bool has_handlers = true;         // False if the compiler has had to do without them.
  bool handles_exceptions = false;  // Whether any may get to a handler without the runtime's help.
  bool takes_locks = false;         // Whether any scope has one.
  const uint8_t* start = nullptr;
  uint32_t size = 0, frame_words = 0;

  // The methods whose code it has taken in, or knows without reading. Not for use once it is invalid.
  std::vector<const Method*> sources;

  std::vector<Site> sites;  // By offset.
  std::vector<FaultSite> faults;
  std::vector<Scope> scopes;
  CodePositions positions;
  std::vector<Location> locations;
  std::vector<uint64_t> numbers;
  std::vector<RemovedObject> removed_objects;
  // Weak slots within the code, for the objects that it embeds and a mirror of each class group that it
  // needs.
  std::span<Object*> objects;

  // All relaxed. The handshakes that follow a change order the first two, and the last only guides a choice.
  std::atomic<bool> is_invalid{false}, is_on_stack{false};
  std::atomic<uint32_t> traps{0};
  // The last marking for which the objects were scanned, on entry to the code.
  std::atomic<uint32_t> scanned_in_marking{UINT32_MAX};

  // A weak global reference, once a frame has been frozen. See runtime/continuations/code_keepers.hpp.
  std::atomic<Object**> keeper{nullptr};

  const Site& site_at(const uint8_t* return_address) const;
  const Location* first_value_of(const Site& site) const {
    return locations.data() + site.first_location + site.reference_count;
  }
  // Calls `visit(number, object, locations of its parts)`.
  template <typename Visit>
  void for_each_removed_object(const Site& site, Visit visit) const {
    const Location* next = first_value_of(site);
    for (int32_t scope = site.scope; scope >= 0; scope = scopes[scope].caller)
      next += scopes[scope].value_count();
    for (size_t left = site.removed_count; left > 0; --left) {
      const RemovedObject& removed = removed_objects[next->index];
      visit(next->index, removed, next + 1);
      next += 1 + removed.parts.size();
    }
  }
  // For a location that is neither in a register nor in the frame. Null for a removed object.
  Slot constant_at(Location location) const;
  // Null if no frozen frame can be left. Pairs with GlobalReferences::refill, and with the store of `keeper`.
  Object* live_keeper() const {
    Object** const slot = keeper;
    return slot != nullptr ? std::atomic_ref(*slot).load() : nullptr;
  }
};

// Where compiled methods lie, and the stubs that frames return to. Set before any code is compiled.
struct CodeSpace {
  static constexpr size_t granule = 128;
  const uint8_t* start = nullptr;
  size_t size = 0;
  CompiledMethod** methods = nullptr;    // One for each granule.
  const uint8_t* segment_end = nullptr;  // What the oldest frame of a segment returns to.
  const uint8_t* deoptimize = nullptr;   // What the callee of a marked frame returns to.
  const uint8_t* unseal = nullptr;       // The same for a sealed frame.

  CompiledMethod* method_at(const uint8_t* address) const {
    const size_t offset = address - start;
    return offset < size ? methods[offset / granule] : nullptr;
  }
};
inline constinit CodeSpace code_space;

// What is left of an interpreted frame while compiled code runs in its place.
struct Replacement {
  uint32_t flags;
  Slot* top = nullptr;  // Set when the interpreter has its frame back: the end of the top frame's operands.
};

// Follows the segment's Frame. It is up to date whenever the thread is outside compiled code.
struct Segment {
  // Saved registers take this much below the return address. With that, it aligns the stack.
  static constexpr size_t saved_words = 33;

  const uint8_t** youngest;  // The return address into the youngest frame, which lies just above it.
  Slot* registers;           // That frame's, unless it is at a call, where none is live.
  Replacement* replacement;  // Null unless the oldest frame has taken over from the interpreter.
};

// Above these lie the arguments that no register carries, and those for any code that is not compiled.
constexpr size_t segment_slots = (sizeof(Frame) + sizeof(Segment)) / sizeof(Slot);

inline Segment& segment_of(Frame* frame) { return *reinterpret_cast<Segment*>(frame + 1); }

// One frame of a segment, or the segment's end.
class CompiledFrame {
 public:
  CompiledFrame() = default;
  explicit CompiledFrame(const Segment& segment) : CompiledFrame(segment.youngest, segment.registers) {}

  explicit operator bool() const { return code_ != nullptr; }
  CompiledFrame caller() const { return {return_slot_ + 1 + code_->frame_words, nullptr}; }
  const uint8_t** return_slot() const { return return_slot_; }

  CompiledMethod& code() const { return *code_; }
  const Site& site() const { return *site_; }
  const Location* first_value() const { return code_->first_value_of(*site_); }
  std::span<const Location> references() const {
    return {code_->locations.data() + site_->first_location, site_->reference_count};
  }
  Slot* slot_at(Location location) const {
    FERMATA_VM_ASSERT(location.kind == Location::in_frame || registers_ != nullptr);
    return (location.kind == Location::in_register ? registers_ : reinterpret_cast<Slot*>(return_slot_ + 1)) +
           location.index;
  }
  // Its own, and those inlined at this site.
  uint32_t method_count() const;
  // How often those have entered monitors, also of removed objects.
  uint32_t lock_count() const;
  Slot value_at(Location location) const;  // Null for a removed object.
  void visit_references(RootVisitor visit) const;

  // A marked frame goes on in the interpreter when control comes back to it.
  bool is_marked_for_deoptimization() const { return *return_slot_ == code_space.deoptimize; }
  void mark_for_deoptimization() const;

  // A seal lasts until control comes back to the frame, or it is marked. See frames/changed_frames.hpp.
  bool is_sealed() const { return *return_slot_ == code_space.unseal; }
  void seal() const;
  void unseal() const;

 private:
  CompiledFrame(const uint8_t** return_slot, Slot* registers);
  bool is_redirected() const { return is_marked_for_deoptimization() || is_sealed(); }

  const uint8_t** return_slot_ = nullptr;
  Slot* registers_ = nullptr;
  CompiledMethod* code_ = nullptr;
  const Site* site_ = nullptr;
};

}  // namespace fermata::vm
