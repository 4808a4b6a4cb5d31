// Young collections: copying, remembered slots, pinned arrays, and tenuring in place.
#include "test_heap.hpp"

namespace fermata::vm {
namespace {

FERMATA_HEAP_SUITE(Scavenging);

TEST_P(Scavenging, TenuresInPlaceUntilTheNewFramesFitTheBudget) {
  world.new_deep_frames = 40'000;
  for (const bool moves : {false, false, true}) {
    Object* const original = world.new_node(1);
    Object*& root = world.root(original);
    world.collect(CollectionKind::young);
    EXPECT_EQ(root != original, moves);
    EXPECT_FALSE(world.heap.is_young(root));
  }
}

TEST_P(Scavenging, CopiesWhatIsReachableAndNothingElse) {
  Object* const shared = world.new_node(2);
  Object* const original = world.new_node(1, shared, shared);
  world.set(shared, "left", original);
  original->lock_word = 42;
  Object *&root = world.root(original), *&garbage = world.weak_root(world.new_node(3, original));
  world.collect(CollectionKind::young);

  EXPECT_NE(root, original);
  EXPECT_EQ(TestHeap::number_of(root), 1);
  EXPECT_EQ(root->lock_word, 42);
  EXPECT_EQ(TestHeap::number_of(world.get(root, "left")), 2);
  EXPECT_EQ(world.get(root, "left"), world.get(root, "right"));
  EXPECT_EQ(world.get(world.get(root, "left"), "left"), root);
  EXPECT_EQ(garbage, nullptr);
  EXPECT_EQ(world.heap.statistics().used(), 2 * world.node_class->instance_size);
}

TEST_P(Scavenging, FindsTheLastOfManyStoresIntoOneSlot) {
  Object*& old = world.root(world.new_node(1));
  for (int round = 0; round < 2; ++round) {
    world.collect(CollectionKind::young);
    for (Object* value : {world.new_node(2), old, world.new_node(3), world.new_node(4)})
      world.set(old, "left", value);
    world.collect(CollectionKind::young);
    EXPECT_FALSE(world.heap.is_young(world.get(old, "left")));
    EXPECT_EQ(TestHeap::number_of(world.get(old, "left")), 4);
  }
}

TEST_P(Scavenging, FindsWhatEachKindOfStoreHasPutIntoAnOldObject) {
  Object* array = world.root(world.new_array(world.object_array_class, large_length));
  Object* clone = world.root(world.new_instance(world.node_class, true));
  world.collect(CollectionKind::young);
  constexpr size_t stride = 64;
  Object* source = world.new_array(world.object_array_class, 2 * stride);
  world.barrier.store(source->element_slot(2 * stride - 1), world.new_node(4));
  world.barrier.store(array->element_slot(0), world.new_node(1));
  world.barrier.store_volatile(array->element_slot(2 * stride), world.new_node(2));
  world.barrier.compare_and_exchange(array->element_slot(4 * stride), nullptr, world.new_node(3));
  world.barrier.copy(array->element_slot(6 * stride + 1), source->element_slot(0), 2 * stride);
  world.barrier.copy_fields(clone, world.new_node(0, world.new_node(5)));
  world.collect(CollectionKind::young);

  for (int64_t number = 0; const size_t place : {0, 2, 4, 8})
    EXPECT_EQ(TestHeap::number_of(world.barrier.load(array->element_slot(place * stride))), ++number);
  EXPECT_EQ(TestHeap::number_of(world.get(clone, "left")), 5);
}

TEST_P(Scavenging, FindsOneYoungObjectAmongOldOnesThatAreCopied) {
  constexpr int32_t length = 40;
  Object* const array = world.root(world.new_array(world.object_array_class, large_length));
  Object*& old = world.root(world.new_node(-1));
  world.collect(CollectionKind::young);
  for (int32_t place = 0; place < length; ++place) {
    Object* const source = world.new_array(world.object_array_class, length);
    for (int32_t index = 0; index < length; ++index)
      world.barrier.store(source->element_slot(index), index == place ? world.new_node(place) : old);
    world.barrier.copy(array->element_slot(0), source->element_slot(0), length);
    world.collect(CollectionKind::young);
    ASSERT_EQ(TestHeap::number_of(world.barrier.load(array->element_slot(place))), place);
  }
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
  HeapSlot* last = live->element_slot(large_length - 1);
  world.barrier.store(last, world.new_node(1));
  world.collect(CollectionKind::young);
  EXPECT_EQ(dead, nullptr);
  EXPECT_EQ(world.heap.statistics().old.used,
            LargeSpace::run_size(object_size(live)) + world.node_class->instance_size);
  EXPECT_EQ(TestHeap::number_of(world.barrier.load(last)), 1);
}

TEST_P(Scavenging, KeepsALargeArrayYoungForThreeCollectionsUnlessARootHoldsIt) {
  const auto new_large = [&] { return world.new_array(world.byte_array_class, large_length); };
  Object*& holder = world.root(world.new_node(1, new_large(), new_large()));
  Object *const rooted = world.root(new_large()), *&replaced = world.weak_root(world.get(holder, "right"));
  for (int survived = 1; survived <= 3; ++survived) {
    world.collect(CollectionKind::young);
    EXPECT_TRUE(world.heap.is_young(world.get(holder, "left")) && world.heap.is_young(replaced)) << survived;
    EXPECT_FALSE(world.heap.is_young(rooted));
  }
  world.set(holder, "right", nullptr);
  world.collect(CollectionKind::young);
  EXPECT_FALSE(world.heap.is_young(world.get(holder, "left")));
  EXPECT_EQ(replaced, nullptr);
}

TEST_P(Scavenging, LeavesAPinnedArrayWhereItIsAndFreesItsNeighbours) {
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
    EXPECT_EQ(world.heap.statistics().used(), object_size(array) + object_size(holder));
  }
  EXPECT_EQ(std::string_view(array->elements<char>(), array->length), std::string(length, 'x'));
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
      for (Object** array : arrays) shared.barrier.store((*array)->element_slot(index), node);
    }
    shared.collect(CollectionKind::young);
    for (int32_t index = 0; index < count; ++index) {
      Object* node = shared.barrier.load((*arrays[0])->element_slot(index));
      ASSERT_EQ(TestHeap::number_of(node), index);
      for (Object** array : arrays) ASSERT_EQ(shared.barrier.load((*array)->element_slot(index)), node);
    }
  }
}

