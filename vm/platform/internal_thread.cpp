#include "platform/internal_thread.hpp"

#include <pthread.h>

#include <memory>

#include "platform/float_mode.hpp"
#include "support/basics.hpp"

namespace fermata::vm {
namespace {

using Body = std::function<void()>;

constexpr size_t internal_stack_size = 2 * mib;

void* run(void* argument) {
  const std::unique_ptr<Body> body(static_cast<Body*>(argument));
  java_float_mode.install();
  (*body)();
  return nullptr;
}

}  // namespace

bool start_detached_thread(size_t stack_size, void* (*routine)(void*), void* argument) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  pthread_attr_setstacksize(&attributes, stack_size);
  pthread_t handle{};
  const bool has_started = pthread_create(&handle, &attributes, routine, argument) == 0;
  pthread_attr_destroy(&attributes);
  return has_started;
}

bool start_internal_thread(Body body) {
  auto* argument = new Body(std::move(body));
  const bool has_started = start_detached_thread(internal_stack_size, run, argument);
  if (!has_started) delete argument;
  return has_started;
}

}  // namespace fermata::vm
