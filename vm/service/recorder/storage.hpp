// Where events wait for the disk, or stay in a recording that has none.
//
// Any thread may call these in any state. None reaches a safepoint, and no thread that adds an event ever
// waits for the disk: when too much is waiting, the oldest events are lost.
#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "platform/system.hpp"

namespace fermata::vm::recorder {

// Whole events, one after another. It does not change once others can see it.
using Block = std::shared_ptr<const std::string>;

void store_events(std::string_view events);

// The memory into which one thread's EventWriter writes without a lock. Others take what it has committed.
class ThreadBuffer {
 public:
  ThreadBuffer();
  ~ThreadBuffer();
  ThreadBuffer(const ThreadBuffer&) = delete;
  ThreadBuffer& operator=(const ThreadBuffer&) = delete;

  // All of these are for its own thread.
  char* start() const { return memory_.get(); }
  char* end() const { return memory_.get() + size_; }
  // The end of the last whole event. Storing it with release order pairs with the load in `drain`.
  std::atomic<char*>& committed() { return committed_; }
  // Starts over, with the `used` bytes that follow the last whole event, and room for `wanted` more.
  void renew(size_t used, size_t wanted);
  // For the events that are committed from now on.
  void set_discards(bool discards);

 private:
  friend std::vector<Block> gather_events(bool takes);
  void drain();

  // These change under the storage's lock.
  std::unique_ptr<char[]> memory_;
  size_t size_ = 0;
  char* taken_ = nullptr;
  bool discards_ = false;

  std::atomic<char*> committed_{nullptr};
};

// All events that have been committed, the oldest first. Unless it `takes` them, they also stay.
std::vector<Block> gather_events(bool takes);

// Without a disk, only `memorysize` is kept, and dropping the rest is no loss.
void set_has_disk(bool has_disk);
// The bytes of events that have been lost since the last call.
size_t take_lost_bytes();
void note_lost_bytes(size_t size);

// Granted when so much is new that it should be gathered before the JDK's next flush.
Permit& storage_alarm();

}  // namespace fermata::vm::recorder
