// Which -XX flags the VM has, and the variable behind each. Parsing and reporting both go by this one list.
#pragma once

#include "options/option_parser.hpp"

namespace fermata::vm {

struct FlagBinding {
  std::string_view type, name;
  std::variant<bool*, int32_t*, size_t*, double*, std::string*> variable;
  FlagRange range;
  bool is_writeable = false;

  // With the variable's present value.
  Flag flag() const;
  void store(const FlagValue& value) const;
};

std::vector<FlagBinding> bind_flags(OptionDraft& draft);

// Sorted by name: the bound flags, those of HotSpot that libraries ask about, with the values that describe
// this VM, and those that were given but are ignored.
std::vector<Flag> describe_flags(OptionDraft& draft);

}  // namespace fermata::vm
