// The marking work that no thread has for itself, in packets that are each worth some tens of microseconds.
#pragma once

#include <atomic>
#include <optional>
#include <variant>
#include <vector>

#include "objects/loader.hpp"

namespace fermata::vm {

// An object to visit. Usually that marks it, so it may wait in several places.
class MarkTask {
 public:
  static MarkTask to_mark(Object* object) { return MarkTask(reinterpret_cast<uintptr_t>(object)); }
  static MarkTask to_scan(Object* marked) {
    return MarkTask(reinterpret_cast<uintptr_t>(marked) | marked_tag);
  }
  MarkTask() = default;

  Object* object() const { return reinterpret_cast<Object*>(bits_ & ~marked_tag); }
  bool is_marked() const { return (bits_ & marked_tag) != 0; }

 private:
  static constexpr uintptr_t marked_tag = 1;
  explicit MarkTask(uintptr_t bits) : bits_(bits) {}

  uintptr_t bits_ = 0;
};

// What is left of a long array.
struct ArraySlice {
  HeapSlot* first;
  size_t count;
};

// What is left of the classes and cells of a group.
struct GroupSlice {
  ClassGroup* group;
  size_t next;
};

// The first so many class groups, which have yet to be searched for those that are roots.
struct UnexaminedGroups {
  size_t count;
};

using MarkPacket = std::variant<std::vector<MarkTask>, ArraySlice, GroupSlice, UnexaminedGroups>;

// Any thread may use it, in any state.
class MarkPool {
 public:
  // A hint, with no partner.
  bool is_empty() const { return is_empty_.load(std::memory_order_relaxed); }

  void give(MarkPacket packet) {
    const std::lock_guard lock(lock_);
    packets_.push_back(std::move(packet));
    is_empty_.store(false, std::memory_order_relaxed);
  }

  std::optional<MarkPacket> take() {
    const std::lock_guard lock(lock_);
    if (packets_.empty()) return std::nullopt;
    MarkPacket packet = std::move(packets_.back());
    packets_.pop_back();
    is_empty_.store(packets_.empty(), std::memory_order_relaxed);
    return packet;
  }

 private:
  Mutex<LockRank::mark_pool> lock_;
  std::vector<MarkPacket> packets_;
  alignas(64) std::atomic<bool> is_empty_{true};
};

}  // namespace fermata::vm
