// Finds the exception handlers that cover an instruction, without looking at all the others.
#pragma once

#include <vector>

#include "classfile/bytecode.hpp"

namespace fermata::vm {

// An interval tree. The root of each run of nodes is the one in its middle.
class HandlerRanges {
 public:
  explicit HandlerRanges(const Code& code);

  // In the order of their starts, which is not the order in which they catch.
  template <typename Visit>
  void for_each_covering(uint32_t bci, const Visit& visit) const {
    search(nodes_, bci, visit);
  }

 private:
  struct Node {
    const ExceptionHandler* handler;
    uint32_t latest_end;  // Of this handler and all below it.
  };

  static uint32_t note_latest_ends(std::span<Node> nodes);

  template <typename Visit>
  static void search(std::span<const Node> nodes, uint32_t bci, const Visit& visit) {
    const size_t middle = nodes.size() / 2;
    if (nodes.empty() || nodes[middle].latest_end <= bci) return;
    search(nodes.first(middle), bci, visit);
    const ExceptionHandler& handler = *nodes[middle].handler;
    if (handler.start > bci) return;
    if (covers(handler, bci)) visit(handler);
    search(nodes.subspan(middle + 1), bci, visit);
  }

  std::vector<Node> nodes_;
};

}  // namespace fermata::vm
