// Writing to file descriptors.
#pragma once

#include <string_view>

namespace fermata::vm {

// Goes on after short writes and signals. False if the kernel refuses the rest; errno then says why.
[[nodiscard]] bool write_fully(int file, std::string_view bytes);

}  // namespace fermata::vm
