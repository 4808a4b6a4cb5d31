// A stack holds padding that sanitizers have poisoned and variables that other threads write, so nothing here
// is instrumented or calls memcpy, which a host's sanitizer would intercept.
#include "platform/stack.hpp"

#include <unwind.h>

#include <algorithm>
#include <iterator>

#include "platform/machine.hpp"

namespace fermata::internal {

[[gnu::no_sanitize_address, gnu::no_sanitize_thread]] void StackWindow::copy(const void* stack_pointer,
                                                                             const void* base) {
  const size_t available = static_cast<const char*>(base) - static_cast<const char*>(stack_pointer);
#if defined(__x86_64__)
  if (available >= bytes && __builtin_cpu_supports("avx")) {
    // Sixteen loads, then their stores: a load waits for an earlier store to the same offset in any page.
    __asm__ volatile(R"(
      .irp start, 0, 512
        .irp index, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
          vmovdqu \start + 32 * \index(%[from]), %%ymm\index
        .endr
        .irp index, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
          vmovdqa %%ymm\index, \start + 32 * \index(%[to])
        .endr
      .endr
      vzeroupper)"
                     :
                     : [from] "r"(stack_pointer), [to] "r"(words)
                     : "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9",
                       "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15", "memory");
    static_assert(bytes == 1024);
    return;
  }
#endif
  using Pair [[gnu::vector_size(16), gnu::aligned(8), gnu::may_alias]] = uintptr_t;
  const auto* from = static_cast<const volatile Pair*>(stack_pointer);
  auto* to = reinterpret_cast<Pair*>(words);
  const size_t pairs = (available < bytes ? available : bytes) / sizeof(Pair);
  for (size_t index = 0; index < pairs; ++index) to[index] = from[index];
  std::fill(words + 2 * pairs, std::end(words), 0);
}

ReturnSlot ReturnSlot::of_frame_past(const void* address) {
  struct Search {
    uintptr_t address;
    ReturnSlot found;
  } search{reinterpret_cast<uintptr_t>(address), {}};
  const auto look = [](_Unwind_Context* context, void* search_pointer) {
    auto& [sought, found] = *static_cast<Search*>(search_pointer);
    // Both are those of the call that this frame has made.
    const uintptr_t callee_end = _Unwind_GetCFA(context);
    if (callee_end <= sought) return _URC_NO_REASON;
    found.slot_ = reinterpret_cast<const uintptr_t*>(callee_end) - 1;
    found.return_address_ = _Unwind_GetIP(context);
    return _URC_END_OF_STACK;
  };
  if (is_x86_64) _Unwind_Backtrace(look, &search);
  // A signal's frame keeps it elsewhere, and the oldest frame has none.
  return search.found.return_address_ == 0 || search.found.has_changed() ? ReturnSlot() : search.found;
}

[[gnu::no_sanitize_address, gnu::no_sanitize_thread]] bool ReturnSlot::has_changed() const {
  return slot_ != nullptr && *slot_ != return_address_;
}

}  // namespace fermata::internal
