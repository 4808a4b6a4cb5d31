// Numbers the names in a log, and makes them safe to keep: operations, types of collection, late threads.
#pragma once

#include <array>
#include <string>
#include <unordered_map>

#include "formats/record.hpp"
#include "model/facts.hpp"

namespace fermata::report {

class Names {
 public:
  // Further names are gathered under one, which bounds the memory that a log can claim.
  static constexpr size_t max_operations = 200;
  static constexpr size_t max_collection_types = 400;
  static constexpr size_t max_causes = 100;
  static constexpr size_t max_culprits = 5000;
  static constexpr size_t max_name = 500;

  static constexpr uint16_t no_cause = 0;

  explicit Names(LogFacts& facts) : facts_(facts) {}

  // Each returns an index into the list of that name in LogFacts.
  uint16_t operation(std::string_view name, Record::Wrapping wrapping = Record::Wrapping::none);
  uint16_t collection_type(std::string_view label, uint16_t traits, uint16_t cycle_cause);
  int16_t culprit(const Record& record, size_t jvm);

  // Causes have a list of their own.
  uint16_t cause(std::string_view text);
  std::string_view text_of(uint16_t cause) const { return causes_[cause]; }

 private:
  // Maps a text and a number to an index, nearly always without hashing the whole text.
  class Index {
   public:
    // `add` gives the index of a new key. It is remembered only if it is below `limit`.
    template <typename Add>
    uint16_t find(std::string_view text, uint32_t tag, size_t limit, Add add);

   private:
    struct Entry {
      std::string text;
      uint32_t tag;
      uint16_t index;
    };
    std::unordered_map<std::string, Entry> entries_;
    std::array<const Entry*, 1024> recent_{};
    std::string key_;
  };

  LogFacts& facts_;
  Index operations_, collection_types_, cause_index_, culprits_;
  std::vector<std::string> causes_{""};
};

}  // namespace fermata::report
