// The arguments of one jcmd command.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace fermata::vm::service {

// The user's mistake.
struct CommandError {
  std::string message;
};

class CommandLine {
 public:
  // `syntax` is what help shows, such as "[-all] [-gz=N] <filename> [<options>]". Throws CommandError.
  CommandLine(std::string_view syntax, const std::vector<std::string>& words);

  // By the name in the syntax, such as "-gz" or "filename". Empty if it was not given.
  std::string value(const std::string& name) const;
  bool is_on(const std::string& name) const;

 private:
  std::map<std::string, std::string> values_;
};

// 0 for empty text.
int parse_gzip_level(std::string_view text);

}  // namespace fermata::vm::service
