#include "service/attach/request.hpp"

#include <algorithm>

#include "support/basics.hpp"
#include "support/plain_text.hpp"

namespace fermata::vm::service {

std::optional<Reply> refuse_request(std::string_view received) {
  constexpr size_t max_size = 16 * kib;
  const size_t version_size = received.find('\0');
  if (version_size != std::string::npos && received.substr(0, version_size) != "1")
    return Reply{Reply::bad_version};
  if (received.size() > max_size) return Reply{Reply::failed, "The request is too long\n"};
  return std::nullopt;
}

std::optional<Request> parse_request(std::string_view received) {
  constexpr ptrdiff_t parts = 2 + std::tuple_size_v<Arguments>;
  if (std::ranges::count(received, '\0') < parts) return std::nullopt;
  take_until(received, '\0');
  Request request{std::string(take_until(received, '\0'))};
  for (std::string& argument : request.arguments) argument = take_until(received, '\0');
  return request;
}

}  // namespace fermata::vm::service
