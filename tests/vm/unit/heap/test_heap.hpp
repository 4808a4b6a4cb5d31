// A heap with an owner that a test can drive: classes without class files, roots without threads, and stops
// that stop nobody.
//
// Allocation here never collects, so a plain Object* stays valid until the test asks for a collection. The
// heap verifies itself around each one.
#pragma once

#include <gtest/gtest.h>

#include <deque>

#include "heap/heap.hpp"

namespace fermata::vm {

constexpr HeapSettings small_heap{.max_size = 32 * mib,
                                  .initial_size = 8 * mib,
                                  .least_nursery_size = mib,
                                  .most_nursery_size = mib,
                                  .verifies = true};

// The length of a large array, of any type.
constexpr int32_t large_length = large_object_threshold + 1;

class TestHeap final : public Roots {
 public:
  struct FieldText {
    std::string_view name, descriptor;
    uint16_t flags = 0;
  };

  explicit TestHeap(const HeapSettings& settings = small_heap);

  // Laid out as the VM would. Without a group, the class is never unloaded. The texts are literals.
  Class* define_class(const char* name, Class* super, std::initializer_list<FieldText> fields,
                      ClassGroup* group = nullptr);

  // Null if the heap must be collected first.
  Object* try_allocate(const Class* klass, size_t size, bool pinned = false);
  // These throw if it must.
  Object* new_instance(const Class* klass, bool pinned = false);
  Object* new_array(const Class* klass, int32_t length);
  Object* new_node(int64_t number, Object* left = nullptr, Object* right = nullptr);
  Object* new_reference(Strength strength, Object* referent);
  Object* new_mirror(Class* klass);

  // Fields by name.
  static uint32_t offset_of(const Class* klass, std::string_view field);
  static HeapSlot* slot_of(Object* object, std::string_view field);
  static int64_t& number_of(Object* node);
  Object* get(Object* object, std::string_view field) const { return barrier.load(slot_of(object, field)); }
  void set(Object* object, std::string_view field, Object* value) const {
    barrier.store(slot_of(object, field), value);
  }

  // Each makes a root that lasts. The first is a thread's.
  Object*& root(Object* object) { return thread_roots_.emplace_back(object); }
  Object*& weak_root(Object* object) { return weak_roots_.emplace_back(object); }
  Object*& interned(Object* object) { return strings_.emplace_back(object); }
  // As a critical section does. The array must have a root.
  void pin(Object* array) { pinned_.push_back(array); }
  void unpin_all() { pinned_.clear(); }

  void collect(CollectionKind kind);
  // The phases of a cycle that need roots. The first has a young collection first.
  // finish_marking does whatever marking is left.
  void begin_marking();
  void finish_marking();
  bool try_to_finish_marking();
  void sweep() { heap.sweep(*this); }
  void run_cycle();
  // After a sweep. The first does nothing unless the heap wants it, and the second is a search and one step.
  void begin_defragmenting(bool gives_memory_back = false);
  void defragment_some();

  // Empties the list of cleared references.
  std::vector<Object*> take_pending_references();
  // Retires the allocation buffer first.
  void during_stop(FunctionRef<void()> operation);

  ClassGroups class_groups;
  Barrier barrier;
  Heap heap;
  AllocationBuffer buffer;
  std::vector<std::string> unloaded_classes;
  size_t new_deep_frames = 0;  // As many as the first thread pretends to have pushed since it was visited.

  // A node has an int, a long `number`, the references `left` and `right`, and a byte.
  Class *object_class, *node_class, *object_array_class, *byte_array_class;

 private:
  // The roots are dealt out to so many threads.
  static constexpr size_t thread_count = 3;

  Class* add_class(const char* name, Class* super, ClassGroup* group);
  Class* define_array_class(const char* name, Type element);
  Object* allocate(const Class* klass, size_t size, bool pinned);

  void visit_globals(RootVisitor) override {}
  size_t count_threads() override { return thread_count; }
  void visit_thread(size_t index, RootVisitor visit) override;
  void visit_young_globals(RootVisitor) override {}
  bool visit_young_of_thread(size_t index, size_t& deep_frames, RootVisitor visit) override;
  void visit_kept_while_young(RootVisitor visit) override { visit_strings(visit); }
  std::vector<Object*> pinned_arrays() override;
  void update_weak(RootVisitor update, bool include_old) override;
  void begin_cleaning_strings() override {}
  bool clean_some_strings() override;
  void visit_strings(RootVisitor visit) override;
  void visit_active_classes(FunctionRef<void(Class*)>) override {}
  void forget_dead_classes() override;
  void tell_threads_about_marking() override;
  void share_work(size_t helpers, FunctionRef<void()> work) override;

  ClassGroup& boot_group_ = class_groups.add();
  Class* mirror_class_;
  std::map<Strength, Class*> reference_classes_;
  std::deque<Object*> thread_roots_, weak_roots_, strings_;
  std::vector<Object*> pinned_;
};

// Holds for as long as it lives, so it must come before a heap.
struct ChosenEncoding {
  explicit ChosenEncoding(ReferenceEncoding encoding) { reference_encoding = encoding; }
  ~ChosenEncoding() { reference_encoding = {}; }
};

// Runs each test in each encoding of references.
class HeapTest : public testing::TestWithParam<std::tuple<bool, bool>> {
  const ChosenEncoding encoding_{{std::get<0>(GetParam()), std::get<1>(GetParam())}};

 protected:
  TestHeap world;
};

inline std::string name_encoding(const testing::TestParamInfo<HeapTest::ParamType>& run) {
  const auto [is_compressed, is_scrambled] = run.param;
  return std::string(is_compressed ? "compressed" : "wide") + (is_scrambled ? "_scrambled" : "");
}

// NOLINTBEGIN(bugprone-macro-parentheses): it is a name.
#define FERMATA_HEAP_SUITE(Suite) \
  using Suite = HeapTest;         \
  INSTANTIATE_TEST_SUITE_P(Heap, Suite, testing::Combine(testing::Bool(), testing::Bool()), name_encoding)
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace fermata::vm
