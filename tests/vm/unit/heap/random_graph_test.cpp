// Seeded random programs change a heap and a model of it alike, among collections of every kind.
#include <map>
#include <random>
#include <thread>

#include "test_heap.hpp"

namespace fermata::vm {
namespace {

// It lies in an object's lock word. 0 stands for null.
using Id = uint32_t;

Id id_of(const Object* object) { return object != nullptr ? object->lock_word : 0; }

size_t count_slots(const Object* object) {
  const Class* klass = object->klass();
  return klass->shape == Shape::reference_array ? object->length : klass->reference_offsets.size();
}

HeapSlot* nth_slot(Object* object, size_t index) {
  const Class* klass = object->klass();
  return klass->shape == Shape::reference_array ? object->element_slot(index)
                                                : object->slot_at(klass->reference_offsets[index]);
}

class RandomProgram {
 public:
  // With `uses_threads`, markers run beside the program and helpers share young collections. Without, the
  // seed decides everything.
  RandomProgram(uint32_t seed, bool uses_threads)
      : random_(seed), uses_threads_(uses_threads), world_(settings_for(uses_threads)) {
    for (Variable& variable : variables_) variable.root = &world_.root(nullptr);
    for (Variable& variable : weak_variables_) variable.root = &world_.weak_root(nullptr);
  }

  void run(int steps) {
    for (int step = 0; step < steps && !testing::Test::HasFailure(); ++step) {
      const size_t choice = below(1000);
      if (choice < 400) {
        allocate();
      } else if (choice < 850) {
        store();
      } else if (choice < 900) {
        assign(any_variable(), any_object());
      } else if (choice < 930) {
        copy_elements();
      } else if (choice < 970) {
        use_weak_variable();
      } else if (choice < 975) {
        below(4) == 0 ? collect_after_burst() : make_garbage();
      } else if (choice < 990) {
        advance_cycle();
      } else {
        collect(any_kind());
      }
    }
    collect(CollectionKind::thorough);
    const HeapStatistics totals = world_.heap.statistics();
    EXPECT_GT(totals.young.count, 0);
    EXPECT_GT(totals.concurrent.count, 0);
    EXPECT_GT(totals.tenured_in_place, 0);
    EXPECT_GT(defragmenting_steps_, 0);
    EXPECT_GT(most_reached_, 10 * variable_count);
  }

 private:
  static constexpr size_t variable_count = 16;
  enum class Phase : uint8_t { idle, begun, marking, marked, defragmenting };

  struct Variable {
    Object** root = nullptr;
    Id id = 0;
  };
  struct Modelled {
    const Class* klass;
    std::vector<Id> slots;
  };

  static HeapSettings settings_for(bool uses_threads) {
    HeapSettings settings = small_heap;
    // A small budget, so that some evacuations are undone.
    settings.least_nursery_size = 0;
    settings.pause_goal_nanoseconds = 120'000;
    settings.most_scavengers = uses_threads ? 3 : 1;
    settings.always_shares = uses_threads;
    settings.always_defragments = true;
    return settings;
  }

  size_t below(size_t bound) { return random_() % bound; }
  Variable& any_variable() { return variables_[below(variable_count)]; }
  static void assign(Variable& variable, Object* object) {
    variable = {variable.root, id_of(*variable.root = object)};
  }

  CollectionKind any_kind() {
    constexpr CollectionKind rare[] = {CollectionKind::full, CollectionKind::thorough};
    return below(6) != 0 ? CollectionKind::young : rare[below(std::size(rare))];
  }

  // By a short walk from a variable.
  Object* any_object() {
    Object* object = *any_variable().root;
    for (size_t hops = below(6); hops != 0 && object != nullptr; --hops) {
      const size_t count = count_slots(object);
      Object* next = count == 0 ? nullptr : world_.barrier.load(nth_slot(object, below(count)));
      if (next != nullptr) object = next;
    }
    return object;
  }

