// What events refer to by id: threads, classes, methods, stack traces, strings and so on.
//
// A constant is kept as the bytes that a chunk has for it, so it outlasts what it describes, and the
// collector and class unloading need not know of it. An id never comes to mean anything else.
//
// Any thread may call these in any state. None reaches a safepoint, and the lock is held for moments.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "service/recorder/metadata.hpp"

namespace fermata::vm::recorder {

// An id for whatever these bytes identify. It has 56 bits, so that a million ids are all different but for
// one chance in 100,000.
uint64_t id_from(std::string_view identity);

// Keeps a constant, and all that it refers to, past the next drop_unused_constants. False if there is none.
bool use_constant(ConstantKey key);
// Replaces any that has the id. Those that it refers to have been added or used just before.
void add_constant(const RecordType& type, uint64_t id, std::string bytes);
// The JDK remembers the ids of its latest strings, so those stay whether used or not.
void add_string_constant(const RecordType& string_type, uint64_t id, std::u16string_view text);

// Tells most repeats in a run of keys, and never takes a new key for one.
class RepeatFilter {
 public:
  bool has_seen(ConstantKey key) { return std::exchange(recent_[key.id % recent_.size()], key) == key; }

 private:
  std::array<ConstantKey, 61> recent_{};  // A prime, since some ids are multiples of a power of two.
};

struct Constant {
  std::string bytes;
  std::vector<ConstantKey> references;
};
// Also uses it.
std::optional<Constant> copy_constant(ConstantKey key);

// Changes with each drop. An id that a thread has noted is good without another use while this stays the
// same.
uint32_t constant_generation();
// Whether enough has been added since the last drop for another to be worth its time.
bool are_many_constants_new();
// Drops those that have not been used since the last call. For one thread at a time, in the blocked state.
void drop_unused_constants();

}  // namespace fermata::vm::recorder
