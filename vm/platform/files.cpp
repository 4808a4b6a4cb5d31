#include "platform/files.hpp"

#include <unistd.h>

#include <cerrno>

namespace fermata::vm {

bool write_fully(int file, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(file, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) bytes.remove_prefix(count);
  }
  return true;
}

}  // namespace fermata::vm
