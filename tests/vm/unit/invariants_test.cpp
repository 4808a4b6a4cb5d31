// Each rule that a debug build checks, kept and then broken.
#include <gtest/gtest.h>

#include "objects/loader.hpp"
#include "safepoints/safepoints.hpp"

namespace fermata::vm {
namespace {

TEST(LockRanks, MayBeTakenInOrder) {
  Mutex<LockRank::metadata> earlier;
  Mutex<LockRank::log> later;
  for (int round = 0; round < 2; ++round) {
    const std::lock_guard first(earlier);
    const std::lock_guard second(later);
  }
  EXPECT_TRUE(earlier.try_lock());
  earlier.unlock();
}

TEST(LockRanks, FailInTheWrongOrder) {
  Mutex<LockRank::metadata> earlier;
  Mutex<LockRank::log> later;
  const std::lock_guard first(later);
  EXPECT_DEATH(earlier.lock(), "the lock metadata was taken while log was held");
}

TEST(LockRanks, FailForTwoOfOneRank) {
  Mutex<LockRank::raw_monitor> one, other;
  const std::lock_guard first(one);
  EXPECT_DEATH(other.lock(), "the lock raw_monitor was taken while raw_monitor was held");
}

class AttachedThread : public testing::Test {
 protected:
  static JavaThread& attach() {
    if (safepoint_domain == nullptr) create_safepoint_domain();
    return *attach_current_thread(0);
  }

  ~AttachedThread() override {
    unlist_thread(thread);
    unbind_current_thread(thread);
    recycle_thread_record(thread);
  }

  JavaThread& thread = attach();
  Object object{.length = 7};
};

TEST_F(AttachedThread, MayNotTouchTheHeapInTheNativeState) {
  static constexpr const char* message = "the heap was touched in the native state";
  const Root root(thread, &object);
  HeapSlot* const slot = object.slot_at(0);
  EXPECT_EQ(root->length, 7);
  {
    const NativeScope native(thread);
    EXPECT_DEATH(static_cast<void>(root->length), message);
    EXPECT_DEATH(static_cast<void>(root.get()->length), message);
    EXPECT_DEATH(load_reference(slot), message);
    EXPECT_DEATH(store_reference(slot, nullptr), message);
  }
  EXPECT_EQ(root->length, 7);
}

TEST_F(AttachedThread, MayNotKeepARawReferenceAcrossAPoll) {
  const Ref raw = &object;
  EXPECT_EQ(raw->length, 7);
  thread.poll();
  EXPECT_DEATH(static_cast<void>(raw->length), "a raw reference was held across a possible safepoint");
}

TEST_F(AttachedThread, MayNotPollWithALockThatAStopNeeds) {
  const std::lock_guard lock(metadata_lock);
  EXPECT_DEATH(thread.poll(), "the lock metadata was held at a possible safepoint");
}

TEST_F(AttachedThread, MayLeaveOnlyTheStateThatItIsIn) {
  EXPECT_DEATH(leave_native(thread), "not checked::state == from");
  const BlockedScope blocked(thread);
  EXPECT_DEATH(enter_native(thread), "not checked::state == ThreadState::running");
}

TEST_F(AttachedThread, MayListThreadsOnlyDuringAStop) {
  size_t count = 0;
  stop_the_world(thread, "Test", [&] { count = listed_threads().size(); });
  EXPECT_EQ(count, 1);
  EXPECT_DEATH(listed_threads(), "not checked::is_world_stopped");
}

TEST_F(AttachedThread, MayNotStopTheWorldDuringAStop) {
  stop_the_world(thread, "Outer",
                 [&] { EXPECT_DEATH(stop_the_world(thread, "Inner", [] {}), "not !checked::is_in_stop"); });
}

}  // namespace
}  // namespace fermata::vm
