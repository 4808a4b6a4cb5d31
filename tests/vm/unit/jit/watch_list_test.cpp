#include "jit/execute/watch_list.hpp"

#include <gtest/gtest.h>

#include <array>
#include <random>
#include <set>

namespace fermata::vm::jit {
namespace {

using Members = std::set<const WatchList::Member*>;

TEST(WatchList, KeepsEachMemberInItsPartWhateverHappensToTheOthers) {
  std::array<WatchList::Member, 12> members;
  WatchList list;
  Members all, watched;
  std::minstd_rand random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the test is meant to repeat.
  for (int step = 0; step < 2000; ++step) {
    WatchList::Member& member = members.at(random() % members.size());
    const auto choice = random() % 16;
    if (all.insert(&member).second) {
      list.add(member);
      watched.insert(&member);
    } else if (choice == 0) {
      list.watch_all();
      watched = all;
    } else if (choice < 8) {
      list.stop_watching(member);
      watched.erase(&member);
    } else {
      list.remove(member);
      all.erase(&member);
      watched.erase(&member);
    }
    ASSERT_EQ(Members(list.all().begin(), list.all().end()), all);
    ASSERT_EQ(Members(list.watched().begin(), list.watched().end()), watched);
  }
}

}  // namespace
}  // namespace fermata::vm::jit
