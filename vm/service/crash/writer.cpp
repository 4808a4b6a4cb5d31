#include "service/crash/writer.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "platform/files.hpp"

namespace fermata::vm::service {

void CrashWriter::write(std::string_view text) const {
  if (text_ != nullptr) {
    *text_ += text;
  } else {
    [[maybe_unused]] const bool is_written = write_fully(file_, text);  // There is nobody to tell.
  }
}

void CrashWriter::copy_lines(const char* path, std::string_view indent,
                             std::initializer_list<std::string_view> starts) const {
  const int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return;
  const ScopeExit closing([file] { close(file); });
  // A signal stack is small. A longer line is cut short.
  char block[2 * kib], line[4 * kib];
  size_t length = 0;
  for (ssize_t count = 0; (count = read(file, block, sizeof block)) > 0;) {
    for (const char letter : std::string_view(block, count)) {
      if (letter == '\n' || length < sizeof line - 1) line[length++] = letter;
      if (letter != '\n') continue;
      const std::string_view text(line, std::exchange(length, 0));
      if (text == "\n") return;
      const auto begins = [&](std::string_view start) { return text.starts_with(start); };
      if (starts.size() != 0 && std::ranges::none_of(starts, begins)) continue;
      write(indent);
      write(text);
    }
  }
}

bool CrashWriter::survives(FunctionRef<void()> part) const {
  if (text_ != nullptr) {
    part();
    return true;
  }
  sigjmp_buf here;
  sigjmp_buf* const outer = recovery_;
  if (sigsetjmp(here, 1) != 0) {
    recovery_ = outer;
    return false;
  }
  recovery_ = &here;
  part();
  recovery_ = outer;
  return true;
}

}  // namespace fermata::vm::service
