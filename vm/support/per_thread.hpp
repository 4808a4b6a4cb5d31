// Thread-local variables that own memory.
#pragma once

#include <pthread.h>

#include <new>

namespace fermata::vm {

// The calling thread's one T. A `thread_local` would be destroyed too early: C code may still call Java from
// the destructor of a thread key, or from atexit.
template <typename T>
T& per_thread() {
  static const pthread_key_t key = [] {
    pthread_key_t created{};
    if (pthread_key_create(&created, [](void* value) { delete static_cast<T*>(value); }) != 0)
      throw std::bad_alloc();
    return created;
  }();
  if (void* value = pthread_getspecific(key)) return *static_cast<T*>(value);
  T* value = new T();
  pthread_setspecific(key, value);
  return *value;
}

}  // namespace fermata::vm
