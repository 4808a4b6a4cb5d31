// What the compiler tells the user about its code.
#pragma once

#include <string_view>

#include "frames/compiled_code.hpp"

namespace fermata::vm::jit {

// "java.lang.String::indexOf", and " @ 12" for the code of a loop.
std::string name_of(const CompiledMethod& code);

// A line of -XX:+PrintCompilation. It is only noted, since the caller may hold a lock or have stopped the
// world.
void print_event(const CompiledMethod& code, std::string_view what);
// Text of any other kind, in order with the lines.
void print_text(std::string_view text);
// In the blocked state.
void flush_listing();

// The file in which perf looks up this process's code.
std::string perf_map_path();
// Takes the place of any file of that name. Gives its descriptor, or -1 with errno set.
int create_perf_map(const std::string& path);
std::string perf_map_line(const uint8_t* start, size_t size, std::string_view name);
// Under -XX:+WritePerfMap. In the blocked state.
void add_to_perf_map(const uint8_t* start, size_t size, std::string_view name);

}  // namespace fermata::vm::jit
