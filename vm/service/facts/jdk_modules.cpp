#include "service/facts/jdk_modules.hpp"

#include "runtime/allocation/strings.hpp"
#include "runtime/invoke/calls.hpp"

namespace fermata::vm::service {

void load_jdk_module(JavaThread& thread, std::string_view name) {
  static constinit KnownMethod load{"jdk/internal/module/Modules", "loadModule",
                                    "(Ljava/lang/String;)Ljava/lang/Module;"};
  load.call<Ref>(thread, Root(thread, new_string(thread, name)));
}

}  // namespace fermata::vm::service
