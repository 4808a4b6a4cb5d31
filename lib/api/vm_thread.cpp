// The optional VM thread: a queue in front of an ordinary, unattached requester.
#include "fermata/vm_thread.h"

#include <cstdlib>
#include <cstring>
#include <memory>
#include <new>

#include "api/call.hpp"
#include "protocol/absence.hpp"

using namespace fermata::internal;

struct fermata_vm_thread {
  fermata_vm_thread(Domain& owner, uint64_t guaranteed_interval_ns)
      : domain(owner), use(owner), interval_ns_(guaranteed_interval_ns) {}

  fermata_status submit(const char* reason, void (*operation)(void*), void* arg) {
    std::unique_ptr<Submission> submission(new (std::nothrow) Submission{{}, operation, arg, nullptr});
    if (submission == nullptr) return FERMATA_OUT_OF_RESOURCES;
    submission->reason = strdup(reason == nullptr ? "" : reason);
    if (submission->reason == nullptr) return FERMATA_OUT_OF_RESOURCES;
    const Locked locked(lock_);
    queue_.append(*submission.release());
    ring();
    return FERMATA_OK;
  }

  void finish() {
    const Locked locked(lock_);
    is_finishing_ = true;
    ring();
  }

  void serve() {
    for (;;) {
      const uint64_t epoch = domain.gate.epoch();
      // Pairs with ring().
      const bool was_rung =
          bell_.await([this] { return is_rung_.load(seq_cst); }, 0, timeout_deadline(interval_ns_));
      if (!was_rung) {
        if (domain.gate.epoch() == epoch) stop(FERMATA_GUARANTEED_REASON, [](void*) {});
        continue;
      }
      while (take_batch()) run_batch();
      const Locked locked(lock_);
      if (is_finishing_ && queue_.empty()) return;
    }
  }

  Domain& domain;
  const DomainUse use;
  pthread_t handle{};

 private:
  struct Submission : ListLinks<Submission> {
    ~Submission() { std::free(reason); }

    void (*operation)(void*);
    void* arg;
    char* reason;
  };

  void ring() {
    is_rung_.store(true, seq_cst);
    bell_.notify_all();
  }

  // Adds the queue to the batch. False if there is nothing to run.
  bool take_batch() {
    const Locked locked(lock_);
    // Left ringing for serve(), which may have looked already.
    is_rung_.store(is_finishing_, relaxed);
    while (Submission* submission = queue_.take_first()) batch_.append(*submission);
    return !batch_.empty();
  }

  void run_batch() {
    stop(batch_.first()->reason, [](void* self_pointer) {
      auto& self = *static_cast<fermata_vm_thread*>(self_pointer);
      // What came while the world was stopping shares this stop too.
      self.take_batch();
      for (Submission* next = self.batch_.first(); next != nullptr; next = self.batch_.after(*next)) {
        if (next != self.batch_.first()) self.domain.stops.note_shared_operation();
        next->operation(next->arg);
      }
    });
    while (const Submission* submission = batch_.take_first()) delete submission;
  }

  // Fails only after a shutdown, when nothing may run any more.
  void stop(const char* reason, void (*operation)(void*)) {
    fermata_stop_world(&domain, reason, operation, this);
  }

  const uint64_t interval_ns_;
  Lock lock_;
  List<Submission> queue_;  // This and the next are under `lock_`.
  bool is_finishing_ = false;
  Atomic<bool> is_rung_;
  EventCount bell_;
  List<Submission> batch_;
};

fermata_status fermata_vm_thread_start(fermata_domain* handle, uint64_t guaranteed_interval_ns,
                                       fermata_vm_thread** out) {
  return call(handle, out != nullptr, [&](Domain& domain) {
    *out = nullptr;
    if (domain.stops.is_shut_down()) return FERMATA_SHUT_DOWN;
    std::unique_ptr<fermata_vm_thread> vm_thread(new (std::nothrow)
                                                     fermata_vm_thread(domain, guaranteed_interval_ns));
    const auto serve = [](void* self) -> void* {
      static_cast<fermata_vm_thread*>(self)->serve();
      return nullptr;
    };
    if (vm_thread == nullptr ||
        !start_service_thread(vm_thread->handle, "fermata-vm", serve, vm_thread.get()))
      return FERMATA_OUT_OF_RESOURCES;
    *out = vm_thread.release();
    return FERMATA_OK;
  });
}

fermata_status fermata_vm_thread_submit(fermata_vm_thread* vm_thread, const char* reason, void (*op)(void*),
                                        void* arg) {
  if (vm_thread == nullptr) return FERMATA_INVALID_ARGUMENT;
  return call(&vm_thread->domain, op != nullptr, [&](const Domain& domain) {
    if (domain.stops.is_shut_down()) return FERMATA_SHUT_DOWN;
    return vm_thread->use.is_inherited() ? FERMATA_THREAD_GONE : vm_thread->submit(reason, op, arg);
  });
}

fermata_status fermata_vm_thread_join(fermata_vm_thread* vm_thread) {
  if (vm_thread == nullptr) return FERMATA_INVALID_ARGUMENT;
  return call(&vm_thread->domain, true, [&](const Domain& domain) {
    if (!vm_thread->use.is_inherited()) {
      Thread* caller = domain.caller();
      const fermata_status status = domain.stops.check_may_wait(caller);
      if (status != FERMATA_OK && status != FERMATA_SHUT_DOWN) return status;
      if ((status == FERMATA_OK && domain.stops.includes(caller)) || is_current_thread(vm_thread->handle))
        return FERMATA_WOULD_DEADLOCK;
      vm_thread->finish();
      const BlockedScope blocked(caller);
      join_thread(vm_thread->handle);
    }
    delete vm_thread;
    return FERMATA_OK;
  });
}
