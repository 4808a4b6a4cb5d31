#include "natives/foreign/upcall_stubs.hpp"

#include <sys/mman.h>

#include <cstring>

#include "natives/builtin.hpp"
#include "natives/jni/entry.hpp"
#include "platform/system.hpp"

namespace fermata::vm {
namespace {

// What C calls, in a page of its own.
struct UpcallStub {
  // lea r10, [the stub]; jmp [r10 + 16]
  std::array<uint8_t, 16> code{0x4c, 0x8d, 0x15, 0xf9, 0xff, 0xff, 0xff, 0x41, 0xff, 0x62, 0x10};
  void (*save_registers)() = fermata_foreign_upcall;
  void (*call_java)(const UpcallStub&, Registers&) = [](const UpcallStub& stub, Registers& registers) {
    stub.upcall->run(registers);
  };
  const Upcall* upcall;
};

struct Attachment {
  ~Attachment() { jni::java_vm.DetachCurrentThread(); }
};

bool free_upcall_stub(JavaThread& thread, int64_t address) {
  delete reinterpret_cast<const UpcallStub*>(address)->upcall;
  const BlockedScope blocked(thread);
  unreserve_memory(reinterpret_cast<char*>(address), page_size());
  return true;
}

constexpr Builtin upcall_stub_methods[] = {
    builtin<do_nothing>("registerNatives"),
    builtin<free_upcall_stub>("freeUpcallStub0"),
};

}  // namespace

Upcall::Upcall(Ref target, bool stays_attached)
    : target_(strong_global_references.add(target)), stays_attached_(stays_attached) {}

Upcall::~Upcall() { strong_global_references.remove(target_); }

void Upcall::run(Registers& registers) const {
  std::optional<Attachment> for_this_call;
  if (JavaThread::current == nullptr) {
    void* env = nullptr;
    const jint status = stays_attached_ ? jni::java_vm.AttachCurrentThreadAsDaemon(&env, nullptr)
                                        : jni::java_vm.AttachCurrentThread(&env, nullptr);
    if (status != JNI_OK) fatal("an upcall cannot attach its thread");
    if (stays_attached_) {
      // Such an object is destroyed before the thread's keys are, of which libfermata has one.
      static thread_local const Attachment until_the_thread_ends;
    } else {
      for_this_call.emplace();
    }
  }
  JNIEnv* env = jni::env_of(*JavaThread::current);
  jni::in_vm(env, [&](JavaThread& thread) { call_java(thread, Handle(target_), registers); });
  // C would go on with a result that was never computed.
  if (env->ExceptionCheck()) {
    env->ExceptionDescribe();
    env->FatalError("an upcall has thrown an exception");
  }
}

int64_t make_upcall_stub(JavaThread& thread, std::unique_ptr<Upcall> upcall) {
  {
    const BlockedScope blocked(thread);
    if (char* page = reserve_memory(page_size())) {
      new (page) UpcallStub{.upcall = upcall.get()};
      if (mprotect(page, page_size(), PROT_READ | PROT_EXEC) == 0) {
        static_cast<void>(upcall.release());  // NOLINT(bugprone-unused-return-value): the stub owns it now.
        return reinterpret_cast<int64_t>(page);
      }
      unreserve_memory(page, page_size());
    }
  }
  throw_out_of_memory(thread, "Cannot allocate an upcall stub");
}

extern const BuiltinClass upcall_stub_builtins{"jdk/internal/foreign/abi/UpcallStubs", upcall_stub_methods};

}  // namespace fermata::vm
