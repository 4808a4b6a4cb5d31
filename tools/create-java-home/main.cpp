// create-java-home FOLDER JDK LIBJVM. Users reach it through fermata-java, which finds the other two.
#include <cstdio>

#include "java_home_folder.hpp"

int main(int count, char** arguments) {
  if (count != 4) {
    std::fputs("Usage: fermata-java --create-java-home FOLDER\n", stderr);
    return 1;
  }
  try {
    fermata::java_home::create_or_refresh(arguments[1], arguments[2], arguments[3]);
    return 0;
  } catch (const std::filesystem::filesystem_error& error) {
    std::fprintf(stderr, "fermata-java: Cannot create %s: %s\n", arguments[1], error.what());
  } catch (const std::exception& error) {
    std::fprintf(stderr, "fermata-java: %s\n", error.what());
  }
  return 1;
}
