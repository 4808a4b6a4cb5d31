// Soft, weak, final and phantom references, under each kind of collection.
#include "test_heap.hpp"

namespace fermata::vm {
namespace {

FERMATA_HEAP_SUITE(References);

enum class Collecting : uint8_t { young, cycle, full };
constexpr Collecting every_way[] = {Collecting::young, Collecting::cycle, Collecting::full};

// Lets go of the root's object, and collects. For the old generation's collectors, all is made old first.
void drop(TestHeap& world, Object*& root, Collecting way) {
  if (way != Collecting::young) world.collect(CollectionKind::tenuring);
  root = nullptr;
  if (way == Collecting::cycle) return world.run_cycle();
  world.collect(way == Collecting::young ? CollectionKind::young : CollectionKind::full);
}

TEST_P(References, AreClearedAndNotifiedOnlyOnceTheirReferentsDie) {
  for (const Collecting way : every_way) {
    for (const Strength strength : {Strength::weak, Strength::phantom}) {
      Object *&live = world.root(world.new_node(1)), *&dying = world.root(world.new_node(2));
      Object*& kept = world.root(world.new_reference(strength, live));
      Object*& cleared = world.root(world.new_reference(strength, dying));
      drop(world, dying, way);
      EXPECT_EQ(world.get(kept, "referent"), live);
      EXPECT_EQ(world.get(cleared, "referent"), nullptr);
      EXPECT_EQ(world.take_pending_references(), std::vector{cleared});
    }
  }
}

TEST_P(References, ThatAreDeadThemselvesAreNotNotified) {
  for (const Collecting way : every_way) {
    Object* referent = world.new_node(1);
    drop(world, world.root(world.new_node(2, referent, world.new_reference(Strength::weak, referent))), way);
    EXPECT_TRUE(world.take_pending_references().empty());
  }
}

TEST_P(References, ThatAreSoftLastUntilTheLastResort) {
  Object*& soft = world.root(world.new_reference(Strength::soft, world.new_node(1)));
  for (const Collecting way : every_way) drop(world, world.root(nullptr), way);
  EXPECT_EQ(TestHeap::number_of(world.get(soft, "referent")), 1);
  world.collect(CollectionKind::last_resort);
  EXPECT_EQ(world.get(soft, "referent"), nullptr);
  EXPECT_EQ(world.take_pending_references(), std::vector{soft});
}

TEST_P(References, ToAFinalizableObjectAreClearedWeakBeforeAndPhantomAfterItsFinalizer) {
  for (const Collecting way : every_way) {
    Object*& object = world.root(world.new_node(1, world.new_node(2)));
    Object*& weak = world.root(world.new_reference(Strength::weak, object));
    Object*& finalizer = world.root(world.new_reference(Strength::final, object));
    Object*& phantom = world.root(world.new_reference(Strength::phantom, object));
    drop(world, object, way);
    EXPECT_EQ(world.get(weak, "referent"), nullptr);
    EXPECT_EQ(TestHeap::number_of(world.get(world.get(finalizer, "referent"), "left")), 2);
    EXPECT_EQ(world.get(phantom, "referent"), world.get(finalizer, "referent"));
    EXPECT_EQ(world.take_pending_references(), (std::vector{finalizer, weak}));

    world.collect(CollectionKind::full);
    EXPECT_TRUE(world.take_pending_references().empty()) << "a finalizer runs only once";
    world.set(finalizer, "referent", nullptr);
    world.collect(CollectionKind::full);
    EXPECT_EQ(world.take_pending_references(), std::vector{phantom});
  }
}

TEST_P(References, KeepAReferentThatTheProgramGetsDuringMarking) {
  Object*& holder = world.root(world.new_node(0, world.new_node(1), world.new_node(2)));
  Object*& gotten = world.root(world.new_reference(Strength::weak, world.get(holder, "left")));
  Object*& compared = world.root(world.new_reference(Strength::weak, world.get(holder, "right")));
  world.collect(CollectionKind::tenuring);
  holder = nullptr;
  world.begin_marking();
  world.heap.scan_young_roots();
  world.heap.mark();
  holder = world.barrier.load_referent(gotten);
  EXPECT_NE(world.barrier.load(referent_slot(compared)), nullptr);  // As Reference.refersTo does.
  world.finish_marking();
  EXPECT_EQ(world.get(gotten, "referent"), holder);
  EXPECT_EQ(world.get(compared, "referent"), nullptr);
}

TEST_P(References, ThatArePendingAreKeptAndFollowedWhenTheyMove) {
  Object*& root = world.root(world.new_reference(Strength::weak, world.new_node(1)));
  Object*& watch = world.weak_root(root);
  world.collect(CollectionKind::young);
  for (const Collecting way : every_way) drop(world, root, way);
  ASSERT_NE(watch, nullptr);
  EXPECT_EQ(world.take_pending_references(), std::vector{watch});
}

}  // namespace
}  // namespace fermata::vm
