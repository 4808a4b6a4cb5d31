// Young collections: copying, promotion, cards and pinned arrays.
#include "test_heap.hpp"

namespace fermata::vm {
namespace {

FERMATA_HEAP_SUITE(Scavenging);

TEST_P(Scavenging, CopiesWhatIsReachableAndNothingElse) {
  Object* const shared = world.new_node(2);
  Object* const original = world.new_node(1, shared, shared);
  world.set(shared, "left", original);
  original->hash_and_age = 42 << Object::age_bits;
  Object *&root = world.root(original), *&garbage = world.weak_root(world.new_node(3, original));
  world.collect(CollectionKind::young);

  EXPECT_NE(root, original);
  EXPECT_EQ(TestHeap::number_of(root), 1);
  EXPECT_EQ(root->hash_and_age >> Object::age_bits, 42);
  EXPECT_EQ(TestHeap::number_of(world.get(root, "left")), 2);
  EXPECT_EQ(world.get(root, "left"), world.get(root, "right"));
  EXPECT_EQ(world.get(world.get(root, "left"), "left"), root);
  EXPECT_EQ(garbage, nullptr);
  EXPECT_EQ(world.heap.statistics().used(), 2 * world.node_class->instance_size);
}

TEST_P(Scavenging, PromotesWhatHasSurvivedThreeTimes) {
  Object*& root = world.root(world.new_node(1));
  for (int survived = 1; survived <= 3; ++survived) {
    world.collect(CollectionKind::young);
    EXPECT_TRUE(world.heap.is_in_young_space(root)) << survived;
  }
  world.collect(CollectionKind::young);
  EXPECT_FALSE(world.heap.is_in_young_space(root));
  EXPECT_EQ(TestHeap::number_of(root), 1);
}

TEST_P(Scavenging, PromotesWhatTheSurvivorSpaceCannotHold) {
  constexpr int64_t count = 10'000;
  Object*& list = world.root(nullptr);
  for (int64_t number = 0; number < count; ++number) list = world.new_node(number, list);
  world.collect(CollectionKind::young);
  EXPECT_GT(world.heap.statistics().survivor.used, 0);
  EXPECT_GT(world.heap.statistics().old.used, 0);
  int64_t number = count;
  for (Object* node = list; node != nullptr; node = world.get(node, "left"))
    ASSERT_EQ(TestHeap::number_of(node), --number);
  EXPECT_EQ(number, 0);
}

TEST_P(Scavenging, KeepsACardDirtyForAsLongAsItsSlotRefersToAYoungObject) {
  Object*& old = world.root(world.new_node(1));
  world.collect(CollectionKind::tenuring);
  const auto is_dirty = [&] { return world.barrier.card_table().is_dirty(TestHeap::slot_of(old, "left")); };
  EXPECT_FALSE(is_dirty());
  world.set(old, "left", world.new_node(2));
  while (world.heap.is_in_young_space(world.get(old, "left"))) {
    EXPECT_TRUE(is_dirty());
    world.collect(CollectionKind::young);
  }
  EXPECT_FALSE(is_dirty());
  EXPECT_EQ(TestHeap::number_of(world.get(old, "left")), 2);
}

TEST_P(Scavenging, FindsWhatEachKindOfStoreHasPutIntoAnOldObject) {
  Object* array = world.root(world.new_array(world.object_array_class, large_length));
  Object* clone = world.root(world.new_instance(world.node_class, true));
  world.collect(CollectionKind::tenuring);
  // Each has a card of its own, and the copy ends on another than it begins on.
  constexpr size_t per_card = cards::span / heap_slot_size;
  HeapSlot* const slots = array->element_slots();
  Object* source = world.new_array(world.object_array_class, 2 * per_card);
  world.barrier.store(source->element_slots() + 2 * per_card - 1, world.new_node(4));
  world.barrier.store(slots, world.new_node(1));
  world.barrier.store_volatile(slots + 2 * per_card, world.new_node(2));
  world.barrier.compare_and_exchange(slots + 4 * per_card, nullptr, world.new_node(3));
  world.barrier.copy(slots + 6 * per_card + 1, source->element_slots(), 2 * per_card);
  world.barrier.copy_fields(clone, world.new_node(0, world.new_node(5)));
  world.collect(CollectionKind::young);

  for (int64_t number = 0; const size_t card : {0, 2, 4, 8})
    EXPECT_EQ(TestHeap::number_of(world.barrier.load(slots + card * per_card)), ++number);
  EXPECT_EQ(TestHeap::number_of(world.get(clone, "left")), 5);
}

TEST_P(Scavenging, FindsWhatAStaticFieldHolds) {
  Class* klass = world.define_class("Holder", world.object_class, {{"held", "LNode;", access::is_static}});
  Object* mirror = world.new_mirror(klass);
  HeapSlot* slot = mirror->slot_at(TestHeap::offset_of(klass, "held"));
  world.barrier.store(slot, world.new_node(1));
  for (const CollectionKind kind : {CollectionKind::young, CollectionKind::thorough}) {
    world.collect(kind);
    EXPECT_EQ(TestHeap::number_of(world.barrier.load(slot)), 1);
  }
}

TEST_P(Scavenging, FreesALargeObjectThatDiesYoungAndScansOneThatLives) {
  Object*& dead = world.weak_root(world.new_array(world.byte_array_class, large_length));
  Object* live = world.root(world.new_array(world.object_array_class, large_length));
  HeapSlot* last = live->element_slots() + large_length - 1;
  world.barrier.store(last, world.new_node(1));
  world.collect(CollectionKind::young);
  EXPECT_EQ(dead, nullptr);
  EXPECT_EQ(world.heap.statistics().old.used, LargeSpace::run_size(object_size(live)));
  EXPECT_EQ(TestHeap::number_of(world.barrier.load(last)), 1);
}

TEST_P(Scavenging, LeavesAPinnedArrayWhereItIsAndAllocatesAroundIt) {
  constexpr int32_t length = 100;
  world.new_node(0);
  Object* const array = world.new_array(world.byte_array_class, length);
  std::fill_n(array->elements<char>(), length, 'x');
  Object*& holder = world.root(world.new_node(1, array));
  world.root(array);
  world.pin(array);
  for (const CollectionKind kind : {CollectionKind::young, CollectionKind::young, CollectionKind::thorough}) {
    while (world.try_allocate(world.node_class, world.node_class->instance_size) != nullptr) {
    }
    world.collect(kind);
    EXPECT_EQ(world.get(holder, "left"), array);
  }
  world.unpin_all();
  world.collect(CollectionKind::young);
  Object* moved = world.get(holder, "left");
  EXPECT_NE(moved, array);
  EXPECT_EQ(std::string_view(moved->elements<char>(), moved->length), std::string(length, 'x'));
}

TEST_P(Scavenging, MakesOneCopyOfEachObjectHoweverManyThreadsMeetAtIt) {
  constexpr int32_t count = 2000;
  HeapSettings settings = small_heap;
  settings.most_scavengers = 4;
  settings.always_shares = true;
  TestHeap shared(settings);
  const std::array arrays{&shared.root(nullptr), &shared.root(nullptr), &shared.root(nullptr)};
  for (int round = 0; round < 20; ++round) {
    for (Object** array : arrays) *array = shared.new_array(shared.object_array_class, count);
    for (int32_t index = 0; index < count; ++index) {
      Object* node = shared.new_node(index);
      for (Object** array : arrays) shared.barrier.store((*array)->element_slots() + index, node);
    }
    shared.collect(CollectionKind::young);
    for (int32_t index = 0; index < count; ++index) {
      Object* node = shared.barrier.load((*arrays[0])->element_slots() + index);
      ASSERT_EQ(TestHeap::number_of(node), index);
      for (Object** array : arrays) ASSERT_EQ(shared.barrier.load((*array)->element_slots() + index), node);
    }
  }
}

}  // namespace
}  // namespace fermata::vm
