// Objects too large for a block. They never move, but they start young, so that a young collection frees
// the many that die soon. Callers hold the heap's lock or have stopped the world.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "heap/young_space.hpp"

namespace fermata::vm {

class LargeSpace {
 public:
  // Precedes each object.
  struct alignas(16) Header {
    size_t size;  // Of the whole run.
    uint32_t age;
    bool is_young, is_marked;

    Object* object() { return reinterpret_cast<Object*>(this + 1); }
  };

  struct Allocation {
    Object* object;
    bool is_zeroed;
  };

  static constexpr size_t granule = 4 * kib;
  static size_t run_size(size_t object_size) { return align_up(sizeof(Header) + object_size, granule); }
  static Header& header_of(Object* object) { return reinterpret_cast<Header*>(object)[-1]; }

  void initialize(AddressRange memory);
  bool contains(const void* address) const { return memory_.contains(address); }
  size_t used_bytes() const { return young_bytes_ + old_bytes_; }
  size_t old_bytes() const { return old_bytes_; }
  size_t touched_bytes() const { return touched_end_ - memory_.start; }
  const std::vector<Header*>& young() const { return young_; }
  const std::vector<Header*>& old() const { return old_; }

  bool has_run_for(size_t size) const;
  Allocation allocate(size_t size);

  // For an object that holds no references yet.
  void tenure(Header& header);

  // Each frees the unmarked objects of its generation and clears the marks.
  void sweep_young(uint32_t tenuring_age);
  void sweep_old();
  void release_free_runs();

 private:
  void adopt_as_old(Header& header);
  void free(Header* header);
  void add_run(char* start, size_t size);
  void remove_run(char* start, size_t size);

  AddressRange memory_;
  char* touched_end_ = nullptr;  // Everything above is zero.
  std::map<char*, size_t> free_by_address_;
  std::set<std::pair<size_t, char*>> free_by_size_;
  std::vector<Header*> young_, old_;
  size_t young_bytes_ = 0, old_bytes_ = 0;
};

}  // namespace fermata::vm
