#include "platform/release.hpp"

#include <algorithm>

#include "platform/release_names.hpp"

namespace fermata::vm {
namespace {

constexpr Release releases[] = {
    {.number = 17,
     .jni_version = 10,
     .main_thread_id = 1,
     .has_thread_holder = false,
     .has_thread_stop = true,
     .has_security_manager = true,
     .passes_constant_index = true,
     .mirrors_modifiers = false,
     .checks_native_access = false,
     .has_long_buffer_capacity = false,
     .has_virtual_threads = false,
     .virtual_threads_own_monitors = false,
     .has_recorder_views = false,
     .tells_waiters_from_entrants = false,
     .hides_yield_from_agents = false,
     .describes_missing_field = false,
     .has_reworded_supertype_errors = false,
     .logs_cleanup_time = true,
     .logs_leaving_time = false,
     .logs_thread_counts = false,
     .dumps_decimal_thread_ids = false,
     .long_options = "",
     .switches = "",
     .settings = "",
     .log_tags = ""},

    {.number = 21,
     .jni_version = 21,
     .main_thread_id = 1,
     .has_thread_holder = true,
     .has_thread_stop = false,
     .has_security_manager = true,
     .passes_constant_index = false,
     .mirrors_modifiers = false,
     .checks_native_access = false,
     .has_long_buffer_capacity = true,
     .has_virtual_threads = true,
     .virtual_threads_own_monitors = false,
     .has_recorder_views = true,
     .tells_waiters_from_entrants = false,
     .hides_yield_from_agents = false,
     .describes_missing_field = true,
     .has_reworded_supertype_errors = false,
     .logs_cleanup_time = true,
     .logs_leaving_time = true,
     .logs_thread_counts = false,
     .dumps_decimal_thread_ids = true,
     .long_options = " --finalization ",
     .switches = jdk_21::switches,
     .settings = jdk_21::settings,
     .log_tags = jdk_21::log_tags},

    {.number = 25,
     .jni_version = 24,
     .main_thread_id = 3,
     .has_thread_holder = true,
     .has_thread_stop = false,
     .has_security_manager = false,
     .passes_constant_index = false,
     .mirrors_modifiers = true,
     .checks_native_access = true,
     .has_long_buffer_capacity = true,
     .has_virtual_threads = true,
     .virtual_threads_own_monitors = true,
     .has_recorder_views = true,
     .tells_waiters_from_entrants = true,
     .hides_yield_from_agents = true,
     .describes_missing_field = true,
     .has_reworded_supertype_errors = true,
     .logs_cleanup_time = false,
     .logs_leaving_time = true,
     .logs_thread_counts = true,
     .dumps_decimal_thread_ids = true,
     .long_options = " --finalization --illegal-native-access --sun-misc-unsafe-memory-access ",
     .switches = jdk_25::switches,
     .settings = jdk_25::settings,
     .log_tags = jdk_25::log_tags},
};

}  // namespace

const Release* chosen_release = releases;

void choose_release(const Release& release) { chosen_release = &release; }

const Release* find_release(int number) {
  const Release* found = std::ranges::find(releases, number, &Release::number);
  return found != std::end(releases) ? found : nullptr;
}

std::string supported_releases() {
  std::string text;
  for (const Release& release : releases) {
    if (!text.empty()) text += &release == std::end(releases) - 1 ? " or " : ", ";
    text += std::to_string(release.number);
  }
  return text;
}

}  // namespace fermata::vm
