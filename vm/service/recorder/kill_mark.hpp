// Has the kernel clear four bytes of a file as the process dies, even by SIGKILL.
//
// A chunk's header says whether it is still being written, and the JDK's tools refuse a file that says so for
// good. No handler runs at a kill. But when a thread ends, Linux clears the word that the thread has named
// with set_tid_address(2), and that word may lie in a shared mapping of the file.
#pragma once

#include <cstddef>

namespace fermata::vm::recorder {

// For one file at a time, which is open for reading and writing, and always with the same offset within its
// first page. It does nothing where the system refuses the mapping or the threads.
void clear_word_at_death(int file, size_t offset);
void keep_word_at_death();

}  // namespace fermata::vm::recorder