  void allocate() {
    const size_t choice = below(100);
    const Class* klass = choice < 60   ? world_.node_class
                         : choice < 90 ? world_.object_array_class
                                       : world_.byte_array_class;
    const bool is_array = klass != world_.node_class;
    const size_t length =
        below(100) == 0 ? (large_object_threshold >> klass->element_shift) + below(100) : below(20);
    const size_t size = is_array ? klass->array_size(length) : klass->instance_size;
    const bool pinned = !is_array && below(20) == 0;
    Object* object = world_.try_allocate(klass, size, pinned);
    if (object == nullptr) {
      collect(CollectionKind::young);
      object = world_.try_allocate(klass, size, pinned);
    }
    ASSERT_NE(object, nullptr);
    const auto id = static_cast<Id>(model_.size());
    object->lock_word = id;
    if (is_array) {
      object->length = static_cast<int32_t>(length);
    } else {
      TestHeap::number_of(object) = id;
    }
    model_.push_back({klass, std::vector<Id>(count_slots(object))});
    // It usually takes over what its variable held, so that the graph grows.
    Variable& variable = any_variable();
    if (model_.back().slots.empty()) return store_into(any_object(), object);
    store_into(object, *variable.root);
    assign(variable, object);
  }

  // Enough to take the nursery beyond its least size.
  void make_garbage() {
    constexpr int32_t length = 8 * kib;
    for (size_t made = 0; made < Region::size; made += length) {
      Object* array =
          world_.try_allocate(world_.byte_array_class, world_.byte_array_class->array_size(length));
      if (array != nullptr) array->length = length;
    }
  }

  // More survivors than the budget allows, which are no part of the model.
  void collect_after_burst() {
    constexpr int length = 10'000;
    for (int count = 0; count < length; ++count) {
      Object* node = world_.try_allocate(world_.node_class, world_.node_class->instance_size);
      if (node != nullptr) world_.set(node, "left", std::exchange(burst_, node));
    }
    collect(CollectionKind::young);
    burst_ = nullptr;
  }

  void store() {
    Object* holder = any_object();
    store_into(holder, below(10) == 0 ? nullptr : any_object());
  }

  void store_into(Object* holder, Object* value) {
    if (holder == nullptr || model_[id_of(holder)].slots.empty()) return;
    const size_t index = below(count_slots(holder));
    HeapSlot* const slot = nth_slot(holder, index);
    const Barrier& barrier = world_.barrier;
    switch (below(3)) {
      case 0: barrier.store(slot, value); break;
      case 1: barrier.store_volatile(slot, value); break;
      default: barrier.compare_and_exchange(slot, barrier.load(slot), value);
    }
    model_[id_of(holder)].slots[index] = id_of(value);
  }

  void copy_elements() {
    Object *from = any_object(), *to = any_object();
    for (const Object* array : {from, to}) {
      if (array == nullptr || array->klass() != world_.object_array_class) return;
    }
    const size_t count = below(std::min(from->length, to->length) + 1);
    const size_t from_index = below(from->length - count + 1), to_index = below(to->length - count + 1);
    world_.barrier.copy(to->element_slot(to_index), from->element_slot(from_index), count);
    const std::vector<Id> source = model_[id_of(from)].slots;
    std::copy_n(source.data() + from_index, count, model_[id_of(to)].slots.data() + to_index);
  }

  // Reading one may revive an object that nothing else reaches.
  void use_weak_variable() {
    Variable& weak = weak_variables_[below(variable_count)];
    if (*weak.root == nullptr || below(2) == 0) return assign(weak, any_object());
    Object* revived = world_.barrier.keep_alive(*weak.root);
    store_into(any_object(), revived);
  }

