#include "service/recorder/dialect.hpp"

#include <algorithm>

#include "platform/release.hpp"
#include "support/basics.hpp"

namespace fermata::vm::recorder {
namespace {

constexpr Dialect dialects[] = {
    {.release = 17,
     .event_class_field = "eventHandler",
     .event_class_field_type = "Ljdk/jfr/internal/handlers/EventHandler;",
     .writer_class = "jdk/jfr/internal/EventWriter",
     .writer_constructor = "(JJJJZ)V",
     .writer_stores_commits = true,
     .writer_pins_thread = false,
     .retransforms_with_two_flags = false,
     .help_method = "printHelp",
     .last_setting = "samplethreads",
     .types_have_level = false,
     .types_have_internal_flag = false},

    {.release = 21,
     .event_class_field = "eventConfiguration",
     .event_class_field_type = "Ljdk/jfr/internal/event/EventConfiguration;",
     .writer_class = "jdk/jfr/internal/event/EventWriter",
     .writer_constructor = "(JJJZZ)V",
     .writer_stores_commits = false,
     .writer_pins_thread = false,
     .retransforms_with_two_flags = true,
     .help_method = "printHelp",
     .last_setting = "preserve-repository",
     .types_have_level = false,
     .types_have_internal_flag = true},

    {.release = 25,
     .event_class_field = "eventConfiguration",
     .event_class_field_type = "Ljdk/jfr/internal/event/EventConfiguration;",
     .writer_class = "jdk/jfr/internal/event/EventWriter",
     .writer_constructor = "(JJJZZZ)V",
     .writer_stores_commits = false,
     .writer_pins_thread = true,
     .retransforms_with_two_flags = true,
     .help_method = "getHelp",
     .last_setting = "preserve-repository",
     .types_have_level = true,
     .types_have_internal_flag = true},
};

}  // namespace

const Dialect& dialect() {
  const Dialect* found = std::ranges::find(dialects, jdk_release().number, &Dialect::release);
  if (found == std::end(dialects)) fatal("service/recorder/dialect.cpp lacks this release");
  return *found;
}

}  // namespace fermata::vm::recorder
