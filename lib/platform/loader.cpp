// libfermata.so is linked with -z nodelete. A plugin that has libfermata.a inside seldom is.
#include "platform/loader.hpp"

#include <dlfcn.h>
#include <link.h>

#include "platform/atomic.hpp"

namespace fermata::internal {

void keep_library_loaded() {
  static bool is_kept;
  // Orders nothing: two threads that both get past it do no harm.
  if (Atomic<bool&>(is_kept).load(relaxed)) return;
  Dl_info symbol;
  link_map* object = nullptr;
  const bool is_found = dladdr1(&is_kept, &symbol, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP) != 0;
  // The main program has no name.
  if (is_found && object->l_name[0] != '\0') {
    // Naming dlopen would make the linker warn about every static program.
    const auto reopen = reinterpret_cast<decltype(&dlopen)>(dlsym(RTLD_DEFAULT, "dlopen"));
    if (reopen != nullptr) reopen(object->l_name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
  }
  Atomic<bool&>(is_kept).store(true, relaxed);
}

}  // namespace fermata::internal
