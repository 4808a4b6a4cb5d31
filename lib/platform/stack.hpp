// Reading the calling thread's own stack.
#pragma once

#include <cstddef>
#include <cstdint>

namespace fermata::internal {

struct Stack {
  bool contains(const void* pointer) const {
    const auto address = reinterpret_cast<uintptr_t>(pointer);
    return reinterpret_cast<uintptr_t>(limit) <= address && address <= reinterpret_cast<uintptr_t>(base);
  }

  const void* limit = nullptr;
  const void* base = nullptr;
};

// The newest part of a stack.
struct StackWindow {
  static constexpr size_t bytes = 1024;

  // What lies past the stack's base is copied as zeros.
  void copy(const void* stack_pointer, const void* base);

  alignas(64) uintptr_t words[bytes / sizeof(uintptr_t)];
};

// Where one frame keeps its return address. The next call after its return puts another there.
class ReturnSlot {
 public:
  // That of the caller's newest frame that reaches past `address`. It asks the unwinder, which takes
  // microseconds, and finds none without unwind information or on aarch64.
  static ReturnSlot of_frame_past(const void* address);

  // False if none was found.
  bool has_changed() const;

 private:
  const volatile uintptr_t* slot_ = nullptr;
  uintptr_t return_address_ = 0;
};

}  // namespace fermata::internal