  void advance_cycle() {
    markers_ = {};
    switch (phase_) {
      case Phase::idle:
        world_.begin_marking();
        phase_ = Phase::begun;
        break;
      case Phase::begun:
        if (uses_threads_) {
          for (std::jthread& marker : markers_) marker = std::jthread([this] { world_.heap.mark(); });
        } else {
          world_.heap.mark();
        }
        phase_ = Phase::marking;
        break;
      case Phase::marking:
        world_.finish_marking();
        phase_ = Phase::marked;
        break;
      case Phase::marked:
        world_.sweep();
        world_.begin_defragmenting();
        if (uses_threads_) markers_[0] = std::jthread([this] { world_.heap.search_for_references(); });
        phase_ = Phase::defragmenting;
        compare_with_model(false);
        break;
      case Phase::defragmenting:
        defragmenting_steps_ += world_.heap.is_defragmenting() ? 1 : 0;
        world_.defragment_some();
        if (!world_.heap.is_defragmenting()) phase_ = Phase::idle;
        compare_with_model(false);
    }
  }

  void collect(CollectionKind kind) {
    world_.collect(kind);
    compare_with_model(kind >= CollectionKind::full);
  }

  // After a full collection, the heap must also hold nothing more than the model reaches.
  void compare_with_model(bool is_exact) {
    std::map<Id, Object*> reached;
    std::vector<std::pair<Id, Object*>> pending;
    pending.reserve(variable_count);
    for (const Variable& variable : variables_) pending.emplace_back(variable.id, *variable.root);
    size_t live_bytes = 0;
    while (!pending.empty()) {
      const auto [id, object] = pending.back();
      pending.pop_back();
      ASSERT_EQ(id_of(object), id);
      if (object == nullptr) continue;
      const auto [entry, is_new] = reached.emplace(id, object);
      ASSERT_EQ(entry->second, object) << "there are two copies of " << id;
      if (!is_new) continue;
      ASSERT_EQ(object->klass(), model_[id].klass);
      ASSERT_TRUE(object->klass() != world_.node_class || TestHeap::number_of(object) == id);
      ASSERT_EQ(count_slots(object), model_[id].slots.size());
      for (size_t index = 0; index < count_slots(object); ++index)
        pending.emplace_back(model_[id].slots[index], world_.barrier.load(nth_slot(object, index)));
      live_bytes += object_size(object);
    }
    most_reached_ = std::max(most_reached_, reached.size());
    for (const Variable& weak : weak_variables_) {
      const auto found = reached.find(weak.id);
      if (found == reached.end() && !is_exact) continue;
      ASSERT_EQ(*weak.root, found != reached.end() ? found->second : nullptr);
    }
    // A run of pages is at most a quarter larger than its object, and so is a pinned one with its prefix.
    ASSERT_GE(world_.heap.statistics().used(), live_bytes);
    ASSERT_TRUE(!is_exact || world_.heap.statistics().used() <= live_bytes + live_bytes / 4);
  }

  std::mt19937 random_;
  const bool uses_threads_;
  TestHeap world_;
  Object*& burst_ = world_.root(nullptr);
  std::array<Variable, variable_count> variables_, weak_variables_;
  std::vector<Modelled> model_{1};  // By id.
  Phase phase_ = Phase::idle;
  size_t most_reached_ = 0, defragmenting_steps_ = 0;
  std::array<std::jthread, 3> markers_;
};

FERMATA_HEAP_SUITE(RandomGraphs);

constexpr uint32_t seed_count = 3;
constexpr int steps_per_program = 10'000;

TEST_P(RandomGraphs, MatchTheirModels) {
  for (uint32_t seed = 0; seed < seed_count; ++seed) {
    SCOPED_TRACE(seed);
    RandomProgram(seed, false).run(steps_per_program);
  }
}

TEST_P(RandomGraphs, MatchTheirModelsBesideTheCollectorsThreads) {
  for (uint32_t seed = seed_count; seed < 2 * seed_count; ++seed) {
    SCOPED_TRACE(seed);
    RandomProgram(seed, true).run(steps_per_program);
  }
}

}  // namespace
}  // namespace fermata::vm
