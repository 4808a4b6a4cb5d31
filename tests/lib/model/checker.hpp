// What the simulated operating system needs from the checker.
#pragma once

namespace fermata::model {

unsigned current_thread();
bool is_weakened(const char* key);

// Compares the word's newest value and sleeps, in one step. False after a timeout.
bool sleep_on(const void* word, unsigned expected, bool may_time_out);
void wake(const void* word, int count);
void fence_every_thread();

// Called before each execution.
void reset_system();

}  // namespace fermata::model
