// The few largest of many values, with the lines that they come from.
#pragma once

#include <array>
#include <span>

#include "model/facts.hpp"

namespace fermata::report {

class Examples {
 public:
  struct Example {
    Nanos value = unknown;
    Citation citation{};
  };

  // Of equal values, the first stay.
  void add(Nanos value, Place place, const Timestamp& time) {
    if (value <= largest_.back().value) [[likely]]
      return;
    size_t at = largest_.size() - 1;
    for (; at > 0 && largest_[at - 1].value < value; --at) largest_[at] = largest_[at - 1];
    largest_[at] = {value, {place, time}};
  }

  void merge(const Examples& other) {
    for (const Example& example : other.largest_)
      add(example.value, example.citation.place, example.citation.time);
  }

  Nanos max() const { return largest_[0].value; }

  // Largest first. One that is small beside the first shows nothing more.
  std::vector<Citation> citations() const {
    std::vector<Citation> result;
    for (const Example& example : largest_)
      if (example.value != unknown && example.value >= max() / 20) result.push_back(example.citation);
    return result;
  }

 private:
  std::array<Example, 3> largest_{};
};

}  // namespace fermata::report
