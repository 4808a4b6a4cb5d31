// follow_quota FOLDER FILE: with a stand-in for /proc/self, changes a cpu.max and waits for the count to
// follow.
#include <cstdio>
#include <fstream>
#include <thread>

#include "platform/processors.hpp"

int main(int count, char** arguments) {
  using namespace fermata::vm;
  if (count != 3) return 2;
  watch_processors(0, ControlGroups(arguments[1]));
  const int unlimited = available_processors();
  const auto change = [&](const char* quota, int expected) {
    std::ofstream(arguments[2]) << quota;
    while (available_processors() != expected) std::this_thread::yield();
  };
  change("50000 100000", 1);
  change("max 100000", unlimited);
  std::puts("followed the quota");
}
