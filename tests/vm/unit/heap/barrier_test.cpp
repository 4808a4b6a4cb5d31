// The encoding of references, and what each access of the barrier leaves in the heap.
#include <numeric>

#include "test_heap.hpp"

namespace fermata::vm {
namespace {

template <typename T>
concept CanBeReadDirectly = requires(Object object) {
  object.address<T>(0);
}
|| requires(Object object) { object.elements<T>(); };

static_assert(CanBeReadDirectly<int64_t> && CanBeReadDirectly<Class*>);
static_assert(!CanBeReadDirectly<Object*> && !CanBeReadDirectly<const Object*> &&
              !CanBeReadDirectly<Object* const>);
static_assert(!CanBeReadDirectly<Ref> && !CanBeReadDirectly<HeapSlot> &&
              !CanBeReadDirectly<CompressedReference> && !CanBeReadDirectly<WideReference>);
static_assert(!std::is_convertible_v<HeapSlot*, Object**> && !std::is_convertible_v<Object**, HeapSlot*>);

template <typename T>
concept CanBeIndexed = requires(T* pointer) {
  pointer + 1;
};

static_assert(CanBeIndexed<Object*> && !CanBeIndexed<HeapSlot>);

FERMATA_HEAP_SUITE(Access);

TEST_P(Access, ZeroedMemoryIsNull) {
  EXPECT_EQ(world.get(world.new_instance(world.node_class), "left"), nullptr);
}

TEST_P(Access, LoadsWhatWasStored) {
  Object *holder = world.new_node(1), *one = world.new_node(2), *other = world.new_node(3);
  HeapSlot* slot = TestHeap::slot_of(holder, "left");
  world.barrier.store(slot, one);
  EXPECT_EQ(world.barrier.load_volatile(slot), one);
  world.barrier.store_volatile(slot, other);
  EXPECT_EQ(world.barrier.load(slot), other);
  EXPECT_EQ(world.get(holder, "right"), nullptr);
  EXPECT_EQ(TestHeap::number_of(holder), 1);
}

TEST_P(Access, ExchangesOnlyWhatWasExpected) {
  Object *one = world.new_node(1), *other = world.new_node(2);
  HeapSlot* slot = TestHeap::slot_of(world.new_node(3, one), "left");
  EXPECT_EQ(world.barrier.compare_and_exchange(slot, other, nullptr), one);
  EXPECT_EQ(world.barrier.load(slot), one);
  EXPECT_EQ(world.barrier.compare_and_exchange(slot, one, other), one);
  EXPECT_EQ(world.barrier.load(slot), other);
}

TEST_P(Access, GivesAnElementFourBytesIfItIsCompressed) {
  EXPECT_EQ(object_size(world.new_array(world.object_array_class, 10)), std::get<0>(GetParam()) ? 56 : 96);
}

TEST_P(Access, CopiesOverlappingRangesAsIfThroughABuffer) {
  constexpr int32_t length = 24;
  Object* const young = world.new_array(world.object_array_class, length);
  Object* const old = world.new_array(world.object_array_class, large_length);
  std::vector<Object*> nodes(length);
  for (Object*& node : nodes) node = world.new_node(0);
  for (int32_t from = 0; from < length; ++from) {
    for (int32_t to = 0; to < length; ++to) {
      const int32_t count = length - std::max(from, to);
      std::vector<Object*> expected = nodes;
      std::copy_n(nodes.begin() + from, count, expected.begin() + to);
      for (Object* array : {young, old}) {
        for (int32_t index = 0; index < length; ++index)
          world.barrier.store(array->element_slot(index), nodes[index]);
        world.barrier.copy(array->element_slot(to), array->element_slot(from), count);
        for (int32_t index = 0; index < length; ++index)
          ASSERT_EQ(world.barrier.load(array->element_slot(index)), expected[index]) << from << " to " << to;
      }
    }
  }
}

TEST_P(Access, CopiesEveryFieldAndNothingOfTheHeader) {
  const Class* klass = world.define_class("Mixed", world.node_class,
                                          {{"a", "S"}, {"b", "[I"}, {"c", "D"}, {"d", "I"}, {"e", "Z"}});
  Object *original = world.new_instance(klass), *copy = world.new_instance(klass), *held = world.new_node(1);
  // The primitives look like no address, in either encoding.
  uint8_t* const bytes = original->address<uint8_t>(Object::fields_offset);
  std::iota(bytes, original->address<uint8_t>(klass->instance_size), 1);
  for_each_slot(original, [&](HeapSlot* slot) { world.barrier.initialize(slot, held); });
  original->lock_word = 8;
  world.barrier.copy_fields(copy, original);
  EXPECT_TRUE(std::equal(bytes, original->address<uint8_t>(klass->instance_size),
                         copy->address<uint8_t>(Object::fields_offset)));
  EXPECT_EQ(world.get(copy, "b"), held);
  EXPECT_EQ(copy->lock_word, 0);
}

class Scrambling : public testing::Test {
 protected:
  // What code that takes the slot for a plain pointer gets.
  static Object*& bypass(Object* node) {
    return *reinterpret_cast<Object**>(TestHeap::slot_of(node, "left"));
  }
  static uint32_t use(const volatile Object* object) { return object->class_id; }

  const ChosenEncoding encoding{{.is_scrambled = true}};
  TestHeap world;
};

TEST_F(Scrambling, CrashesALoadThatBypassesTheBarrier) {
  Object* holder = world.new_node(1, world.new_node(2));
  EXPECT_EQ(use(world.get(holder, "left")), world.node_class->id);
  EXPECT_DEATH(use(bypass(holder)), "");
}

TEST_F(Scrambling, CrashesTheLoadAfterAStoreThatBypassedIt) {
  Object* holder = world.root(world.new_node(1));
  bypass(holder) = world.new_node(2);
  EXPECT_DEATH(use(world.get(holder, "left")), "");
  EXPECT_DEATH(world.collect(CollectionKind::young), "held by a Node, is no object");
}

TEST_F(Scrambling, IsWhatMakesABypassCrash) {
  reference_encoding.is_scrambled = false;
  EXPECT_EQ(use(bypass(world.new_node(1, world.new_node(2)))), world.node_class->id);
}

}  // namespace
}  // namespace fermata::vm
