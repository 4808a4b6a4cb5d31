// The old generation: marking behind the snapshot barrier, sweeping, compaction and class unloading.
#include <functional>
#include <set>

#include "test_heap.hpp"

namespace fermata::vm {
namespace {

FERMATA_HEAP_SUITE(Marking);

TEST_P(Marking, FreesTheDeadAndMovesNothing) {
  Object *&live = world.root(world.new_node(1, world.new_node(2))), *&doomed = world.root(world.new_node(3));
  world.set(doomed, "left", world.new_node(4, doomed, world.new_array(world.byte_array_class, large_length)));
  world.collect(CollectionKind::tenuring);
  Object *const place = live, *&watch = world.weak_root(std::exchange(doomed, nullptr));
  world.run_cycle();
  EXPECT_EQ(watch, nullptr);
  EXPECT_EQ(live, place);
  EXPECT_EQ(TestHeap::number_of(world.get(live, "left")), 2);
  EXPECT_EQ(world.heap.statistics().old.used, 2 * world.node_class->instance_size);
  EXPECT_EQ(world.heap.statistics().concurrent.count, 1);
}

// The program moves the only reference to an object from a slot that the marker has yet to see into a root,
// which it will not look at again.
TEST_P(Marking, FindsAnObjectWhoseLastSlotIsOverwritten) {
  Object* const nothing = world.root(world.new_instance(world.node_class, true));
  const std::function<void(HeapSlot*)> ways[] = {
      [&](HeapSlot* slot) { world.barrier.store(slot, nullptr); },
      [&](HeapSlot* slot) { world.barrier.store_volatile(slot, nullptr); },
      [&](HeapSlot* slot) { world.barrier.compare_and_exchange(slot, world.barrier.load(slot), nullptr); },
      [&](HeapSlot* slot) { world.barrier.copy(slot, TestHeap::slot_of(nothing, "left"), 1); }};
  for (const auto& overwrite : ways) {
    for (const int32_t length : {1, large_length}) {
      Object*& holder = world.root(world.new_node(1, world.new_array(world.byte_array_class, length)));
      world.collect(CollectionKind::young);
      world.begin_marking();
      Object* const hidden = world.root(world.get(holder, "left"));
      Object*& watch = world.weak_root(hidden);
      overwrite(TestHeap::slot_of(holder, "left"));
      world.finish_marking();
      world.sweep();
      EXPECT_EQ(watch, hidden);
    }
  }
}

TEST_P(Marking, KeepsWhatDiesMeanwhileUntilTheNextCycle) {
  Object*& holder = world.root(world.new_node(1, world.new_node(2)));
  world.collect(CollectionKind::young);
  Object*& watch = world.weak_root(world.get(holder, "left"));
  world.begin_marking();
  world.set(holder, "left", nullptr);
  world.finish_marking();
  world.sweep();
  EXPECT_NE(watch, nullptr);
  world.run_cycle();
  EXPECT_EQ(watch, nullptr);
}

TEST_P(Marking, KeepsWhatOnlyAYoungObjectRefersTo) {
  Object*& root = world.root(world.new_node(1));
  world.collect(CollectionKind::young);
  Object*& watch = world.weak_root(root);
  root = world.new_node(2, root);
  world.begin_marking();
  world.finish_marking();
  world.sweep();
  EXPECT_NE(watch, nullptr);
  EXPECT_EQ(watch, world.get(root, "left"));
}

TEST_P(Marking, KeepsWhatBecomesOldMeanwhile) {
  world.begin_marking();
  Object*& root = world.root(world.new_node(1, world.new_array(world.byte_array_class, large_length),
                                            world.new_instance(world.node_class, true)));
  world.collect(CollectionKind::tenuring);
  const size_t used = world.heap.statistics().old.used;
  world.finish_marking();
  world.sweep();
  EXPECT_EQ(world.heap.statistics().old.used, used);
  EXPECT_EQ(world.get(root, "left")->length, large_length);
}

TEST_P(Marking, KeepsWhatIsPromotedIntoAHoleOfARegionThatIsBeingMarked) {
  Object*& holder = world.root(world.new_node(1));
  world.begin_marking();
  world.set(holder, "left", world.new_node(2));
  world.collect(CollectionKind::young);
  Object* const promoted = world.get(holder, "left");
  ASSERT_EQ(promoted->address<char>(0), holder->address<char>(world.node_class->instance_size));
  world.finish_marking();
  world.sweep();
  EXPECT_EQ(world.heap.statistics().old.used, 2 * world.node_class->instance_size);
}

TEST_P(Marking, AsksForHelpOnlyWhileTheOldGenerationGrowsFasterThanItIsMarked) {
  Object*& list = world.root(nullptr);
  for (int count = 0; count < 10'000; ++count) list = world.new_node(count, list);
  world.begin_marking();
  size_t promoted = 0;
  for (; world.heap.assist_nanoseconds() == 0; promoted += mib) {
    world.root(world.new_array(world.byte_array_class, mib));
    world.collect(CollectionKind::young);
  }
  EXPECT_GT(promoted, small_heap.max_size / 4);
  EXPECT_LT(promoted, small_heap.max_size / 2);
  EXPECT_TRUE(world.heap.help_cycle(world, no_deadline));
  EXPECT_EQ(world.heap.assist_nanoseconds(), 0);
  EXPECT_TRUE(world.try_to_finish_marking());
}

TEST_P(Marking, IsAbandonedForAFullCollection) {
  Object*& root = world.root(world.new_node(1));
  world.collect(CollectionKind::young);
  world.begin_marking();
  world.heap.mark();
  Object*& watch = world.weak_root(std::exchange(root, nullptr));
  world.collect(CollectionKind::full);
  EXPECT_FALSE(world.barrier.is_marking());
  EXPECT_EQ(watch, nullptr);
  world.sweep();
  EXPECT_EQ(world.heap.statistics().concurrent.count, 0);
}

TEST_P(Marking, IsDueOnceTheOldGenerationHasGrown) {
  while (world.heap.statistics().old.used <= small_heap.initial_size) {
    EXPECT_FALSE(world.heap.is_cycle_due());
    world.root(world.new_array(world.byte_array_class, mib));
    world.collect(CollectionKind::young);
  }
  EXPECT_TRUE(world.heap.is_cycle_due());
  world.run_cycle();
  EXPECT_FALSE(world.heap.is_cycle_due());
}

TEST_P(Marking, UnloadsAGroupOnceNoInstanceOrMirrorOfItIsLeft) {
  ClassGroup& group = world.class_groups.add();
  Class *one = world.define_class("One", world.object_class, {}, &group),
        *other = world.define_class("Other", world.object_class, {}, &group);
  Object* const mirror = world.new_mirror(other);
  Object*& root = world.root(world.new_instance(one));
  world.collect(CollectionKind::full);
  root = mirror;
  world.run_cycle();
  EXPECT_TRUE(world.unloaded_classes.empty());
  root = nullptr;
  world.run_cycle();
  EXPECT_EQ(world.unloaded_classes, (std::vector<std::string>{"One", "Other"}));
  EXPECT_EQ(world.class_groups.size(), 1);
}

TEST_P(Marking, UnloadsAClassInTheStopAndFreesItInTheSweep) {
  struct Witness : MethodAttachment {
    explicit Witness(bool& flag) : is_freed(flag) {}
    ~Witness() override { is_freed = true; }
    bool& is_freed;
  };
  bool is_freed = false;
  std::atomic<size_t> charged = 100;
  Class* klass = world.define_class("Doomed", world.object_class, {}, &world.class_groups.add());
  klass->link_records = std::make_unique<Witness>(is_freed);
  klass->metaspace_charge = {charged, charged};
  klass->methods = std::vector<Method>(1);
  const uint64_t number = MethodId::of(klass->methods[0]);
  const uint32_t id = klass->id;

  world.begin_marking();
  world.finish_marking();
  EXPECT_FALSE(is_class_id(id));
  EXPECT_EQ(MethodId::find(number), nullptr);
  EXPECT_EQ(charged, 0);
  EXPECT_FALSE(is_freed);
  world.sweep();
  EXPECT_TRUE(is_freed);
}

TEST_P(Marking, KeepsAGroupThatIsBornMeanwhile) {
  world.begin_marking();
  world.define_class("Late", world.object_class, {}, &world.class_groups.add());
  world.finish_marking();
  EXPECT_TRUE(world.unloaded_classes.empty());
}

FERMATA_HEAP_SUITE(Sweeping);

TEST_P(Sweeping, LetsPromotionUseEachHoleForAnObjectThatFitsIt) {
  for (const int32_t length : {200, 900, 3000, 10'000}) {
    TestHeap own;
    constexpr int count = 60;
    std::vector<Object**> roots(count);
    for (Object**& root : roots) root = &own.root(own.new_array(own.byte_array_class, length));
    own.collect(CollectionKind::young);
    std::ranges::sort(roots, {}, [](Object** root) { return *root; });
    std::set<uintptr_t> regions;
    for (Object** root : roots) regions.insert(reinterpret_cast<uintptr_t>(*root) / Region::size);
    for (int index = 1; index < count; index += 3) *roots[index] = nullptr;
    own.run_cycle();

    for (int index = 1; index < count; index += 3)
      *roots[index] = own.new_array(own.byte_array_class, length);
    own.collect(CollectionKind::young);
    for (Object** root : roots)
      EXPECT_TRUE(regions.contains(reinterpret_cast<uintptr_t>(*root) / Region::size)) << length;
  }
}

TEST_P(Sweeping, JoinsTheRunsOfNeighbouringLargeObjects) {
  std::array<Object**, 4> roots{};
  for (Object**& root : roots) root = &world.root(world.new_array(world.byte_array_class, large_length));
  world.collect(CollectionKind::young);
  Object* const first = *roots[0];
  for (const size_t index : {0, 2, 1}) {
    *roots[index] = nullptr;
    world.run_cycle();
  }
  EXPECT_EQ(world.new_array(world.byte_array_class, 3 * large_length), first);
}

TEST_P(Sweeping, SparesWhatIsPromotedAfterMarkingHasEnded) {
  world.root(world.new_node(1));
  world.collect(CollectionKind::young);
  world.begin_marking();
  world.finish_marking();
  Object*& late = world.root(world.new_node(2));
  Object*& string = world.interned(late);
  world.collect(CollectionKind::young);
  world.sweep();
  EXPECT_EQ(string, late);
  EXPECT_EQ(world.heap.statistics().old.used, 2 * world.node_class->instance_size);
}

TEST_P(Sweeping, DropsDeadInternedStrings) {
  Object *&dead = world.interned(world.new_node(1)), *&live = world.interned(world.root(world.new_node(2)));
  world.collect(CollectionKind::young);
  EXPECT_NE(dead, nullptr);
  world.run_cycle();
  EXPECT_EQ(dead, nullptr);
  EXPECT_EQ(TestHeap::number_of(live), 2);
}

FERMATA_HEAP_SUITE(Compacting);

// Fills several regions with byte arrays that know their index, and then keeps only a few in each.
constexpr int32_t filled_count = 4000, kept_one_in = 50, filler_length = 200;

Object*& fragment(TestHeap& world) {
  Object*& all = world.root(world.new_array(world.object_array_class, filled_count));
  for (int32_t index = 0; index < filled_count; ++index) {
    Object* filler = world.new_array(world.byte_array_class, filler_length);
    *filler->elements<int32_t>() = index;
    world.barrier.store(all->element_slot(index), filler);
  }
  world.collect(CollectionKind::young);
  for (int32_t index = 0; index < filled_count; ++index) {
    if (index % kept_one_in != 0) world.barrier.store(all->element_slot(index), nullptr);
  }
  return all;
}

size_t count_regions_with_fillers(TestHeap& world, Object* all) {
  std::set<uintptr_t> regions;
  for (int32_t index = 0; index < filled_count; index += kept_one_in) {
    Object* filler = world.barrier.load(all->element_slot(index));
    EXPECT_EQ(*filler->elements<int32_t>(), index);
    regions.insert(reinterpret_cast<uintptr_t>(filler) / Region::size);
  }
  return regions.size();
}

TEST_P(Compacting, PacksSparseRegionsAndUpdatesEveryKindOfReference) {
  Object*& all = fragment(world);
  std::vector<std::array<Object**, 3>> roots;
  for (int32_t index = 0; index < filled_count; index += kept_one_in) {
    Object* filler = world.barrier.load(all->element_slot(index));
    roots.push_back({&world.root(filler), &world.weak_root(filler), &world.interned(filler)});
  }
  world.run_cycle();
  EXPECT_GT(count_regions_with_fillers(world, all), 5);
  world.collect(CollectionKind::full);
  EXPECT_EQ(count_regions_with_fillers(world, all), 1);
  for (size_t kept = 0; kept < roots.size(); ++kept) {
    for (Object** root : roots[kept])
      EXPECT_EQ(*root, world.barrier.load(all->element_slot(kept * kept_one_in)));
  }
}

TEST_P(Compacting, LeavesPinnedArraysWhereTheyAre) {
  Object*& all = fragment(world);
  const size_t regions = count_regions_with_fillers(world, all);
  for (int32_t index = 0; index < filled_count; index += kept_one_in)
    world.pin(world.root(world.barrier.load(all->element_slot(index))));
  world.collect(CollectionKind::thorough);
  EXPECT_EQ(count_regions_with_fillers(world, all), regions);
}

}  // namespace
}  // namespace fermata::vm
