// The C API with scopes, lambdas and exceptions. It adds no state, so the two mix freely.
// A failure throws fermata::Error. What a callback throws is rethrown to the caller that passed it.
#pragma once

#include <atomic>
#include <exception>
#include <stdexcept>

#include "fermata/fermata.h"

namespace fermata {

class Error : public std::runtime_error {
 public:
  explicit Error(fermata_status status)
      : std::runtime_error(fermata_status_message(status)), status_(status) {}
  fermata_status status() const { return status_; }

 private:
  fermata_status status_;
};

inline void check(fermata_status status) {
  if (status != FERMATA_OK) throw Error(status);
}

namespace detail {

class Pinned {
 public:
  Pinned(const Pinned&) = delete;
  Pinned& operator=(const Pinned&) = delete;

 protected:
  Pinned() = default;
  ~Pinned() = default;
};

// Carries a function through a C callback, which may run on several threads, and its first exception back.
template <typename Function>
class Callback {
 public:
  explicit Callback(Function& function) : function_(function) {}

  static void plain(void* self) { static_cast<Callback*>(self)->invoke(); }
  static void with_thread(fermata_thread* thread, void* self) {
    static_cast<Callback*>(self)->invoke(thread);
  }

  void finish(fermata_status status) const {
    if (exception_) std::rethrow_exception(exception_);
    check(status);
  }

 private:
  template <typename... Arguments>
  void invoke(Arguments... arguments) {
    try {
      function_(arguments...);
    } catch (...) {
      // Null for the unwinding of a thread that is exiting, which must go on.
      if (!std::current_exception()) throw;
      if (!has_thrown_.exchange(true)) exception_ = std::current_exception();
    }
  }

  Function& function_;
  std::atomic<bool> has_thrown_{false};
  std::exception_ptr exception_;
};

// Always inlined, so that the thread goes outside and comes back in one frame.
template <auto Enter, auto Leave>
class Scope : Pinned {
 public:
  [[gnu::always_inline]] explicit Scope(fermata_thread* thread) : thread_(thread) { Enter(thread_); }
  // Leaving the runtime state is a poll, whose request handler may throw.
  [[gnu::always_inline]] ~Scope() noexcept(false) { Leave(thread_); }

 private:
  fermata_thread* thread_;
};

inline void enter_preemptible(fermata_thread* thread) { check(fermata_enter_preemptible(thread)); }

}  // namespace detail

class Domain : detail::Pinned {
 public:
  Domain() { check(fermata_domain_create(nullptr, &domain_)); }
  explicit Domain(fermata_options options) {
    options.size = sizeof options;
    check(fermata_domain_create(&options, &domain_));
  }
  // A domain that is still in use is left allocated, so its users come to no harm.
  ~Domain() { fermata_domain_destroy(domain_); }

  operator fermata_domain*() const { return domain_; }

  template <typename Function>
  void stop_world(const char* reason, Function operation) const {
    detail::Callback<Function> callback(operation);
    callback.finish(fermata_stop_world(domain_, reason, callback.plain, &callback));
  }

  template <typename Function>
  void visit_threads(Function visit) const {
    detail::Callback<Function> callback(visit);
    callback.finish(fermata_visit_threads(domain_, callback.with_thread, &callback));
  }

  template <typename Function>
  void share_work(uint32_t max_helpers, Function work) const {
    detail::Callback<Function> callback(work);
    callback.finish(fermata_share_work(domain_, max_helpers, callback.plain, &callback));
  }

  // False if the thread is gone.
  template <typename Function>
  bool handshake(fermata_thread_id id, Function operation) const {
    detail::Callback<Function> callback(operation);
    const fermata_status status = fermata_handshake(domain_, id, callback.with_thread, &callback);
    if (status == FERMATA_THREAD_GONE) return false;
    callback.finish(status);
    return true;
  }

  template <typename Function>
  void handshake_all(Function operation) const {
    detail::Callback<Function> callback(operation);
    callback.finish(fermata_handshake_all(domain_, callback.with_thread, &callback));
  }

 private:
  fermata_domain* domain_ = nullptr;
};

// Keeps the calling thread attached.
class Attachment : detail::Pinned {
 public:
  Attachment(fermata_domain* domain, const char* name) { check(fermata_attach(domain, name, &thread_)); }
  ~Attachment() { fermata_detach(thread_); }

  operator fermata_thread*() const { return thread_; }
  fermata_thread_id id() const { return fermata_id(thread_); }
  void poll() const { fermata_poll(thread_); }

 private:
  fermata_thread* thread_ = nullptr;
};

using NativeScope = detail::Scope<fermata_enter_native, fermata_leave_native>;
using BlockedScope = detail::Scope<fermata_enter_blocked, fermata_leave_blocked>;
using RuntimeScope = detail::Scope<fermata_enter_runtime, fermata_leave_runtime>;
using PreemptibleScope = detail::Scope<detail::enter_preemptible, fermata_leave_preemptible>;
using NoSafepointScope = detail::Scope<fermata_forbid_safepoints, fermata_allow_safepoints>;

// Keeps the world stopped.
class StopScope : detail::Pinned {
 public:
  StopScope(fermata_domain* domain, const char* reason, uint64_t timeout_ns = 0) : domain_(domain) {
    fermata_stop_request request{};
    request.size = sizeof request;
    request.reason = reason;
    request.timeout_ns = timeout_ns;
    check(fermata_stop_begin(domain_, &request));
  }
  ~StopScope() { fermata_stop_end(domain_); }

 private:
  fermata_domain* domain_;
};

// Defers the request bits in `mask`, as well as those already deferred.
class DeferScope : detail::Pinned {
 public:
  DeferScope(fermata_thread* thread, uint32_t mask)
      : thread_(thread), previous_(fermata_defer_requests(thread, UINT32_MAX)) {
    fermata_defer_requests(thread_, previous_ | mask);
  }
  ~DeferScope() { fermata_defer_requests(thread_, previous_); }

 private:
  fermata_thread* thread_;
  uint32_t previous_;
};

// Holds a mutex.
class LockScope : detail::Pinned {
 public:
  LockScope(fermata_mutex& mutex, fermata_thread* self_or_null) : mutex_(mutex), self_(self_or_null) {
    fermata_mutex_lock(&mutex_, self_);
  }
  ~LockScope() { fermata_mutex_unlock(&mutex_); }

  template <typename Predicate>
  void wait(fermata_condition& condition, Predicate is_satisfied) {
    while (!is_satisfied()) fermata_condition_wait(&condition, &mutex_, self_, 0);
  }

 private:
  fermata_mutex& mutex_;
  fermata_thread* self_;
};

}  // namespace fermata
