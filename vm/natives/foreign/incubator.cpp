// JDK 17's incubating foreign linker. Its Java code fills in the Registers for a downcall, and reads those of
// an upcall.
#include "frames/foreign_call.hpp"
#include "natives/builtin.hpp"
#include "natives/foreign/upcall_stubs.hpp"
#include "runtime/invoke/calls.hpp"

namespace fermata::vm {
namespace {

void require_known_layout(JavaThread& thread, Handle layout) {
  static constinit KnownField<int64_t> size{"jdk/internal/foreign/abi/BufferLayout", "size"};
  if (size.get(layout) != sizeof(Registers))
    throw_new(thread, errors::unsupported_operation, "Fermata's foreign linker needs x86-64");
}

// One adapter serves every call.
int64_t generate_adapter(JavaThread& thread, Unused, Handle layout) {
  require_known_layout(thread, layout);
  return reinterpret_cast<int64_t>(fermata_foreign_downcall);
}

void invoke_native(JavaThread& thread, int64_t adapter, int64_t buffer) {
  check_native_stack(thread);
  call_foreign_code(thread, [&] {
    reinterpret_cast<decltype(&fermata_foreign_downcall)>(adapter)(reinterpret_cast<Registers*>(buffer));
  });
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

constexpr const char* upcall_handler = "jdk/internal/foreign/abi/ProgrammableUpcallHandler";

class BufferedUpcall final : public Upcall {
 public:
  explicit BufferedUpcall(Ref target) : Upcall(target, false) {}

 private:
  void call_java(JavaThread& thread, Handle target, Registers& registers) const override {
    static constinit KnownMethod invoke{upcall_handler, "invoke", "(Ljava/lang/invoke/MethodHandle;J)V"};
    invoke.call(thread, target, reinterpret_cast<int64_t>(&registers));
  }
};

int64_t allocate_upcall_stub(JavaThread& thread, Handle target, Unused, Handle layout) {
  require_known_layout(thread, layout);
  return make_upcall_stub(thread, std::make_unique<BufferedUpcall>(target));
}

bool has_optimized_upcalls(JavaThread&) { return false; }

constexpr Builtin upcall_handler_methods[] = {
    builtin<do_nothing>("registerNatives"),
    builtin<has_optimized_upcalls>("supportsOptimizedUpcalls"),
    builtin<allocate_upcall_stub>("allocateUpcallStub"),
};

}  // namespace

extern const BuiltinClass incubating_downcall_builtins{"jdk/internal/foreign/abi/ProgrammableInvoker",
                                                       invoker_methods};
extern const BuiltinClass incubating_handle_builtins{"java/lang/invoke/NativeMethodHandle",
                                                     native_handle_methods};
extern const BuiltinClass incubating_entry_point_builtins{"jdk/internal/invoke/NativeEntryPoint",
                                                          entry_point_methods};
extern const BuiltinClass incubating_upcall_builtins{upcall_handler, upcall_handler_methods};

}  // namespace fermata::vm
