// The function pointers through which C calls Java.
#pragma once

#include "natives/foreign/registers.hpp"
#include "threads/handles.hpp"

namespace fermata::vm {

// What a stub does with the registers that C has passed.
class Upcall {
 public:
  // `target` is the method handle. If `stays_attached`, a thread that C has started becomes a daemon until it
  // ends. Otherwise it is attached for each call.
  Upcall(Ref target, bool stays_attached);
  virtual ~Upcall();
  Upcall(const Upcall&) = delete;
  Upcall& operator=(const Upcall&) = delete;

  // On any thread, in the native state if it is attached.
  void run(Registers& registers) const;

 protected:
  virtual void call_java(JavaThread& thread, Handle target, Registers& registers) const = 0;

 private:
  Object** target_;  // A global reference.
  bool stays_attached_;
};

// The address of the stub, which UpcallStubs.freeUpcallStub0 frees. Throws OutOfMemoryError.
int64_t make_upcall_stub(JavaThread& thread, std::unique_ptr<Upcall> upcall);

}  // namespace fermata::vm
