// print_available_memory FOLDER: what the control groups that its files "cgroup" and "mountinfo" name may
// take.
#include <cstdio>

#include "platform/machine.hpp"

int main(int count, char** arguments) {
  if (count != 2) return 2;
  std::printf("%zd\n", fermata::vm::ControlGroups(arguments[1]).available_memory());
}
