// What a debugger has asked of a thread's frames, until the thread gets to carry it out.
//
// The thread itself uses these, and others only in a handshake with it.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "objects/slot.hpp"
#include "references/reference_table.hpp"

namespace fermata::vm {

// A number, or an object behind a global reference. So it is made and destroyed in the running state.
class KeptValue {
 public:
  KeptValue() = default;
  explicit KeptValue(Object* object) : object_(strong_global_references.add(object)) {}
  explicit KeptValue(Slot number) : number_(number) {}
  KeptValue(Slot value, bool is_reference) {
    *this = is_reference ? KeptValue(value.as<Object*>()) : KeptValue(value);
  }

  Slot get() const { return object_ != nullptr ? Slot::of(*object_) : number_; }

 private:
  struct Release {
    void operator()(Object** slot) const { strong_global_references.remove(slot); }
  };

  Slot number_{};
  std::unique_ptr<Object*, Release> object_;
};

// A compiled frame cannot be changed. It is marked for deoptimization, and this goes into the frames that are
// rebuilt from it. Those count by their inlining depth, from 0 for the innermost.
struct Amendment {
  std::vector<KeptValue> objects;  // Its removed objects by their numbers, once a debugger has seen one.
  std::map<std::pair<uint32_t, uint32_t>, KeptValue> locals;  // By inlining depth and slot.
  std::map<uint32_t, uint32_t> flags;                         // Of Frame, by inlining depth.
};

// For the frame with the flag leaves_early. See interpreter/tracing.hpp.
struct EarlyExit {
  bool repeats_call = false;  // If so, the caller goes back to before the call, and gets no result.
  KeptValue result;
  std::optional<std::vector<KeptValue>> arguments;  // For that call, once the frame has ended.
};

struct ThreadDebugging {
  std::map<const void*, Amendment> amendments;  // By the frame's return slot.
  std::optional<EarlyExit> early_exit;
  KeptValue reported_exception;  // Agents have heard of its throw, and not yet of its catch.
  // The allocation that takes the thread's count of bytes beyond this is the next sample. 0 until one is
  // drawn.
  uint64_t next_sampled_byte = 0;
};

}  // namespace fermata::vm
