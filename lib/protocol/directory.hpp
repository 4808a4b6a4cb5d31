// The process's list of domains, for signal handlers, for fork, and for threads that are in several.
// The caller serializes changes. Reading takes no lock, and is safe in a signal handler.
#pragma once

#include <cstdint>

namespace fermata::internal {

struct Domain;

// False if the list is full.
bool add_to_directory(Domain& domain);
// Returns once no reader can reach the domain.
void remove_from_directory(Domain& domain);
// True for every thread that has used two domains that still exist.
bool has_several_domains();
void reset_directory_after_fork();

// No domain is freed while one of these exists, so its owner must neither wait nor run a callback.
class DirectoryReader {
 public:
  DirectoryReader();
  DirectoryReader(const DirectoryReader&) = delete;
  ~DirectoryReader();

  uint32_t slots() const { return slots_; }

  // After the reader has gone, the result stays alive only if the calling thread is attached to it.
  template <typename Predicate>
  Domain* find(Predicate matches) const {
    for (uint32_t slot = 0; slot < slots_; ++slot) {
      Domain* domain = at(slot);
      if (domain != nullptr && matches(*domain)) return domain;
    }
    return nullptr;
  }

  template <typename Visit>
  void for_each(Visit visit) const {
    for (uint32_t slot = 0; slot < slots_; ++slot)
      if (Domain* domain = at(slot)) visit(*domain);
  }

 private:
  static Domain* at(uint32_t slot);

  uint32_t slots_;
};

}  // namespace fermata::internal
