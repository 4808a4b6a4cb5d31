// The code that has objects in it, in two parts: that which a collection may pass over, and then that which
// is *watched*. New code is watched.
#pragma once

#include <span>
#include <vector>

#include "support/basics.hpp"

namespace fermata::vm::jit {

class WatchList {
 public:
  struct Member {
    size_t place_in_watch_list = 0;
  };

  std::span<Member* const> all() const { return members_; }
  std::span<Member* const> watched() const { return all().subspan(first_watched_); }

  void add(Member& member) {
    member.place_in_watch_list = members_.size();
    members_.push_back(&member);
  }

  // It may move other members, but none from one part to the other.
  void remove(const Member& member) {
    FERMATA_VM_ASSERT(members_.at(member.place_in_watch_list) == &member);
    if (member.place_in_watch_list < first_watched_) swap(member.place_in_watch_list, --first_watched_);
    swap(member.place_in_watch_list, members_.size() - 1);
    members_.pop_back();
  }

  void watch_all() { first_watched_ = 0; }
  // A member that was watched takes its place.
  void stop_watching(const Member& member) {
    if (member.place_in_watch_list >= first_watched_) swap(member.place_in_watch_list, first_watched_++);
  }

 private:
  void swap(size_t one, size_t other) {
    std::swap(members_[one], members_[other]);
    members_[one]->place_in_watch_list = one;
    members_[other]->place_in_watch_list = other;
  }

  std::vector<Member*> members_;
  size_t first_watched_ = 0;
};

}  // namespace fermata::vm::jit
