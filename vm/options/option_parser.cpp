// Gathers the VM's options from all their sources, and applies the standard and -X ones.
#include "options/option_parser.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "logging/log.hpp"
#include "options/flag_bindings.hpp"
#include "options/system_properties.hpp"
#include "platform/release.hpp"
#include "support/console.hpp"
#include "support/hotspot_names.hpp"
#include "support/plain_text.hpp"
#include "support/startup_errors.hpp"

namespace fermata::vm {

Options& options = immortal<Options>();

const std::string* Options::property(std::string_view name) const {
  const auto found = std::find_if(properties.rbegin(), properties.rend(),
                                  [&](const auto& entry) { return entry.first == name; });
  return found != properties.rend() ? &found->second : nullptr;
}

namespace {

std::vector<std::string> split_options(std::string_view text, std::string_view source) {
  take_prefix(text, "\xef\xbb\xbf");  // A byte order mark.
  if (auto words = split_words(text, '#')) return std::move(*words);
  throw StartupError{fmt::format("Unmatched quote in {}", source)};
}

std::vector<std::string> words_in_variable(const char* name) {
  const char* text = secure_getenv(name);
  if (text == nullptr || *text == '\0') return {};
  print_at_once(fmt::format("Picked up {}: {}\n", name, text), stderr);
  return split_options(text, name);
}

struct GivenOption {
  std::string text;
  FlagOrigin origin;
};

std::vector<std::string> words_in_file(std::string_view path) {
  const std::optional<std::string> text = read_small_file(std::string(path));
  if (!text) throw StartupError{fmt::format("Could not read options file '{}'", path)};
  return split_options(*text, path);
}

// The options of an -XX:VMOptionsFile take its place. Those of an -XX:Flags file come before all others.
void gather(std::vector<GivenOption>& all, const std::vector<std::string>& arguments, FlagOrigin origin) {
  for (const std::string& argument : arguments) {
    std::string_view path = argument;
    if (take_prefix(path, "-XX:VMOptionsFile=")) {
      for (const std::string& word : words_in_file(path)) all.push_back({word, origin});
      continue;
    }
    all.push_back({argument, origin});
    if (!take_prefix(path, "-XX:Flags=")) continue;
    auto place = std::ranges::find_if(
        all, [](const GivenOption& each) { return each.origin != FlagOrigin::flags_file; });
    for (const std::string& word : words_in_file(path))
      place = all.insert(place, {"-XX:" + word, FlagOrigin::flags_file}) + 1;
  }
}

bool apply_assertion_option(Options& chosen, std::string_view option) {
  const std::string_view name = take_until(option, ':');
  const bool enabled = name.starts_with("-e");
  if (hotspot::lists(" -esa -enablesystemassertions -dsa -disablesystemassertions ", name)) {
    chosen.system_assertions = enabled;
  } else if (!hotspot::lists(" -ea -enableassertions -da -disableassertions ", name)) {
    return false;
  } else if (option.empty()) {
    chosen.user_assertions = enabled;
  } else {
    const bool is_package = option.ends_with("...");
    chosen.assertion_rules.push_back(
        {std::string(option.substr(0, option.size() - (is_package ? 3 : 0))), is_package, enabled});
  }
  return true;
}

void add_module_patch(Options& chosen, std::string_view patch) {
  if (patch.find('=') == std::string_view::npos)
    throw StartupError{"Missing '=' after module name in --patch-module"};
  const std::string_view module = take_until(patch, '=');
  for (const std::string_view path : split(patch, ":")) chosen.module_patches.emplace_back(module, path);
}

// The JDK reads these from properties. Those that may be repeated are numbered.
bool apply_module_option(OptionDraft& draft, std::string_view option) {
  constexpr std::pair<std::string_view, std::string_view> properties[] = {
      {"--add-exports=", "jdk.module.addexports."},
      {"--add-modules=", "jdk.module.addmods."},
      {"--add-opens=", "jdk.module.addopens."},
      {"--add-reads=", "jdk.module.addreads."},
      {"--enable-native-access=", "jdk.module.enable.native.access."},
      {"--limit-modules=", "jdk.module.limitmods"},
      {"--module-path=", "jdk.module.path"},
      {"--patch-module=", "jdk.module.patch."},
      {"--upgrade-module-path=", "jdk.module.upgrade.path"},
  };
  for (const auto& [prefix, key] : properties) {
    if (!take_prefix(option, prefix)) continue;
    if (prefix == "--patch-module=") add_module_patch(draft.options, option);
    draft.set_property(
        key.ends_with('.') ? fmt::format("{}{}", key, draft.numbered_properties[key]++) : std::string(key),
        option);
    return true;
  }
  return false;
}

// Those that only some releases have.
bool apply_release_option(OptionDraft& draft, std::string_view option) {
  const std::string_view name = take_until(option, '=');
  if (!hotspot::lists(jdk_release().long_options, name)) return false;
  const auto require_one_of = [&](std::string_view values) {
    if (!hotspot::lists(values, option))
      throw StartupError{fmt::format("Invalid value '{}' for {}: it must be one of{}", option, name, values)};
  };
  if (name == "--finalization") {
    require_one_of(" enabled disabled ");
    draft.options.finalizes = option == "enabled";
  } else if (name == "--sun-misc-unsafe-memory-access") {
    require_one_of(" allow warn debug deny ");
    draft.set_property("sun.misc.unsafe.memory.access", option);
  } else {
    draft.set_property("jdk.module.illegal.native.access", option);  // The JDK checks this one.
  }
  return true;
}

bool apply_agent_option(OptionDraft& draft, std::string_view option) {
  if (take_prefix(option, "-javaagent:")) {
    draft.options.agents.push_back({"instrument", std::string(option), false});
    return apply_module_option(draft, "--add-modules=java.instrument");
  }
  if (take_prefix(option, "-Xrunjdwp:"))
    return apply_agent_option(draft, fmt::format("-agentlib:jdwp={}", option));
  const bool is_path = take_prefix(option, "-agentpath:");
  if (!is_path && !take_prefix(option, "-agentlib:")) return false;
  const bool has_options = option.find('=') != std::string_view::npos;
  const std::string_view library = take_until(option, '=');
  draft.options.agents.push_back(
      {std::string(library), has_options ? std::optional<std::string>(option) : std::nullopt, is_path});
  return true;
}

bool apply_size_option(OptionDraft& draft, std::string_view option) {
  constexpr struct {
    std::string_view prefix, meaning, flags;
    size_t unit;
  } sizes[] = {{"-Xmx", "maximum heap size", "MaxHeapSize", 1},
               {"-Xms", "initial heap size", "InitialHeapSize MinHeapSize", 1},
               {"-Xmn", "young generation size", "NewSize MaxNewSize", 1},
               {"-Xss", "thread stack size", "ThreadStackSize", kib},
               {"-Xmaxjitcodesize", "maximum code cache size", "ReservedCodeCacheSize", 1}};
  for (const auto& [prefix, meaning, flags, unit] : sizes) {
    if (!option.starts_with(prefix)) continue;
    const std::optional<size_t> given = parse_size(option.substr(prefix.size()));
    if (!given || (*given == 0 && prefix == "-Xmx"))
      throw StartupError{fmt::format("Invalid {}: {}", meaning, option)};
    for (const std::string_view flag : split(flags, " "))
      apply_as_flag(draft, fmt::format("{}={}", flag, align_up(*given, unit) / unit));
    return true;
  }
  return false;
}

constexpr const char* log_help =
    "-Xlog[:[selections][:[output][:[decorators][:filecount=N,filesize=SIZE]]]], or -Xlog:disable\n"
    "  selections  tag[+tag][*][=level],... of safepoint, safepoint+stats, safepoint+cleanup,\n"
    "              handshake, handshake+task, gc, class+load, class+unload, redefine+class+load,\n"
    "              biasedlocking, jfr, jfr+system, jfr+startup; or all. The levels are trace, debug,\n"
    "              info, warning, error and off\n"
    "  output      stdout, stderr or file=PATH, in which %p is the process id and %t the time\n"
    "  decorators  time, utctime, uptime, timemillis, uptimemillis, timenanos, uptimenanos,\n"
    "              hostname, pid, tid, level, tags; or none";

// What the option means as an argument of -Xlog.
std::optional<std::string> as_log_specification(std::string_view option) {
  if (option == "-Xlog") return "";
  if (take_prefix(option, "-Xlog:")) return std::string(option);
  if (take_prefix(option, "-Xloggc:")) return fmt::format("gc:file=\"{}\"", option);
  if (option == "-verbose:gc") return "gc";
  if (option == "-verbose" || option == "-verbose:class") return "class+load,class+unload";
  return std::nullopt;
}

bool apply_log_option(OptionDraft& draft, const std::string& option) {
  const std::optional<std::string> specification = as_log_specification(option);
  if (!specification) return false;
  if (*specification == "help") {
    draft.answer = log_help;
    return true;
  }
  try {
    const SilentSelections silent = configure_log(draft.logs, *specification);
    if (silent.are_all) {
      draft.ignored.push_back(option);
    } else {
      std::ranges::copy(silent.selections, std::back_inserter(draft.silent_log_selections));
    }
  } catch (const StartupError& error) {
    throw StartupError{fmt::format("{} in {}; see -Xlog:help", error.message, option)};
  }
  return true;
}

// The arguments follow a colon or an equals sign.
std::optional<std::string_view> arguments_of(std::string_view name, std::string_view option) {
  if (!take_prefix(option, name)) return std::nullopt;
  return option.empty() || take_prefix(option, ":") || take_prefix(option, "=") ? std::optional(option)
                                                                                : std::nullopt;
}

bool apply_recorder_option(OptionDraft& draft, const std::string& option) {
  Options& chosen = draft.options;
  if (const auto settings = arguments_of("-XX:FlightRecorderOptions", option)) {
    (chosen.recorder_settings += ',') += *settings;
    return true;
  }
  const auto arguments = arguments_of("-XX:StartFlightRecording", option);
  if (!arguments) return false;
  chosen.recordings.emplace_back(*arguments);
  // As on HotSpot, the start is announced unless an -Xlog option has said otherwise.
  const auto mentions_log = [](const std::string& earlier) {
    return earlier == "-Xlog:disable" ||
           (earlier.starts_with("-Xlog") && earlier.find("jfr") != std::string::npos);
  };
  if (std::ranges::none_of(chosen.arguments, mentions_log))
    draft.logs.front().topics.set(static_cast<size_t>(LogTopic::recorder_startup));
  return apply_module_option(draft, "--add-modules=jdk.jfr");
}

bool starts_with_any(std::string_view option, std::string_view prefixes) {
  return std::ranges::any_of(split(prefixes, " "),
                             [&](std::string_view prefix) { return option.starts_with(prefix); });
}

// Options that change nothing here. False if HotSpot does not know it either.
bool skip_inert_option(OptionDraft& draft, const std::string& option) {
  if (option.starts_with("-Xrun"))
    throw StartupError{fmt::format("{} is not supported; use -agentlib", option)};
  if (starts_with_any(option, "-Xbootclasspath: -Xbootclasspath/p:")) {
    throw StartupError{fmt::format("{} is not supported by Java {}; use -Xbootclasspath/a or --patch-module",
                                   option, jdk_release().number)};
  }
  if (hotspot::lists(" -Xshare:off -Xshare:auto -Xdebug -Xnoagent ", option)) return true;
  // The last three are the invocation API's hooks.
  if (!hotspot::lists(" -Xcheck:jni -Xnoclassgc -Xprof -Xshare:on -Xshare:dump vfprintf exit abort ",
                      option) &&
      !starts_with_any(option, "-verbose: --illegal-access= -Xmaxf -Xminf")) {
    return false;
  }
  draft.ignored.push_back(option);
  return true;
}

// False if the option is unknown.
bool apply(OptionDraft& draft, const std::string& option, FlagOrigin origin) {
  Options& chosen = draft.options;
  if (apply_recorder_option(draft, option)) return true;
  if (std::string_view rest = option; take_prefix(rest, "-D")) {
    const std::string_view key = take_until(rest, '=');
    if (!set_user_property(draft, key, rest)) draft.ignored.push_back(option);
    if (key.starts_with("com.sun.management"))
      apply_module_option(draft, "--add-modules=jdk.management.agent");
  } else if (take_prefix(rest, "-Xbootclasspath/a:")) {
    for (const std::string_view path : split(rest, ":")) chosen.boot_class_path.emplace_back(path);
  } else if (option == "--enable-preview") {
    chosen.enable_preview = true;
  } else if (option == "-Xinternalversion") {
    draft.answer = fmt::format("Fermata VM (" FERMATA_VERSION ") for Java {}", jdk_release().number);
  } else if (option == "-Xrs") {
    apply_as_flag(draft, "+ReduceSignalUsage");
  } else if (option == "-Xbatch") {
    apply_as_flag(draft, "-BackgroundCompilation");
  } else if (hotspot::lists(" -Xverify -Xverify:all -Xfuture -Xverify:remote -Xverify:none -noverify ",
                            option)) {
    const bool verifies = option != "-Xverify:none" && option != "-noverify";
    apply_as_flag(draft, verifies ? "+BytecodeVerificationRemote" : "-BytecodeVerificationRemote");
    apply_as_flag(draft, verifies && option != "-Xverify:remote" ? "+BytecodeVerificationLocal"
                                                                 : "-BytecodeVerificationLocal");
  } else if (option.starts_with("-XX:Flags=")) {
    return true;  // See gather.
  } else {
    return apply_size_option(draft, option) || apply_execution_mode(draft, option) ||
           apply_assertion_option(chosen, option) || apply_module_option(draft, option) ||
           apply_agent_option(draft, option) || apply_log_option(draft, option) ||
           apply_release_option(draft, option) || skip_inert_option(draft, option) ||
           (take_prefix(rest, "-XX:") && apply_advanced_option(draft, rest, origin));
  }
  return true;
}

// For the flags whose values the VM or the JDK needs in another form.
void convert_flags(OptionDraft& draft) {
  constexpr size_t least_stack_kilobytes = 136;
  Options& chosen = draft.options;
  if (const size_t kilobytes = draft.stack_kilobytes; kilobytes != 0) {
    if (kilobytes < least_stack_kilobytes || kilobytes > gib / kib)
      throw StartupError{"Invalid thread stack size: specify at least 136k and at most 1g"};
    chosen.thread_stack_size = kilobytes * kib;
  }
  chosen.max_stack_trace_depth = std::max(0, draft.stack_trace_depth);
  if (!draft.error_file.empty()) chosen.error_file = draft.error_file;
  chosen.tracks_native_memory =
      draft.native_memory_tracking == "summary" || draft.native_memory_tracking == "detail";
  if (!chosen.tracks_native_memory && draft.native_memory_tracking != "off")
    throw StartupError{"Syntax error, expecting -XX:NativeMemoryTracking=[off|summary|detail]"};
  chosen.waits_for_compiler = !draft.compiles_in_background;
  chosen.compile_threshold = std::max(1, chosen.compile_threshold);
  if (draft.was_given("LoopStripMiningIter") && chosen.strip_rounds == 0) chosen.counted_loop_polls = false;
  if (draft.was_given("InitiatingHeapOccupancyPercent"))
    chosen.marking_start_percent = std::max<size_t>(1, chosen.marking_start_percent);
  if (draft.was_given("MaxDirectMemorySize"))
    draft.set_property("sun.nio.MaxDirectMemorySize", std::to_string(draft.max_direct_memory));
  if (draft.was_given("AutoBoxCacheMax"))
    draft.set_property("java.lang.Integer.IntegerCache.high", std::to_string(draft.box_cache_max));
  if (draft.aligns_direct_memory) draft.set_property("sun.nio.PageAlignDirectMemory", "true");
}

void derive_settings(OptionDraft& draft) {
  Options& chosen = draft.options;
  if (chosen.scramble_references && !debug_build)
    throw StartupError{"-XX:+ScrambleReferences needs a debug build of the VM"};
  convert_flags(draft);
  chosen.verification = draft.verifies_local    ? Verification::all
                        : draft.verifies_remote ? Verification::remote
                                                : Verification::none;
  if (!chosen.boot_class_path.empty())
    draft.set_property("jdk.boot.class.path.append", join(chosen.boot_class_path, ':'));
  draft.set_property("java.vm.info", !chosen.compile                 ? "interpreted mode"
                                     : chosen.compile_threshold == 1 ? "compiled mode"
                                                                     : "mixed mode");
  // Without it there is no CompilationMXBean.
  if (chosen.compile) draft.set_property("sun.management.compiler", "Fermata JIT");
  fit_to_machine(draft);
  // As on HotSpot, -Xloggc takes the lines of -XX:+PrintGC.
  const auto has_gc = [](const LogOutput& log) { return log.topics[static_cast<size_t>(LogTopic::gc)]; };
  if ((draft.prints_gc || draft.prints_gc_details) && std::ranges::none_of(draft.logs, has_gc))
    configure_log(draft.logs, "gc");
  if (draft.prints_stopped_time) add_untagged_topic(draft.logs, LogTopic::stopped_time, true);
  if (draft.prints_application_time) add_untagged_topic(draft.logs, LogTopic::application_time, true);
  if (draft.prints_safepoint_table) add_untagged_topic(draft.logs, LogTopic::safepoint_table, false);
}

}  // namespace

OptionDraft read_options(const std::string& java_home, const std::vector<std::string>& arguments,
                         bool ignore_unrecognized, std::string_view image_options) {
  std::vector<GivenOption> all;
  gather(all, split_options(image_options, "the options of the run-time image"), FlagOrigin::image);
  gather(all, words_in_variable("JAVA_TOOL_OPTIONS"), FlagOrigin::environment);
  gather(all, arguments, FlagOrigin::command_line);
  gather(all, words_in_variable("_JAVA_OPTIONS"), FlagOrigin::environment);
  bool ignores_all_unknown = false;  // It applies to the options before it too.
  for (const auto& [option, origin] : all) {
    if (option == "-XX:+IgnoreUnrecognizedVMOptions") ignores_all_unknown = true;
    if (option == "-XX:-IgnoreUnrecognizedVMOptions") ignores_all_unknown = false;
  }

  OptionDraft draft;
  draft.options.java_home = java_home;
  set_default_properties(draft);
  for (const auto& [option, origin] : all) {
    if (!starts_with_any(option, "-Djava.class.path= -Dsun.java.command= -Dsun.java.launcher")) {
      draft.options.arguments.push_back(
          origin == FlagOrigin::flags_file ? option.substr(std::size("-XX:") - 1) : option);
    }
    if (apply(draft, option, origin) || ignores_all_unknown || ignore_unrecognized) continue;
    if (std::string_view flag = option; take_prefix(flag, "-XX:")) {
      if (!take_prefix(flag, "+")) take_prefix(flag, "-");
      throw StartupError{fmt::format("Unrecognized VM option '{}'", flag)};
    }
    throw UnknownOption{{fmt::format("Unrecognized option: {}", option)}};
  }
  const std::vector<Flag> as_asked = describe_flags(draft);
  derive_settings(draft);
  draft.flags = describe_flags(draft);
  for (size_t index = 0; index < as_asked.size(); ++index) {
    if (draft.flags[index].value != as_asked[index].value) draft.flags[index].origin = FlagOrigin::ergonomic;
  }
  return draft;
}

void adopt_options(OptionDraft draft) {
  if (!draft.answer.empty()) {
    print_at_once(fmt::format("{}\n", draft.answer));
    std::exit(0);
  }
  open_logs(draft.logs);
  if (draft.prints_warnings && !draft.ignored.empty()) print_warning("ignoring " + join(draft.ignored, ' '));
  if (draft.prints_warnings && !draft.silent_log_selections.empty()) {
    print_warning("nothing is logged for " + join(draft.silent_log_selections, ','));
  }
  options = std::move(draft.options);
  publish_flags(std::move(draft.flags));
  if (draft.prints_changed_flags) print_at_once(changed_flags());
}

}  // namespace fermata::vm
