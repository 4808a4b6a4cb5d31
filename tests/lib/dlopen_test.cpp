// A host that loads the library late, into a thread that already runs, and closes it with a thread attached.
// It is not linked with the library, and takes the library's path.
#include <dlfcn.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "fermata/fermata.h"

#define CALL(name, ...) \
  require(reinterpret_cast<decltype(&(name))>(dlsym(library, #name))(__VA_ARGS__) == FERMATA_OK, #name)

namespace {

void require(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "%s failed\n", what);
  std::exit(1);
}

}  // namespace

int main(int count, char** arguments) {
  require(count == 2, "reading the arguments");
  enum Phase { started, loaded, attached, closed };
  std::atomic<Phase> phase{started};
  const auto advance = [&](Phase next) {
    phase = next;
    phase.notify_all();
  };
  void* library = nullptr;
  fermata_domain* domain = nullptr;
  std::thread older([&] {
    phase.wait(started);
    fermata_thread* self = nullptr;
    CALL(fermata_attach, domain, "older", &self);
    advance(attached);
    phase.wait(attached);
  });

  library = dlopen(arguments[1], RTLD_NOW | RTLD_LOCAL);
  require(library != nullptr, "dlopen");
  CALL(fermata_domain_create, nullptr, &domain);
  advance(loaded);
  phase.wait(loaded);
  require(dlclose(library) == 0, "dlclose");
  // Its exit runs the library's code.
  advance(closed);
  older.join();

  library = dlopen(arguments[1], RTLD_NOW | RTLD_LOCAL);
  bool has_stopped = false;
  const auto note = [](void* flag) { *static_cast<bool*>(flag) = true; };
  CALL(fermata_stop_world, domain, "reloaded", note, &has_stopped);
  require(has_stopped, "the stop");
  CALL(fermata_domain_destroy, domain);
}
