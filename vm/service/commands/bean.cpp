#include "service/commands/bean.hpp"

#include <set>

#include "natives/java_values.hpp"
#include "natives/management/function_table.hpp"
#include "runtime/allocation/strings.hpp"
#include "service/commands/commands.hpp"
#include "support/text.hpp"

namespace fermata::vm::service {
namespace {

// These two are laid out as libmanagement_ext reads them. It keeps the pointers until it has made strings.
struct CommandReport {
  const char *name, *description, *impact;
  const char *permission_class, *permission_name, *permission_action;
  jint parameter_count;
  jboolean is_enabled;
};
struct ParameterReport {
  const char *name, *description, *type, *default_value;
  jboolean is_required, is_option, is_repeatable;
  jint position;
};

template <typename Work>
auto with_errors_thrown(JavaThread& thread, Work work) {
  try {
    return work();
  } catch (const CommandError& error) {
    throw_new(thread, errors::illegal_argument, error.message);
  }
}

const Command& command_for(JavaThread& thread, Ref name) {
  const std::string text = text_or_empty(name);
  return *with_errors_thrown(thread, [&] { return &command_named(text, CommandSource::bean); });
}

// For a text of the table. A parameter's name is only a part of its syntax, and so does not end with a zero.
const char* as_c_string(std::string_view text) {
  using Texts = std::set<std::string, std::less<>>;
  static const Texts& texts = []() -> Texts& {
    auto& all = immortal<Texts>();
    for (const Command* command : commands_for(CommandSource::bean)) {
      all.emplace(command->name);
      all.emplace(command->summary);
      for (const Parameter& parameter : parameters_of(command->syntax)) all.emplace(parameter.name);
    }
    return all;
  }();
  return texts.find(text)->c_str();
}

jobject command_names(JavaThread& thread) {
  std::vector<std::string> names;
  for (const Command* command : commands_for(CommandSource::bean)) names.emplace_back(command->name);
  return jni::new_local(thread, new_string_array(thread, names));
}

void describe_commands(JavaThread& thread, jobject names, CommandReport* reports) {
  for (int32_t index = 0; index < jni::object_of(names)->length; ++index) {
    const Command& command = command_for(thread, load_element(jni::object_of(names), index));
    CommandReport& report = reports[index];
    report = {.name = as_c_string(command.name),
              .description = as_c_string(command.summary),
              .impact = "Not rated",
              .permission_class = "java.lang.management.ManagementPermission",
              .permission_name = command.access == CommandAccess::controls ? "control" : "monitor",
              .parameter_count = static_cast<jint>(parameters_of(command.syntax).size()),
              .is_enabled = true};
    if (command.access != CommandAccess::reads_properties) continue;
    report.permission_class = "java.util.PropertyPermission";
    report.permission_name = "*";
    report.permission_action = "read";
  }
}

void describe_parameters(JavaThread& thread, jobject name, ParameterReport* reports) {
  const Command& command = command_for(thread, jni::object_of(name));
  for (jint position = 0; const Parameter& parameter : parameters_of(command.syntax)) {
    *reports++ = {.name = as_c_string(parameter.name),
                  .description = as_c_string(command.summary),
                  .type = parameter.takes_value ? "STRING" : "BOOLEAN",
                  .default_value = parameter.takes_value ? "" : "false",
                  .is_required = parameter.is_required,
                  .is_option = !parameter.is_positional,
                  .is_repeatable = command.syntax == free_syntax,
                  .position = parameter.is_positional ? position++ : -1};
  }
}

// It is one command even if it has several lines, since the bean has checked the permission of only one.
jobject execute(JavaThread& thread, jobject line) {
  require_non_null(thread, jni::handle_of(line));
  const std::string text = encode_utf8(to_utf16(jni::object_of(line)));
  const std::string answer =
      with_errors_thrown(thread, [&] { return run_command(thread, text, CommandSource::bean); });
  return jni::new_local(thread, new_string(thread, answer));
}

// A notification would say that the commands have changed, which they never do.
void set_notifications(JavaThread&, jboolean /*is_on*/) {}

}  // namespace

void serve_diagnostic_command_bean() {
  management::add_command_functions = [](management::FunctionTable& table) {
    using management::Function;
    table.set<command_names>(Function::diagnostic_commands);
    table.set<describe_commands>(Function::describe_diagnostic_commands);
    table.set<describe_parameters>(Function::describe_diagnostic_arguments);
    table.set<execute>(Function::execute_diagnostic_command);
    table.set<set_notifications>(Function::set_diagnostic_notifications);
  };
}

}  // namespace fermata::vm::service
