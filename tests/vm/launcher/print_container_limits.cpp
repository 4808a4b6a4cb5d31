// print_container_limits FOLDER: the limits that follow from a stand-in for /proc/self.
#include <cstdio>

#include "platform/machine.hpp"

int main(int count, char** arguments) {
  if (count != 2) return 2;
  const fermata::vm::ControlGroups groups(arguments[1]);
  std::printf("memory %zd, processors %zd\n", groups.memory_limit(), groups.processor_limit());
}
