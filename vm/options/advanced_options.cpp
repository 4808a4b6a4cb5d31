// Applies the -XX options, and notes where each came from.
#include <fmt/core.h>

#include <algorithm>

#include "options/flag_bindings.hpp"
#include "platform/release.hpp"
#include "support/hotspot_names.hpp"
#include "support/plain_text.hpp"

namespace fermata::vm {
namespace {

// What follows "-XX:".
struct AdvancedOption {
  explicit AdvancedOption(std::string_view whole)
      : text(whole), is_switch(whole.starts_with('+') || whole.starts_with('-')), value(whole) {
    name = is_switch ? whole.substr(1) : take_until(value, '=');
    if (name == "DefaultMaxRAMFraction") name = "MaxRAMFraction";
  }

  bool is_on() const { return text.starts_with('+'); }

  void check_form(bool names_switch) const {
    if (names_switch && !is_switch)
      throw StartupError{fmt::format("Missing +/- setting for VM option '{}'", text)};
    if (is_switch && !names_switch)
      throw StartupError{fmt::format("Unexpected +/- setting in VM option '{}'", name)};
    if (!is_switch && text.find('=') == std::string_view::npos) refuse(": it needs a value");
  }

  [[noreturn]] void refuse(std::string_view reason = {}) const {
    throw StartupError{fmt::format("Improperly specified VM option '{}'{}", text, reason)};
  }

  std::string_view text;
  bool is_switch;
  std::string_view value, name;
};

void note_given(OptionDraft& draft, Flag flag, FlagOrigin origin) {
  flag.origin = origin;
  draft.given_flags[flag.name] = flag;
}

void apply_bound(OptionDraft& draft, const FlagBinding& binding, const AdvancedOption& option,
                 FlagOrigin origin) {
  const Flag flag = binding.flag();
  option.check_form(std::holds_alternative<bool>(flag.value));
  std::optional<FlagValue> value = option.is_switch ? FlagValue(option.is_on()) : flag.parse(option.value);
  if (!value) option.refuse();
  if (!flag.allows(*value))
    option.refuse(fmt::format(": it must be from {} to {}", flag.range.least, flag.range.most));
  if (flag.type == "ccstrlist" && draft.was_given(flag.name))
    value = fmt::format("{}\n{}", std::get<std::string>(flag.value), option.value);
  binding.store(*value);
  note_given(draft, binding.flag(), origin);
}

// These choose among more than two things. False for any other.
bool apply_protocol_choice(Options& chosen, const AdvancedOption& option) {
  const bool is_on = option.is_on();
  if (option.name == "SafepointPoll") {
    option.check_form(false);
    const auto* found = std::ranges::find(poll_names, option.value);
    if (found == std::end(poll_names)) option.refuse(": it must be word, thread-page or global-page");
    chosen.safepoint_poll = static_cast<SafepointPoll>(found - std::begin(poll_names));
    return true;
  }
  if (option.name == "UseMembar") {
    chosen.state_visibility = is_on ? StateVisibility::fence : StateVisibility::serialize_page;
  } else if (option.name == "UseSystemMemoryBarrier") {
    chosen.state_visibility = is_on ? StateVisibility::membarrier : StateVisibility::fence;
  } else if (option.name == "ThreadLocalHandshakes") {
    chosen.safepoint_poll = is_on ? SafepointPoll::thread_page : SafepointPoll::global_page;
  } else {
    return false;
  }
  option.check_form(true);
  return true;
}

// Whether the option asks for what this VM does anyway. Biasing starts at once, and each row of the
// statistics is printed at once.
bool is_satisfied(const AdvancedOption& option) {
  constexpr std::string_view switches =
      " IgnoreUnrecognizedVMOptions UnlockDiagnosticVMOptions UnlockExperimentalVMOptions UseSharedSpaces ";
  if (option.is_switch) return hotspot::lists(switches, option.name);
  if (!hotspot::lists(" BiasedLockingStartupDelay PrintSafepointStatisticsCount ", option.name)) return false;
  if (!parse_size(option.value)) option.refuse();
  return true;
}

// For a flag without a binding, whose value is all that tells its type.
Flag flag_as_given(const AdvancedOption& option) {
  const std::string name(option.name);
  if (option.is_switch) return {"bool", name, option.is_on()};
  if (const std::optional<size_t> size = parse_size(option.value)) return {"uintx", name, *size};
  if (const std::optional<int32_t> number = parse_number<int32_t>(option.value))
    return {"intx", name, *number};
  if (const std::optional<double> number = parse_number<double>(option.value))
    return {"double", name, *number};
  return {"ccstr", name, std::string(option.value)};
}

}  // namespace

bool apply_advanced_option(OptionDraft& draft, std::string_view text, FlagOrigin origin) {
  // Tools may set these, as under each of HotSpot's collectors, though only some of those heed them.
  constexpr std::string_view tuning =
      " G1PeriodicGCInterval G1PeriodicGCSystemLoadThreshold MaxHeapFreeRatio MinHeapFreeRatio "
      "SoftMaxHeapSize ";
  const AdvancedOption option(text);
  const std::vector<FlagBinding> bindings = bind_flags(draft);
  bool is_honoured = false;
  if (const auto bound = std::ranges::find(bindings, option.name, &FlagBinding::name);
      bound != bindings.end()) {
    apply_bound(draft, *bound, option, origin);
    is_honoured = !hotspot::lists(tuning, option.name);
  } else {
    is_honoured = apply_protocol_choice(draft.options, option) || is_satisfied(option) ||
                  apply_compiler_setting(draft, text);
    const auto names = [&](std::string_view common, std::string_view added) {
      return hotspot::lists(common, option.name) || hotspot::lists(added, option.name);
    };
    const bool names_switch = names(hotspot::switches, jdk_release().switches);
    if (!is_honoured && !names_switch && !names(hotspot::settings, jdk_release().settings)) return false;
    if (!is_honoured) option.check_form(names_switch);
    if (option.name == "EnableDynamicAgentLoading") draft.options.warns_of_late_agents = false;
    note_given(draft, flag_as_given(option), origin);
  }
  if (!is_honoured) draft.ignored.push_back(fmt::format("-XX:{}", text));
  return true;
}

void apply_as_flag(OptionDraft& draft, std::string_view text) {
  apply_advanced_option(draft, text, FlagOrigin::command_line);
}

}  // namespace fermata::vm