FERMATA_HEAP_SUITE(TenuringInPlace);

// Its nurseries are large enough to have a budget.
HeapSettings budgeted_heap(size_t scavengers) {
  HeapSettings settings = small_heap;
  settings.least_nursery_size = Region::size;
  settings.most_nursery_size = 4 * mib;
  settings.most_scavengers = scavengers;
  settings.always_shares = scavengers > 1;
  return settings;
}

constexpr int64_t beyond_budget = 70'000;  // In nodes.

Object* new_list(TestHeap& world, int64_t length) {
  Object* list = nullptr;
  for (int64_t number = 0; number < length; ++number) list = world.new_node(number, list);
  return list;
}

void expect_list(TestHeap& world, Object* list, int64_t length) {
  for (; list != nullptr; list = world.get(list, "left")) ASSERT_EQ(TestHeap::number_of(list), --length);
  EXPECT_EQ(length, 0);
}

TEST_P(TenuringInPlace, UndoesAnEvacuationThatOutrunsItsBudget) {
  for (const size_t scavengers : {1, 3}) {
    TestHeap own(budgeted_heap(scavengers));
    Object* const old = own.root(own.new_instance(own.node_class, true));
    Object *const list = new_list(own, beyond_budget), *const pinned = own.new_array(own.byte_array_class, 1);
    list->lock_word = 42;
    own.set(old, "left", list);
    own.pin(own.root(pinned));
    Object *&root = own.root(list),
           *&garbage = own.weak_root(own.new_array(own.byte_array_class, large_length));
    const size_t used = own.heap.statistics().used();
    own.collect(CollectionKind::young);

    EXPECT_EQ(own.heap.statistics().tenured_in_place, 1);
    EXPECT_EQ(own.heap.statistics().old.used, used) << "no copy is left";
    EXPECT_TRUE(root == list && own.get(old, "left") == list && !own.heap.is_young(list));
    EXPECT_EQ(list->lock_word, 42);
    EXPECT_EQ(pinned->length, 1);
    EXPECT_NE(garbage, nullptr);
    own.run_cycle();
    EXPECT_EQ(garbage, nullptr);
    expect_list(own, root, beyond_budget);
  }
}

