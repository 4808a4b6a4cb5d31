// The incubating foreign linker. The JDK decides which argument goes where, and hands the VM a buffer that
// stands for the registers: to load and call for a downcall, or filled in by the VM for an upcall. Only for
// x86-64.
#include <sys/mman.h>

#include <cstring>

#include "frames/foreign_call.hpp"
#include "natives/builtin.hpp"
#include "natives/jni/entry.hpp"
#include "platform/system.hpp"
#include "runtime/invoke/calls.hpp"

namespace fermata::vm {
namespace {

#ifdef __x86_64__
constexpr bool is_supported = true;

// The buffer, as BufferLayout lays it out for the System V ABI:
//
//   0 function | 8 bytes on the stack | 16 their address | 24 rdi, rsi, rdx, rcx, r8, r9, rax |
//   80 xmm0 to xmm7 | 208 rax, rdx | 224 xmm0, xmm1 | 256 two x87 results, which the JDK never uses
asm(R"(
  .pushsection .text
  .macro each_argument move
    .set place, 24
    .irp register, rdi, rsi, rdx, rcx, r8, r9, rax
      \move \register
      .set place, place + 8
    .endr
    .irp register, xmm0, xmm1, xmm2, xmm3, xmm4, xmm5, xmm6, xmm7
      \move \register
      .set place, place + 16
    .endr
  .endm
  .macro each_result move
    .set place, 208
    .irp register, rax, rdx, xmm0
      \move \register
      .set place, place + 8
    .endr
    .set place, 240
    \move xmm1
  .endm
  .macro load register
    movq place(%rbx), %\register
  .endm
  .macro save register
    movq %\register, place(%rbx)
  .endm
  .macro prologue name
    .globl \name
    .hidden \name
    \name:
    .cfi_startproc
    push %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register rbp
    push %rbx
    .cfi_offset rbx, -24
  .endm
  .macro epilogue
    mov -8(%rbp), %rbx
    leave
    .cfi_def_cfa rsp, 8
    ret
    .cfi_endproc
  .endm

  prologue fermata_foreign_downcall
  mov %rdi, %rbx
  mov 8(%rbx), %rcx
  sub %rcx, %rsp
  and $-16, %rsp
  mov 16(%rbx), %rsi
  mov %rsp, %rdi
  rep movsb
  each_argument load
  call *(%rbx)
  each_result save
  epilogue

  # The stub has put its own address into r10.
  prologue fermata_foreign_upcall
  sub $296, %rsp
  mov %rsp, %rbx
  each_argument save
  lea 16(%rbp), %rax
  mov %rax, 16(%rbx)
  mov %r10, %rdi
  mov %rbx, %rsi
  call *24(%r10)
  each_result load
  epilogue
  .popsection
)");
#else
constexpr bool is_supported = false;
#endif

constexpr int64_t buffer_size = 288;

extern "C" [[gnu::weak]] void fermata_foreign_downcall(int64_t buffer);
extern "C" [[gnu::weak]] void fermata_foreign_upcall();

void require_known_layout(JavaThread& thread, Handle layout) {
  static constinit KnownField<int64_t> size{"jdk/internal/foreign/abi/BufferLayout", "size"};
  if (!is_supported || size.get(layout) != buffer_size)
    throw_new(thread, errors::unsupported_operation, "Fermata's foreign linker needs x86-64");
}

// One adapter serves every call.
int64_t generate_adapter(JavaThread& thread, Unused, Handle layout) {
  require_known_layout(thread, layout);
  return reinterpret_cast<int64_t>(fermata_foreign_downcall);
}

void invoke_native(JavaThread& thread, int64_t adapter, int64_t buffer) {
  check_native_stack(thread);
  call_foreign_code(thread, [&] { reinterpret_cast<decltype(&fermata_foreign_downcall)>(adapter)(buffer); });
}

constexpr Builtin invoker_methods[] = {
    builtin<do_nothing>("registerNatives"),
    builtin<generate_adapter>("generateAdapter"),
    builtin<invoke_native>("invokeNative"),
};

// The JDK offers each downcall to the compiler, together with a handle that needs none. Fermata takes that.
Ref take_fallback(JavaThread&, Unused, Handle fallback) { return fallback; }
Ref no_entry_point(JavaThread&, Unused, Unused, Unused, Unused, bool, Unused) { return nullptr; }

constexpr Builtin native_handle_methods[] = {
    builtin<take_fallback>("make(Ljdk/internal/invoke/NativeEntryPoint;Ljava/lang/invoke/MethodHandle;)Ljava/"
                           "lang/invoke/MethodHandle;")};
constexpr Builtin entry_point_methods[] = {
    builtin<do_nothing>("registerNatives"),
    builtin<no_entry_point>("make(Ljava/lang/String;Ljdk/internal/invoke/ABIDescriptorProxy;"
                            "[Ljdk/internal/invoke/VMStorageProxy;[Ljdk/internal/invoke/VMStorageProxy;Z"
                            "Ljava/lang/invoke/MethodType;)Ljdk/internal/invoke/NativeEntryPoint;"),
};

// What C calls, in a page of its own.
struct UpcallStub {
  // lea r10, [the stub]; jmp [r10 + 16]
  std::array<uint8_t, 16> code{0x4c, 0x8d, 0x15, 0xf9, 0xff, 0xff, 0xff, 0x41, 0xff, 0x62, 0x10};
  void (*save_registers)() = fermata_foreign_upcall;
  void (*call_java)(const UpcallStub&, int64_t buffer);
  Object** target;  // A global reference to the method handle.
};

constexpr const char* upcall_handler = "jdk/internal/foreign/abi/ProgrammableUpcallHandler";

void call_java(const UpcallStub& stub, int64_t buffer) {
  static constinit KnownMethod invoke{upcall_handler, "invoke", "(Ljava/lang/invoke/MethodHandle;J)V"};
  const bool is_foreign_thread = JavaThread::current == nullptr;
  void* env = nullptr;
  if (jni::java_vm.AttachCurrentThread(&env, nullptr) != JNI_OK) fatal("an upcall cannot attach its thread");
  jni::in_vm(static_cast<JNIEnv*>(env),
             [&](JavaThread& thread) { invoke.call(thread, Handle(stub.target), buffer); });
  // C would go on with a result that was never computed.
  if (auto* jni = static_cast<JNIEnv*>(env); jni->ExceptionCheck()) {
    jni->ExceptionDescribe();
    jni->FatalError("an upcall has thrown an exception");
  }
  if (is_foreign_thread) jni::java_vm.DetachCurrentThread();
}

int64_t allocate_upcall_stub(JavaThread& thread, Handle target, Unused, Handle layout) {
  require_known_layout(thread, layout);
  const UpcallStub stub{.call_java = call_java, .target = strong_global_references.add(target.get())};
  {
    const BlockedScope blocked(thread);
    if (char* page = reserve_memory(page_size())) {
      std::memcpy(page, &stub, sizeof stub);
      if (mprotect(page, page_size(), PROT_READ | PROT_EXEC) == 0) return reinterpret_cast<int64_t>(page);
      unreserve_memory(page, page_size());
    }
  }
  strong_global_references.remove(stub.target);
  throw_out_of_memory(thread, "Cannot allocate an upcall stub");
}

bool free_upcall_stub(JavaThread& thread, int64_t address) {
  strong_global_references.remove(reinterpret_cast<const UpcallStub*>(address)->target);
  const BlockedScope blocked(thread);
  unreserve_memory(reinterpret_cast<char*>(address), page_size());
  return true;
}

bool has_optimized_upcalls(JavaThread&) { return false; }

constexpr Builtin upcall_handler_methods[] = {
    builtin<do_nothing>("registerNatives"),
    builtin<has_optimized_upcalls>("supportsOptimizedUpcalls"),
    builtin<allocate_upcall_stub>("allocateUpcallStub"),
};
constexpr Builtin upcall_stub_methods[] = {
    builtin<do_nothing>("registerNatives"),
    builtin<free_upcall_stub>("freeUpcallStub0"),
};

}  // namespace

extern const BuiltinClass downcall_builtins{"jdk/internal/foreign/abi/ProgrammableInvoker", invoker_methods};
extern const BuiltinClass native_handle_builtins{"java/lang/invoke/NativeMethodHandle",
                                                 native_handle_methods};
extern const BuiltinClass native_entry_point_builtins{"jdk/internal/invoke/NativeEntryPoint",
                                                      entry_point_methods};
extern const BuiltinClass upcall_builtins{upcall_handler, upcall_handler_methods};
extern const BuiltinClass upcall_stub_builtins{"jdk/internal/foreign/abi/UpcallStubs", upcall_stub_methods};

}  // namespace fermata::vm
