// Faults that the verifier must find, and misuse that an assertion must.
#include "test_heap.hpp"

namespace fermata::vm {
namespace {

FERMATA_HEAP_SUITE(Verifying);

TEST_P(Verifying, FindsAStoreThatWasNotRemembered) {
  Object*& old = world.root(world.new_node(1));
  world.collect(CollectionKind::young);
  store_without_barrier(TestHeap::slot_of(old, "left"), world.new_node(2));
  EXPECT_DEATH(world.collect(CollectionKind::young),
               "held by a Node, is young, in a slot that is not remembered");
}

TEST_P(Verifying, FindsARootThatACollectionWasNotShown) {
  Object* const stale = world.new_node(1);
  world.collect(CollectionKind::young);
  world.root(stale);
  EXPECT_DEATH(world.collect(CollectionKind::young), "held by a root, is no object");
}

TEST_P(Verifying, FindsAReferenceToAFreedObject) {
  Object *&holder = world.root(world.new_node(1)), *const freed = world.new_instance(world.node_class, true);
  world.collect(CollectionKind::full);
  world.set(holder, "left", freed);
  EXPECT_DEATH(world.collect(CollectionKind::young), "held by a Node, is no object");
}

TEST_P(Verifying, FindsADamagedHeader) {
  world.root(world.new_node(1))->class_id += Object::alignment;
  EXPECT_DEATH(world.collect(CollectionKind::young), "has a bad header");
}

TEST_P(Verifying, FindsAnObjectThatWasHiddenFromTheMarker) {
  Object*& holder = world.root(world.new_node(1, world.new_node(2)));
  world.collect(CollectionKind::young);
  world.begin_marking();
  world.root(world.get(holder, "left"));
  store_without_barrier(TestHeap::slot_of(holder, "left"), nullptr);
  EXPECT_DEATH(world.finish_marking(), "held by a root, is live, but not marked");
}

FERMATA_HEAP_SUITE(Preconditions);

TEST_P(Preconditions, NeedAStopToWalkTheYoungGeneration) {
  Census census = world.heap.begin_census(world.node_class);
  EXPECT_DEATH(census.finish([](Object*) {}), "not checked::is_world_stopped");
}

TEST_P(Preconditions, NeedAStopToCollectOrToBeginMarking) {
  EXPECT_DEATH(world.heap.collect(CollectionKind::young, world), "not checked::is_world_stopped");
  EXPECT_DEATH(world.heap.begin_marking(world), "not checked::is_world_stopped");
}

TEST_P(Preconditions, ForbidAllocationDuringAStop) {
  world.during_stop([&] { EXPECT_DEATH(world.new_node(1), "not !checked::is_in_stop"); });
}

TEST_P(Preconditions, ForbidACycleBeforeTheLastIsSwept) {
  world.begin_marking();
  world.finish_marking();
  EXPECT_DEATH(world.begin_marking(), "Phase::idle");
}

}  // namespace
}  // namespace fermata::vm
