// The options that steer the compiler, apart from its flags in flag_bindings.cpp.
#include <algorithm>

#include "options/option_parser.hpp"
#include "support/plain_text.hpp"

namespace fermata::vm {
namespace {

// HotSpot takes java/lang/String.indexOf as well as java.lang.String::indexOf. A signature is dropped.
std::string as_pattern(std::string_view text) {
  std::string pattern(text.substr(0, text.find('(')));
  if (const size_t last = pattern.find_last_of(".,");
      last != std::string::npos && pattern.find("::") == std::string::npos)
    pattern.replace(last, 1, "::");
  std::ranges::replace(pattern, '/', '.');
  return pattern.find("::") != std::string::npos ? pattern : pattern + "::*";
}

// False for a command that does not apply here.
bool apply_command(Options& chosen, std::string_view command) {
  const std::string_view verb = take_until(command, ',');
  if (verb == "compileonly") chosen.compile_only.push_back(as_pattern(command));
  if (verb == "exclude") chosen.compile_exclusions.push_back(as_pattern(command));
  return verb == "compileonly" || verb == "exclude" || verb == "quiet";
}

}  // namespace

bool apply_execution_mode(OptionDraft& draft, std::string_view option) {
  if (option != "-Xint" && option != "-Xmixed" && option != "-Xcomp") return false;
  draft.options.compile = option != "-Xint";
  draft.options.compile_threshold = option == "-Xcomp" ? 1 : Options().compile_threshold;
  draft.compiles_in_background = option != "-Xcomp";
  return true;
}

bool apply_compiler_setting(OptionDraft& draft, std::string_view text) {
  if (text == "TieredStopAtLevel=0") return apply_execution_mode(draft, "-Xint");
  if (text == "TieredStopAtLevel=1" || text == "TieredStopAtLevel=4") {
    draft.options.has_second_tier = text.ends_with('4');
    return true;
  }
  return take_prefix(text, "CompileCommand=") && apply_command(draft.options, text);
}

}  // namespace fermata::vm
