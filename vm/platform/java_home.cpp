// Finding the JDK and reading its version.
#include "platform/java_home.hpp"

#include <glob.h>

#include <climits>
#include <cstdlib>

#include "support/basics.hpp"
#include "support/plain_text.hpp"

namespace fermata::vm {
namespace {

constexpr const char* advice = " Set JAVA_HOME to one, such as that of Debian's openjdk-17-jdk-headless.";

std::string what_is_needed() { return "Fermata needs JDK " + supported_releases(); }

bool exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

// JDK 8 and older keep their classes there.
bool has_rt_jar(const std::string& folder) {
  return exists(folder + "/lib/rt.jar") || exists(folder + "/jre/lib/rt.jar");
}

std::optional<std::string> real_path(const std::string& path) {
  char resolved[PATH_MAX];
  return realpath(path.c_str(), resolved) != nullptr ? std::optional<std::string>(resolved) : std::nullopt;
}

// Passes over a `java` that lies in no JDK, such as a wrapper script or a link to fermata-java.
std::optional<std::string> java_home_on_path() {
  const char* path = std::getenv("PATH");
  for (const std::string_view folder : split(path != nullptr ? path : "", ":")) {
    const auto java = real_path(std::string(folder) + "/java");
    if (!java || access(java->c_str(), X_OK) != 0) continue;
    if (auto home = as_java_home(java->substr(0, java->rfind('/')) + "/..")) return home;
  }
  return std::nullopt;
}

std::optional<std::string> debian_java_home() {
  glob_t matches{};
  const ScopeExit release([&] { globfree(&matches); });
  glob("/usr/lib/jvm/java-17-openjdk*", 0, nullptr, &matches);
  for (size_t index = 0; index < matches.gl_pathc; ++index) {
    if (auto home = as_java_home(matches.gl_pathv[index])) return home;
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> as_java_home(const std::string& folder) {
  const bool is_jdk = exists(folder + "/lib/libjava.so") || has_rt_jar(folder);
  return is_jdk ? real_path(folder) : std::nullopt;
}

std::string find_java_home() {
  if (const char* given = std::getenv("JAVA_HOME"); given != nullptr && *given != '\0') {
    if (auto home = as_java_home(given)) return *home;
    refuse_other_releases(given);  // Its message is the better one for what has a version.
    throw StartupError{std::string("JAVA_HOME is ") + given + ", which is not a whole JDK. " +
                       what_is_needed() + "." + advice};
  }
  if (auto home = java_home_on_path()) return *home;
  if (auto home = debian_java_home()) return *home;
  throw StartupError{"Fermata found no JDK. " + what_is_needed() + "." + advice};
}

std::string release_value(const std::string& java_home, std::string_view key) {
  const std::string release = read_small_file(java_home + "/release").value_or("");
  for (std::string_view line : split(release, "\r\n")) {
    if (take_until(line, '=') == key && take_prefix(line, "\"")) return std::string(take_until(line, '"'));
  }
  return {};
}

const Release& require_supported_release(const std::string& java_home, const std::string& version) {
  const auto number = parse_number<int>(version.substr(0, version.find_first_not_of("0123456789")));
  if (const Release* release = find_release(number.value_or(0))) return *release;
  throw StartupError{what_is_needed() + ", but " + java_home + " is JDK " + version + "." + advice};
}

void refuse_other_releases(const std::string& java_home) {
  if (const std::string version = release_value(java_home, "JAVA_VERSION"); !version.empty())
    require_supported_release(java_home, version);
  if (has_rt_jar(java_home)) require_supported_release(java_home, "8 or older");
}

}  // namespace fermata::vm
