#include "classfile/handler_ranges.hpp"

#include <algorithm>

namespace fermata::vm {

HandlerRanges::HandlerRanges(const Code& code) {
  nodes_.reserve(code.handlers.size());
  for (const ExceptionHandler& handler : code.handlers) nodes_.push_back({&handler, handler.end});
  std::ranges::sort(nodes_, {},
                    [](const Node& node) { return std::pair(node.handler->start, node.handler); });
  note_latest_ends(nodes_);
}

uint32_t HandlerRanges::note_latest_ends(std::span<Node> nodes) {
  if (nodes.empty()) return 0;
  const size_t middle = nodes.size() / 2;
  uint32_t& latest = nodes[middle].latest_end;
  latest =
      std::max({latest, note_latest_ends(nodes.first(middle)), note_latest_ends(nodes.subspan(middle + 1))});
  return latest;
}

}  // namespace fermata::vm
