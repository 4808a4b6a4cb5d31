// Runs a function when longjmp leaves a frame, which C++ destructors do not.
//
// glibc keeps a list of cleanup buffers for each thread. Before it jumps, every form of longjmp calls
// _longjmp_unwind, which runs the buffers of the frames that are about to be left, newest first. Those
// frames are still intact then. The two functions below have been exported since the first NPTL, as the
// expansions of pthread_cleanup_push and pthread_cleanup_pop that old programs call.
#pragma once

#include <pthread.h>

#include <functional>

extern "C" void _pthread_cleanup_push(_pthread_cleanup_buffer* buffer, void (*routine)(void*),
                                      void* arg) noexcept;
extern "C" void _pthread_cleanup_pop(_pthread_cleanup_buffer* buffer, int execute);

namespace fermata::internal {

// Must lie in the frame that it stands for. Hooks are cleared in the opposite order to their setting.
class JumpHook {
 public:
  void set(void (*routine)(void*), void* arg) {
    _pthread_cleanup_push(&buffer_, routine, arg);
    is_set_ = true;
  }

  // False if it was not set.
  bool clear() {
    if (!is_set_) return false;
    is_set_ = false;
    _pthread_cleanup_pop(&buffer_, 0);
    return true;
  }

  // Does what longjmp would do before a jump to `frame`.
  static void run_up_to(const void* frame) {
    const std::less<const void*> is_newer;
    for (;;) {
      _pthread_cleanup_buffer probe;
      _pthread_cleanup_push(&probe, nullptr, nullptr);
      _pthread_cleanup_pop(&probe, 0);
      _pthread_cleanup_buffer* newest = probe.__prev;
      if (!is_newer(&probe, newest) || !is_newer(newest, frame)) return;
      _pthread_cleanup_pop(newest, 1);
    }
  }

 private:
  _pthread_cleanup_buffer buffer_;
  bool is_set_ = false;
};

}  // namespace fermata::internal
