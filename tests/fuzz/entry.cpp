// libFuzzer's entry point. Without libFuzzer, a program that tries each file that it is given.
#include <fstream>
#include <sstream>

#include "target.hpp"

#ifdef FERMATA_LIBFUZZER
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  fermata::fuzz::try_input({reinterpret_cast<const char*>(data), size});
  return 0;
}
#else
int main(int count, char** paths) {  // NOLINT(bugprone-exception-escape): that is a finding.
  fermata::fuzz::require(count > 1, "there is an input");
  for (int index = 1; index < count; ++index) {
    std::ostringstream content;
    fermata::fuzz::require((content << std::ifstream(paths[index]).rdbuf()).good(), "the input can be read");
    fermata::fuzz::try_input(content.str());
  }
}
#endif
