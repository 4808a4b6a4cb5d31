#include "service/recorder/commands.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "natives/java_values.hpp"
#include "options/options.hpp"
#include "runtime/allocation/strings.hpp"
#include "runtime/invoke/boxing.hpp"
#include "runtime/invoke/calls.hpp"
#include "service/recorder/dialect.hpp"
#include "support/plain_text.hpp"
#include "support/text.hpp"
#include "threads/blocked_output.hpp"

namespace fermata::vm::recorder {
namespace {

constexpr std::string_view configure_command = "JFR.configure";

// "JFR.start" is carried out by DCmdStart.
std::string class_of_command(std::string_view name) {
  take_prefix(name, "JFR.");
  return fmt::format("jdk/jfr/internal/dcmd/DCmd{:c}{}", std::toupper(name[0]), name.substr(1));
}

// The user's mistake.
struct Refusal {
  std::string message;
};

// A program that was started as a module may not have it yet.
void load_module(JavaThread& thread) {
  static constinit KnownMethod load{"jdk/internal/module/Modules", "loadModule",
                                    "(Ljava/lang/String;)Ljava/lang/Module;"};
  try {
    load.call(thread, Root(thread, new_string(thread, "jdk.jfr")));
  } catch (const JavaException&) {
    if (!is_instance_of(thread.exceptions.pending, "java/lang/module/FindException")) throw;
    take_pending_exception(thread);
    throw Refusal{"Flight Recorder can not be enabled: the module jdk.jfr is not in this run-time image."};
  }
}

Ref new_command(JavaThread& thread, std::string_view name) {
  load_module(thread);
  return KnownMethod(class_of_command(name).c_str(), "<init>", "()V").construct(thread);
}

// `call` returns a String[].
std::string output_of(JavaThread& thread, FunctionRef<Ref()> call) {
  try {
    const Root lines(thread, call());
    std::string text;
    for (int32_t index = 0; index < lines->length; ++index, thread.poll())
      (text += encode_utf8(to_utf16(load_element(lines, index)))) += '\n';
    return text;
  } catch (const JavaException&) {
    if (!is_instance_of(thread.exceptions.pending, "jdk/jfr/internal/dcmd/DCmdException")) throw;
    throw Refusal{text_or_empty(throwable_message.get(take_pending_exception(thread)))};
  }
}

// `source` tells the JDK how to word the answer.
std::string execute(JavaThread& thread, std::string_view name, std::string_view source,
                    std::string_view arguments, char16_t separator) {
  static constinit KnownMethod method{"jdk/jfr/internal/dcmd/AbstractDCmd", "execute",
                                      "(Ljava/lang/String;Ljava/lang/String;C)[Ljava/lang/String;"};
  const Root command(thread, new_command(thread, name));
  const Root source_text(thread, new_string(thread, source));
  const Root argument_text(thread, new_string(thread, arguments));
  return output_of(thread, [&] {
    return method.call<Ref>(thread, command, source_text, argument_text, static_cast<uint16_t>(separator));
  });
}

// JFR.configure is the one command whose arguments the VM parses.
struct Setting {
  std::string_view name, name_as_option;  // In JFR.configure, and in -XX:FlightRecorderOptions.
  Type type;
  std::string_view description;
};

// In the order of DCmdConfigure.execute's parameters.
std::array<Setting, 9> all_settings() {
  const std::string_view last = dialect().last_setting;
  return {{{"repositorypath", "repository", Type::reference, "The folder in which chunks are kept"},
           {"dumppath", "dumppath", Type::reference, "Accepted, and without effect"},
           {"stackdepth", "stackdepth", Type::integer, "The most frames in a stack trace, up to 2048"},
           {"globalbuffercount", "numglobalbuffers", Type::long_integer, "Accepted, and without effect"},
           {"globalbuffersize", "globalbuffersize", Type::long_integer, "Accepted, and without effect"},
           {"thread_buffer_size", "threadbuffersize", Type::long_integer, "The size of each thread's buffer"},
           {"memorysize", "memorysize", Type::long_integer, "How much a recording keeps if it has no disk"},
           {"maxchunksize", "maxchunksize", Type::long_integer, "The size at which a new chunk is begun"},
           {last, last, Type::boolean, "true or false"}}};
}

Ref parse_setting(JavaThread& thread, const Setting& setting, std::string_view name, std::string_view text) {
  if (setting.type == Type::reference && !text.empty()) return new_string(thread, text);
  if (setting.type == Type::boolean && (text.empty() || text == "true" || text == "false"))
    return box(thread, {Type::boolean, Slot::of(text != "false")});
  const std::optional<size_t> number = parse_size(text);
  if (setting.type == Type::integer && number && *number <= INT32_MAX)
    return box(thread, {Type::integer, Slot::of(static_cast<int32_t>(*number))});
  if (setting.type == Type::long_integer && number && *number <= INT64_MAX)
    return box(thread, {Type::long_integer, Slot::of(static_cast<int64_t>(*number))});
  throw Refusal{fmt::format("Invalid value '{}' for {}", text, name)};
}

std::string configure(JavaThread& thread, std::span<const std::string> arguments, bool is_option) {
  static constinit KnownMethod method{
      "jdk/jfr/internal/dcmd/DCmdConfigure", "execute",
      "(ZLjava/lang/String;Ljava/lang/String;Ljava/lang/Integer;Ljava/lang/Long;Ljava/lang/Long;Ljava/lang/"
      "Long;"
      "Ljava/lang/Long;Ljava/lang/Long;Ljava/lang/Boolean;)[Ljava/lang/String;"};
  // HotSpot takes these too. They concern what this VM does not have, or does in one way only.
  constexpr std::string_view inert[] = {"old-object-queue-size", "retransform", "sampleprotection",
                                        "samplethreads"};
  const auto known = all_settings();
  const LocalScope scope(thread);
  std::array<Handle, known.size()> values;
  for (std::string_view value : arguments) {
    const std::string_view name = take_until(value, '=');
    const auto* setting =
        std::ranges::find(known, name, is_option ? &Setting::name_as_option : &Setting::name);
    if (setting != known.end()) {
      values[setting - known.begin()] =
          Handle(thread.handles.locals.add(parse_setting(thread, *setting, name, value)));
    } else if (std::ranges::count(inert, name) == 0) {
      throw Refusal{fmt::format("Unknown argument '{}' in diagnostic command.", name)};
    }
  }
  const Root command(thread, new_command(thread, configure_command));
  const auto call = [&](auto... each) { return method.call<Ref>(thread, command, !is_option, each...); };
  return output_of(thread, [&] { return std::apply(call, values); });
}

// Gives a refusal as the output.
std::string answer(FunctionRef<std::string()> work) {
  try {
    return work();
  } catch (const Refusal& refusal) {
    return refusal.message + '\n';
  }
}

}  // namespace

std::string run_command(JavaThread& thread, std::string_view name, std::string_view arguments) {
  return answer([&] {
    if (name != configure_command) return execute(thread, name, "attach", arguments, ' ');
    const std::optional<std::vector<std::string>> words = split_words(arguments);
    if (!words) throw Refusal{"Format error in diagnostic command arguments"};
    return configure(thread, *words, /*is_option=*/false);
  });
}

std::string explain_command(JavaThread& thread, std::string_view name) {
  if (name == configure_command) {
    std::string text = "Syntax : JFR.configure [options]\n\nOptions:\n";
    for (const Setting& setting : all_settings())
      text += fmt::format("\t{} : [optional] {}\n", setting.name, setting.description);
    return text;
  }
  return answer([&] {
    const Root command(thread, new_command(thread, name));
    const KnownMethod method(command->klass()->name.c_str(), dialect().help_method, "()[Ljava/lang/String;");
    return output_of(thread, [&] { return method.call<Ref>(thread, command); });
  });
}

void apply_options(JavaThread& thread) {
  const char* option = "-XX:FlightRecorderOptions";
  try {
    const std::vector<std::string_view> settings = split(options.recorder_settings, ",");
    if (!settings.empty())
      configure(thread, std::vector<std::string>(settings.begin(), settings.end()), /*is_option=*/true);
    option = "-XX:StartFlightRecording";
    for (const std::string& arguments : options.recordings) {
      const std::string output = execute(thread, "JFR.start", "internal", arguments, ',');
      for (std::string_view rest = output; !rest.empty();)
        write_log_blocked(thread, LogTopic::recorder_startup, take_until(rest, '\n'));
    }
  } catch (const Refusal& refusal) {
    throw StartupError{fmt::format("{}: {}", option, refusal.message)};
  } catch (const JavaException&) {
    throw StartupError{fmt::format("{}: {}", option, describe_throwable(take_pending_exception(thread)))};
  }
}

}  // namespace fermata::vm::recorder