TEST_P(TenuringInPlace, ClearsNoReferenceWhenAFinalizersObjectsOutrunTheBudget) {
  TestHeap own(budgeted_heap(1));
  Object* const list = new_list(own, beyond_budget);
  Object*& weak = own.root(own.new_reference(Strength::weak, list));
  Object*& finalizer = own.root(own.new_reference(Strength::final, list));
  own.collect(CollectionKind::young);
  ASSERT_EQ(own.heap.statistics().tenured_in_place, 1);
  EXPECT_EQ(own.get(weak, "referent"), list);
  EXPECT_TRUE(own.take_pending_references().empty());
  own.run_cycle();
  EXPECT_EQ(own.take_pending_references(), (std::vector{finalizer, weak}));
  expect_list(own, list, beyond_budget);
}

TEST_P(TenuringInPlace, KeepsAllThroughAMarkingInProgress) {
  TestHeap own(budgeted_heap(1));
  own.begin_marking();
  Object*& list = own.root(new_list(own, beyond_budget));
  own.collect(CollectionKind::young);
  ASSERT_EQ(own.heap.statistics().tenured_in_place, 1);
  own.finish_marking();
  own.sweep();
  own.collect(CollectionKind::young);
  expect_list(own, list, beyond_budget);
  list = nullptr;
  own.run_cycle();
  EXPECT_EQ(own.heap.statistics().used(), 0);
}

TEST_P(TenuringInPlace, MakesTheNextNurseriesSmallEnoughToEvacuate) {
  TestHeap own(budgeted_heap(1));
  Object*& kept = own.root(nullptr);
  int64_t tenured_at_first = 0;
  for (int round = 0; round < 8; ++round) {
    kept = nullptr;
    for (int count = 0; Object* node = own.try_allocate(own.node_class, own.node_class->instance_size);
         ++count) {
      if (count % 2 == 0) own.set(node, "left", std::exchange(kept, node));
    }
    own.collect(CollectionKind::young);
    if (round == 2) tenured_at_first = own.heap.statistics().tenured_in_place;
  }
  EXPECT_GT(tenured_at_first, 0);
  EXPECT_EQ(own.heap.statistics().tenured_in_place, tenured_at_first);
}

TEST_P(TenuringInPlace, FollowsMoreStoresThanCanBeRemembered) {
  constexpr int32_t length = 2 * RememberedSlots::capacity;
  Object* const array = world.root(world.new_array(world.object_array_class, length));
  Object* const node = world.new_node(1);
  for (int32_t index = 0; index < length; ++index) world.barrier.store(array->element_slot(index), node);
  EXPECT_EQ(world.heap.allocate(world.buffer, sizeof(Object), false).object, nullptr);
  world.collect(CollectionKind::young);
  EXPECT_EQ(world.barrier.load(array->element_slot(length - 1)), node);
  EXPECT_EQ(TestHeap::number_of(node), 1);

  world.barrier.store(array->element_slot(0), world.new_node(2));
  world.collect(CollectionKind::young);
  EXPECT_EQ(world.heap.statistics().tenured_in_place, 1);
  EXPECT_EQ(TestHeap::number_of(world.barrier.load(array->element_slot(0))), 2);
}

}  // namespace
}  // namespace fermata::vm
