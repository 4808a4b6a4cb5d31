// Where objects are put, how the limit holds, and that heaps are independent.
#include <set>

#include "test_heap.hpp"

namespace fermata::vm {
namespace {

FERMATA_HEAP_SUITE(Allocating);

TEST_P(Allocating, BumpsThroughABuffer) {
  Object *first = world.new_node(1), *second = world.new_node(2);
  EXPECT_TRUE(world.heap.is_young(first));
  EXPECT_EQ(second->address<char>(0), first->address<char>(world.node_class->instance_size));
  EXPECT_EQ(world.buffer.bytes_allocated(), 2 * world.node_class->instance_size);
}

TEST_P(Allocating, ZeroesMemoryThatWasUsedBefore) {
  constexpr int32_t length = 1000;
  Object* before = world.new_array(world.byte_array_class, length);
  std::fill_n(before->elements<char>(), length, 'x');
  world.collect(CollectionKind::young);
  Object* after = world.new_array(world.byte_array_class, length);
  ASSERT_EQ(after, before);
  EXPECT_EQ(std::count(after->elements<char>(), after->elements<char>() + length, 0), length);
}

TEST_P(Allocating, SaysWhetherALargeObjectIsZeroed) {
  const size_t size = world.byte_array_class->array_size(large_length);
  const Allocation fresh = world.heap.allocate(world.buffer, size, false);
  EXPECT_TRUE(fresh.is_zeroed);
  *fresh.object = {.class_id = world.byte_array_class->id, .length = large_length};
  world.collect(CollectionKind::young);
  const Allocation reused = world.heap.allocate(world.buffer, size, false);
  EXPECT_EQ(reused.object, fresh.object);
  EXPECT_FALSE(reused.is_zeroed);
}

TEST_P(Allocating, FailsWhenTheNurseryIsFullUntilItIsCollected) {
  const size_t size = world.node_class->instance_size, eden = world.heap.statistics().eden.committed;
  size_t allocated = 0;
  while (world.try_allocate(world.node_class, size) != nullptr) allocated += size;
  EXPECT_LE(allocated, eden);
  EXPECT_GT(allocated, eden / 10 * 9);
  world.collect(CollectionKind::young);
  EXPECT_EQ(world.heap.statistics().used(), 0);
  EXPECT_NE(world.try_allocate(world.node_class, size), nullptr);
}

TEST_P(Allocating, NeverMovesPinnedOrLargeObjects) {
  Object *pinned = world.new_instance(world.node_class, true),
         *large = world.new_array(world.byte_array_class, large_length);
  Object *&pinned_root = world.root(pinned), *&large_root = world.root(large);
  EXPECT_FALSE(world.heap.is_young(pinned));
  for (const CollectionKind kind : {CollectionKind::young, CollectionKind::thorough}) {
    world.collect(kind);
    EXPECT_EQ(pinned_root, pinned);
    EXPECT_EQ(large_root, large);
  }
}

TEST_P(Allocating, KeepsToTheLimitButForASmallReserve) {
  constexpr int32_t length = 256 * kib;
  const size_t size = world.byte_array_class->array_size(length);
  Object** last = nullptr;
  do {
    last = &world.root(world.new_array(world.byte_array_class, length));
    world.collect(CollectionKind::young);
  } while (world.heap.had_room_for(size));
  EXPECT_LE(world.heap.statistics().used(), small_heap.max_size);
  EXPECT_GT(world.heap.statistics().used(), small_heap.max_size / 20 * 19);
  EXPECT_EQ(world.try_allocate(world.byte_array_class, mib), nullptr);

  size_t reserved = 0;
  while (Object* object = world.heap.allocate_from_reserve(world.buffer, large_object_threshold)) {
    *object = {.class_id = world.byte_array_class->id,
               .length = large_object_threshold - Object::elements_offset};
    reserved += large_object_threshold;
  }
  EXPECT_GE(reserved, mib / 4 * 3);
  EXPECT_LE(reserved, 2 * mib);

  *last = nullptr;
  world.collect(CollectionKind::full);
  EXPECT_TRUE(world.heap.had_room_for(size));
}

// As a cache does whose entries change their size.
TEST_P(Allocating, KeepsResidentMemoryToTheLimitWhicheverSpaceHadIt) {
  for (const int32_t length : {4000, 100'000, 4000}) {
    const size_t size = world.byte_array_class->array_size(length);
    std::vector<Object**> held;
    while (held.size() * size < small_heap.max_size / 4 * 3) {
      if (Object* array = world.try_allocate(world.byte_array_class, size)) {
        array->length = length;
        held.push_back(&world.root(array));
      } else {
        world.collect(CollectionKind::young);
      }
      if (world.heap.needs_upkeep()) world.heap.do_upkeep();
      ASSERT_LE(world.heap.resident_bytes(), small_heap.max_size + huge_page_size);
    }
    for (Object** root : held) *root = nullptr;
    world.run_cycle();
  }
  world.heap.release_free_memory(true);
  EXPECT_LE(world.heap.resident_bytes(), 2 * mib);
}

TEST_P(Allocating, LeavesAnotherHeapAlone) {
  TestHeap other;
  Object*& theirs = other.root(other.new_node(1));
  Object*& mine = world.root(world.new_node(2));
  other.begin_marking();
  EXPECT_FALSE(world.barrier.is_marking());
  world.collect(CollectionKind::thorough);
  world.run_cycle();
  EXPECT_TRUE(other.barrier.is_marking());
  other.finish_marking();
  EXPECT_EQ(TestHeap::number_of(theirs), 1);
  EXPECT_EQ(TestHeap::number_of(mine), 2);
  EXPECT_EQ(other.heap.statistics().full.count, 0);
  EXPECT_TRUE(other.unloaded_classes.empty());
}

// Together they would need more addresses than a process has.
TEST(Heaps, GiveTheirAddressesBack) {
  HeapSettings settings = small_heap;
  settings.max_size = 1024 * gib;
  for (int count = 0; count < 40; ++count) {
    TestHeap world(settings);
    ASSERT_EQ(TestHeap::number_of(world.new_node(count)), count);
  }
}

TEST(Heaps, ThrowIfThereAreNotEnoughAddresses) {
  HeapSettings settings = small_heap;
  settings.max_size = SIZE_MAX;
  EXPECT_THROW(TestHeap{settings}, std::bad_alloc);
}

TEST_P(Allocating, LetsACensusFindEveryInstanceInEverySpace) {
  Class* subclass = world.define_class("Leaf", world.node_class, {});
  Object*& old = world.root(world.new_node(1));
  world.collect(CollectionKind::young);
  Object*& leaf = world.root(world.new_instance(subclass));
  world.collect(CollectionKind::young);
  world.root(world.new_instance(world.object_class));

  std::set<Object*> found;
  const auto report = [&](Object* object) { found.insert(object); };
  Census census = world.heap.begin_census(world.node_class);
  while (census.advance(report)) {
  }
  Object*& late_old = world.root(world.new_node(2));
  world.collect(CollectionKind::young);
  Object* const late_young = world.new_node(3);
  world.during_stop([&] { census.finish(report); });
  EXPECT_EQ(found, (std::set{old, leaf, late_old, late_young}));
}

}  // namespace
}  // namespace fermata::vm
