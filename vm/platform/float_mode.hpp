// The processor's floating-point modes, which belong to a thread and which C code may change.
//
// Java rounds to nearest, keeps subnormal numbers and never traps. So must all that computes for it: compiled
// code, the interpreter, the compiler's constant folding, and the C library, part of which uses the x87.
#pragma once

#include <emmintrin.h>

#include <cstdint>

namespace fermata::vm {

struct FloatMode {
  uint32_t sse;  // MXCSR, without the flags that record exceptions.
  uint16_t x87;  // The control word.

  bool operator==(const FloatMode&) const = default;

  static uint16_t current_x87() {
    uint16_t word = 0;
    asm volatile("fnstcw %0" : "=m"(word));
    return word;
  }
  static FloatMode current() { return {_mm_getcsr() & ~uint32_t{_MM_EXCEPT_MASK}, current_x87()}; }

  // The x87 would trap for an exception that it has recorded and that this unmasks.
  void install() const {
    _mm_setcsr(sse);
    asm volatile("fnclex; fldcw %0" : : "m"(x87));
  }
};

// A process starts with these too.
constexpr FloatMode java_float_mode{0x1f80, 0x37f};

// On the way from C code into the VM. C gets its own mode back afterwards.
class JavaFloatScope {
 public:
  [[nodiscard]] JavaFloatScope() {
    if (outer_ != java_float_mode) [[unlikely]]
      java_float_mode.install();
  }
  ~JavaFloatScope() {
    if (outer_ != java_float_mode) [[unlikely]]
      outer_.install();
  }
  JavaFloatScope(const JavaFloatScope&) = delete;
  JavaFloatScope& operator=(const JavaFloatScope&) = delete;

 private:
  const FloatMode outer_ = FloatMode::current();
};

// One addition whose lanes come out differently under each other way of rounding or of treating subnormal
// numbers. It cannot see which exceptions trap; natives/jdk/signals.cpp masks those when they do.
inline bool adds_as_java_does() {
  __m128 sums = _mm_setr_ps(0x1p-126F, 1, 1, 0);
  asm volatile("addps %1, %0" : "+x"(sums) : "x"(_mm_setr_ps(-0x1p-149F, 0x3p-25F, 0x1p-25F, 0)));
  const __m128 expected = _mm_setr_ps(0x0.fffffep-126F, 0x1.000002p0F, 1, 0);
  constexpr int all_bytes = 0xffff;
  return _mm_movemask_epi8(_mm_cmpeq_epi32(_mm_castps_si128(sums), _mm_castps_si128(expected))) == all_bytes;
}

// After C code has returned and the native state is left. This is part of every native call: AMD's processors
// take some 15 cycles to read MXCSR, and Intel's may take far more for a subnormal number.
inline void repair_float_mode() {
  const bool is_intact = __builtin_cpu_is("amd")
                             ? FloatMode::current_x87() == java_float_mode.x87 && adds_as_java_does()
                             : FloatMode::current() == java_float_mode;
  if (!is_intact) [[unlikely]]
    java_float_mode.install();
}

}  // namespace fermata::vm
