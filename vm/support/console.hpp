// What the VM itself says on standard output and standard error. A host's vfprintf hook gets it instead.
//
// These may wait for a pipe's reader, so call them at start-up or in the blocked state.
#pragma once

#include <cstdarg>
#include <cstdio>
#include <string_view>

namespace fermata::vm {

// vfprintf, or the hook.
int print_formatted(FILE* stream, const char* format, va_list arguments);

// Flushes, because Java writes past C's buffer, and text that stayed there would come out of order, or never.
void print_at_once(std::string_view text, FILE* stream = stdout);

// One line on standard error, after "Fermata VM warning: ".
void print_warning(std::string_view message);

}  // namespace fermata::vm
