// -Xlog: lines in HotSpot's unified format.
#pragma once

#include <cstdint>
#include <string_view>

namespace fermata::vm {

enum class LogTopic : uint8_t { safepoint, gc, class_load, class_unload };

bool is_logged(LogTopic topic);
// Writes one decorated line to every output of the topic. It may wait for the disk, so call it in the
// blocked state and never during a stop.
void write_log(LogTopic topic, std::string_view line);

}  // namespace fermata::vm
