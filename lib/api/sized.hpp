// The structs that begin with their size, to and from a caller built against this or any other release.
//
// Such a struct grows only at its end, by fields whose zero means what the last release did.
#pragma once

#include <algorithm>
#include <cstring>

#include "fermata/domain.h"
#include "fermata/stop.h"

namespace fermata::internal {

// Where each ended in the first release. A size of zero stands for that.
constexpr size_t first_size(const fermata_options&) { return offsetof(fermata_options, on_watermark) + 8; }
constexpr size_t first_size(const fermata_stop_request&) {
  return offsetof(fermata_stop_request, late_arg) + 8;
}
constexpr size_t first_size(const fermata_roots&) { return offsetof(fermata_roots, program_counter) + 8; }

template <typename Struct>
size_t size_of(const Struct& given) {
  return given.size == 0 ? first_size(given) : given.size;
}

template <typename Struct>
bool has_valid_size(const Struct& given) {
  return size_of(given) >= first_size(given);
}

// Fields that the caller lacks are zero. Those that the library lacks must be.
template <typename Struct>
fermata_status read_sized(const Struct* given_or_null, Struct& out) {
  out = {};
  if (given_or_null == nullptr) return FERMATA_OK;
  const size_t size = size_of(*given_or_null);
  constexpr size_t implausible_size = 4096;
  if (!has_valid_size(*given_or_null) || size >= implausible_size) return FERMATA_INVALID_ARGUMENT;
  const size_t common = std::min(size, sizeof out);
  const auto* bytes = reinterpret_cast<const unsigned char*>(given_or_null);
  if (std::any_of(bytes + common, bytes + size, [](unsigned char byte) { return byte != 0; }))
    return FERMATA_UNSUPPORTED;
  std::memcpy(&out, given_or_null, common);
  return FERMATA_OK;
}

// Writes the fields that both sides know, and leaves in `size` how far those go.
template <typename Struct>
void write_sized(Struct& out, Struct value) {
  value.size = std::min(size_of(out), sizeof value);
  std::memcpy(&out, &value, value.size);
}

}  // namespace fermata::internal
