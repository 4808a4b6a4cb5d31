// Emptying sparse regions in steps, with the program changing the heap between them.
#include "test_heap.hpp"

namespace fermata::vm {
namespace {

// An old table of nodes, each numbered by its index. Only every tenth is left.
class Defragmenting : public HeapTest {
 protected:
  static constexpr int32_t count = 300'000, stride = 10;

  Defragmenting() {
    for (int32_t index = 0; index < count; ++index) {
      if (index % 2'000 == 0) world.collect(CollectionKind::young);
      // In a chain, so that they stay in order.
      world.barrier.store(table_->element_slot(index),
                          world.new_node(index, index % 2'000 != 0 ? at(index - 1) : nullptr));
    }
    world.collect(CollectionKind::young);
    for (int32_t index = 0; index < count; ++index) {
      world.set(at(index), "left", nullptr);
      if (index % stride != 0) world.barrier.store(table_->element_slot(index), nullptr);
    }
    world.run_cycle();
  }

  Object* at(int32_t index) const { return world.barrier.load(table_->element_slot(index)); }
  int finish() {
    int steps = 0;
    for (; world.heap.is_defragmenting(); ++steps) world.defragment_some();
    for (int32_t index = 0; index < count; index += stride) EXPECT_EQ(TestHeap::number_of(at(index)), index);
    return steps;
  }
  size_t resident_after_release() {
    world.heap.release_free_memory(true);
    return world.heap.resident_bytes();
  }

  Object* const table_ = world.root(world.new_array(world.object_array_class, count));
};

INSTANTIATE_TEST_SUITE_P(Heap, Defragmenting, testing::Values(std::tuple(true, true)), name_encoding);

TEST_P(Defragmenting, LeavesHolesAloneThatDoNoHarm) {
  EXPECT_TRUE(world.heap.choose_sparse_regions(false).empty());
}

TEST_P(Defragmenting, FreesRegionsInManySteps) {
  const size_t before = resident_after_release();
  world.begin_defragmenting(true);
  EXPECT_GT(finish(), 5);
  EXPECT_LT(resident_after_release(), before - 6 * mib);
  EXPECT_EQ(world.heap.statistics().full.count, 0);
}

TEST_P(Defragmenting, MakesRoomForAStalledAllocation) {
  constexpr size_t size = 24 * mib;
  ASSERT_FALSE(world.heap.had_room_for(size));
  world.heap.note_stall(size);
  world.begin_defragmenting();
  finish();
  EXPECT_TRUE(world.heap.had_room_for(size));
}

TEST_P(Defragmenting, FollowsWhatIsStoredAfterTheSearch) {
  Object* const old = world.root(world.new_instance(world.node_class, true));
  Object* const before = at(1000);
  Object *&root = world.root(before), *&weak = world.weak_root(before), *&string = world.interned(before);
  world.begin_defragmenting(true);
  world.heap.search_for_references();
  world.set(old, "left", at(1000));
  world.set(old, "right", world.new_node(1, at(1000)));
  world.barrier.copy(table_->element_slot(1), table_->element_slot(1000), 1);
  // The holders move too, some before their objects and some after.
  for (int32_t index = 0; index < count; index += 100 * stride)
    world.set(at(index), "right", at(count - stride - index));
  finish();

  Object* const after = at(1000);
  EXPECT_NE(after, before);
  for (Object* each :
       {root, weak, string, at(1), world.get(old, "left"), world.get(world.get(old, "right"), "left")})
    EXPECT_EQ(each, after);
  for (int32_t index = 0; index < count; index += 100 * stride)
    EXPECT_EQ(world.get(at(index), "right"), at(count - stride - index));
}

TEST_P(Defragmenting, LeavesWhatMustStay) {
  Object *const kept = at(1000), *const popular = at(100'000), *const other = at(200'000);
  for (int32_t index = 0; index < count; index += stride) world.set(at(index), "left", popular);
  world.collect(CollectionKind::young);
  world.begin_defragmenting(true);
  world.heap.keep_in_place(kept);
  finish();
  EXPECT_EQ(at(1000), kept);
  EXPECT_EQ(at(100'000), popular);
  EXPECT_NE(at(200'000), other);
}

TEST_P(Defragmenting, GivesUpIfReferencesMayHaveBeenMissed) {
  Object* const before = at(1000);
  world.begin_defragmenting(true);
  world.heap.search_for_references();
  for (int32_t index = 0; index < count; ++index) {
    if (index % stride != 0) world.barrier.store(table_->element_slot(index), at(index / stride * stride));
  }
  EXPECT_EQ(finish(), 1) << "the remembered slots have overflowed";

  world.begin_defragmenting(true);
  world.new_deep_frames = 1'000'000;
  EXPECT_EQ(finish(), 1);
  EXPECT_EQ(at(1000), before);
}

TEST_P(Defragmenting, IsOvertakenByAFullCollection) {
  world.begin_defragmenting(true);
  world.defragment_some();
  ASSERT_TRUE(world.heap.is_defragmenting());
  world.collect(CollectionKind::full);
  EXPECT_EQ(finish(), 0);
}

}  // namespace
}  // namespace fermata::vm
