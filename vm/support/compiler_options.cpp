// The options that steer the compiler.
#include <fmt/core.h>

#include <algorithm>

#include "support/option_parser.hpp"
#include "support/plain_text.hpp"

namespace fermata::vm {
namespace {

constexpr std::pair<std::string_view, bool Options::*> switches[] = {
    {"DeoptimizeALot", &Options::deoptimize_a_lot},
    {"EmitFences", &Options::emits_fences},
    {"EmitPolls", &Options::emits_polls},
    {"Inline", &Options::inline_calls},
    {"PrintAssembly", &Options::print_assembly},
    {"PrintCompilation", &Options::print_compilation},
    {"PrintIR", &Options::print_ir},
    {"UseCompiler", &Options::compile},
    {"UseCountedLoopSafepoints", &Options::counted_loop_polls},
    {"VerifyIR", &Options::verify_ir},
    {"WritePerfMap", &Options::write_perf_map},
    {"DumpPerfMapAtExit", &Options::write_perf_map},
};

template <typename Number>
Number checked(std::string_view option, std::optional<Number> number, Number least, Number most) {
  if (number && *number >= least && *number <= most) return *number;
  throw StartupError{fmt::format("Improperly specified VM option '{}': it must be from {} to {}",
                                 option.substr(4), least, most)};
}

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

bool apply_compiler_option(Options& chosen, std::string_view option) {
  std::string_view rest = option;
  if (option == "-Xint" || option == "-Xmixed" || option == "-Xcomp" || option == "-XX:TieredStopAtLevel=0") {
    chosen.compile = option == "-Xmixed" || option == "-Xcomp";
    chosen.waits_for_compiler = option == "-Xcomp";
    chosen.compile_threshold = option == "-Xcomp" ? 1 : Options().compile_threshold;
  } else if (option == "-Xbatch" || option == "-XX:-BackgroundCompilation" ||
             option == "-XX:+BackgroundCompilation") {
    chosen.waits_for_compiler = option != "-XX:+BackgroundCompilation";
  } else if (take_prefix(rest, "-XX:CompileThreshold=")) {
    chosen.compile_threshold = std::max(1, checked(option, parse_number<int32_t>(rest), 0, 100'000'000));
  } else if (take_prefix(rest, "-XX:LoopStripMiningIter=")) {
    chosen.strip_rounds = checked(option, parse_number<int32_t>(rest), 0, INT32_MAX);
    if (chosen.strip_rounds == 0) chosen.counted_loop_polls = false;
  } else if (take_prefix(rest, "-XX:ReservedCodeCacheSize=")) {
    chosen.code_cache_size = checked(option, parse_size(rest), 16 * kib, 2 * gib);  // Calls reach 2 GiB.
  } else if (take_prefix(rest, "-XX:CompileCommand=")) {
    return apply_command(chosen, rest);
  } else {
    const auto* known = std::ranges::find_if(switches, [&](const auto& entry) {
      return (option.starts_with("-XX:+") || option.starts_with("-XX:-")) && option.substr(5) == entry.first;
    });
    if (known == std::end(switches)) return false;
    chosen.*known->second = option[4] == '+';
  }
  return true;
}

}  // namespace fermata::vm
