// The attach protocol's messages. A request is a version, an operation and three arguments, each ending in a
// zero.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

namespace fermata::vm::service {

using Arguments = std::array<std::string, 3>;

struct Request {
  std::string operation;
  Arguments arguments;
};

struct Reply {
  static constexpr int failed = -1, bad_version = 101;
  int status = 0;
  std::string text{};
};

// Both look at the bytes that have come so far.

// The reply, if no bytes that follow could make a request of them.
std::optional<Reply> refuse_request(std::string_view received);
// Empty until the request is whole.
std::optional<Request> parse_request(std::string_view received);

}  // namespace fermata::vm::service
