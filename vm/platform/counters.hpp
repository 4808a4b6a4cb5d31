// The performance counters that jps and jstat read from /tmp/hsperfdata_USER/PID, with no help from the VM.
//
// A store to a mapped file can wait for the disk, so the VM writes its counters only in the blocked state.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "support/basics.hpp"

namespace fermata::vm::counters {

enum class Unit : uint8_t { none = 1, bytes, ticks, events, text, hertz };
enum class Variability : uint8_t { constant = 1, monotonic, variable };

// At start-up. The counters stay private if `is_shared` is false, or if the file cannot be made safely.
void create(bool is_shared);
// Tells readers that the first counters are all there.
void mark_ready();
void remove_file();
// Removes the files of this user's VMs that were killed.
void remove_stale_files();

// A counter lasts for good. One that does not fit in the file is private.
int64_t* add_number(std::string_view name, Unit unit, Variability variability, int64_t value = 0);
// Has room for `capacity` bytes and a final zero.
char* add_text(std::string_view name, Variability variability, std::string_view value, size_t capacity);

// One "name=value" line for each, sorted.
std::string print_all();

// Maps the counters of another VM for reading; `user` may be empty. Empty if there are none.
std::span<char> map_other(std::string_view user, int process);
void unmap_other(std::span<char> memory);

}  // namespace fermata::vm::counters
