// Soft, weak, final and phantom references, under each kind of collection.
#include "test_heap.hpp"

namespace fermata::vm {
namespace {

FERMATA_HEAP_SUITE(References);

enum class Collecting : uint8_t { young, cycle, full };
constexpr Collecting every_way[] = {Collecting::young, Collecting::cycle, Collecting::full};

// Lets go of the root's object, and collects. For the old generation's collectors, all is made old first.
void drop(TestHeap& world, Object*& root, Collecting way) {
  if (way != Collecting::young) world.collect(CollectionKind::young);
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
  world.collect(CollectionKind::young);
  holder = nullptr;
  world.begin_marking();
  world.heap.mark();
  holder = world.barrier.load_referent(gotten);
  EXPECT_NE(world.barrier.peek_at_referent(compared), nullptr);
  world.finish_marking();
  EXPECT_EQ(world.get(gotten, "referent"), holder);
  EXPECT_EQ(world.get(compared, "referent"), nullptr);
}

TEST_P(References, ThatAreSoftAndInUseOutliveTheOthersInACrowdedHeap) {
  Object *&used = world.root(world.new_reference(Strength::soft, world.new_node(1))),
         *&unused = world.root(world.new_reference(Strength::soft, world.new_node(2)));
  const auto set_timestamp = [](Object* soft, int64_t time) {
    *soft->address<int64_t>(TestHeap::offset_of(soft->klass(), "timestamp")) = time;
  };
  set_timestamp(unused, -1);
  world.run_cycle();
  EXPECT_NE(world.get(unused, "referent"), nullptr);
  while (world.heap.statistics().used() < small_heap.max_size / 5 * 4) {
    world.root(world.new_array(world.byte_array_class, mib));
    world.collect(CollectionKind::young);
  }
  for (int round = 0; round < 2; ++round) {
    set_timestamp(used, world.heap.soft_clock());
    world.run_cycle();
  }
  EXPECT_NE(world.get(used, "referent"), nullptr);
  EXPECT_EQ(world.get(unused, "referent"), nullptr);
}

// A marking whose stop has begun to clear more references to one dead object than it could finish.
class Decision {
 public:
  static constexpr size_t count = 2000;

  explicit Decision(TestHeap& world) : referent(world.root(world.new_node(1, world.new_node(2)))) {
    for (Object**& reference : references)
      reference = &world.root(world.new_reference(Strength::weak, referent));
    world.collect(CollectionKind::young);
    weak_root = &world.weak_root(std::exchange(referent, nullptr));
    world.begin_marking();
    world.heap.mark();
    EXPECT_FALSE(world.try_to_finish_marking());
    for (Object** reference : references) {
      if (world.get(*reference, "referent") != nullptr) undecided = *reference;
    }
  }

  Object*& referent;
  std::array<Object**, count> references{};
  Object** weak_root;
  Object* undecided = nullptr;
};

TEST_P(References, AreAllClearedAsSoonAsOneIs) {
  const Decision decision(world);
  ASSERT_NE(decision.undecided, nullptr);
  EXPECT_EQ(world.barrier.load_referent(decision.undecided), nullptr);
  for (Object** reference : decision.references)
    ASSERT_EQ(world.barrier.peek_at_referent(*reference), nullptr);
  world.finish_marking();
  EXPECT_EQ(world.take_pending_references().size(), Decision::count);
  EXPECT_EQ(*decision.weak_root, nullptr);
}

TEST_P(References, AreAllClearedAlthoughAWeakRootRevivesTheirReferent) {
  const Decision decision(world);
  decision.referent = world.barrier.keep_alive(*decision.weak_root);
  Object*& made_since = world.root(world.new_reference(Strength::weak, world.get(decision.referent, "left")));
  world.collect(CollectionKind::young);
  EXPECT_NE(world.barrier.load_referent(made_since), nullptr);
  world.finish_marking();
  world.sweep();
  EXPECT_EQ(world.take_pending_references().size(), Decision::count);
  EXPECT_EQ(*decision.weak_root, decision.referent);
  EXPECT_EQ(TestHeap::number_of(world.get(made_since, "referent")), 2);
}

TEST_P(References, ThatTheProgramClearsAreNotNotified) {
  const Decision decision(world);
  world.set(decision.undecided, "referent", nullptr);
  world.finish_marking();
  EXPECT_EQ(world.take_pending_references().size(), Decision::count - 1);
  EXPECT_EQ(world.get(decision.undecided, "discovered"), nullptr);
}

TEST_P(References, AreEachNotifiedOnceWhenAFullCollectionOvertakesTheirClearing) {
  const Decision decision(world);
  world.collect(CollectionKind::full);
  EXPECT_EQ(world.take_pending_references().size(), Decision::count);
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
