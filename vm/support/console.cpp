#include "support/console.hpp"

#include <fmt/core.h>

#include "support/host_hooks.hpp"

namespace fermata::vm {
namespace {

[[gnu::format(printf, 2, 3)]] void print_through_hook(FILE* stream, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  host_hooks.print(stream, format, arguments);
  va_end(arguments);
}

}  // namespace

int print_formatted(FILE* stream, const char* format, va_list arguments) {
  return (host_hooks.print != nullptr ? host_hooks.print : std::vfprintf)(stream, format, arguments);
}

void print_at_once(std::string_view text, FILE* stream) {
  if (host_hooks.print != nullptr) {
    print_through_hook(stream, "%.*s", static_cast<int>(text.size()), text.data());
  } else {
    std::fwrite(text.data(), 1, text.size(), stream);
  }
  std::fflush(stream);
}

void print_warning(std::string_view message) {
  print_at_once(fmt::format("Fermata VM warning: {}\n", message), stderr);
}

}  // namespace fermata::vm
