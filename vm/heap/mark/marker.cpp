#include "heap/mark/marker.hpp"

#include <algorithm>

namespace fermata::vm {
namespace {

constexpr size_t objects_per_step = 128;
constexpr size_t slots_per_slice = 1024;
constexpr size_t slots_per_unit_of_work = 8;
constexpr size_t tasks_per_packet = 512;
// A thread may be waiting for metadata_lock, in the running state.
constexpr size_t entries_per_lock = 16;

// Threads race only to write the same number. It publishes nothing, so the accesses pair with each other.
std::atomic_ref<uint32_t> last_marking_of(ClassGroup* group) { return std::atomic_ref(group->last_marking); }

}  // namespace

// Of an object that was found unmarked, so its page is not young or free.
[[gnu::always_inline]] inline bool Marker::try_mark(Object* object) const {
  const char* const start = object->address<char>(0);
  switch (spaces_.pages.state_of(object)) {
    case PageState::old: return spaces_.regions.try_mark(start, object_size(object));
    case PageState::pinned: {
      const char* const prefix = start - Region::pinned_prefix;
      return spaces_.regions.try_mark(prefix, *reinterpret_cast<const size_t*>(prefix));
    }
    default: return spaces_.pages.try_change(object, PageState::unmarked_large, PageState::settled);
  }
}

// One thread's call of `work`. It gives back whatever it leaves undone.
class Marker::Worker {
 public:
  explicit Worker(Marker& marker) : marker_(marker), spaces_(marker.spaces_) { ++marker.workers_; }
  ~Worker() {
    if (!tasks_.empty()) marker_.pool_.give(std::move(tasks_));
    --marker_.workers_;
  }
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  // False if there was nothing to do.
  bool step() {
    if (!tasks_.empty()) {
      visit_some_objects();
    } else if (std::optional<MarkPacket> packet = marker_.take_packet()) {
      std::visit([this](auto& content) { unpack(content); }, *packet);
    } else {
      return marker_.references_.decide_some();
    }
    marker_.work_done_.fetch_add(std::exchange(work_, 0), std::memory_order_relaxed);
    share();
    return true;
  }

 private:
  [[gnu::always_inline]] void note(Object* object) {
    if (!spaces_.is_marked(object)) tasks_.push_back(MarkTask::to_mark(object));
  }
  // The load pairs with the program's stores, as Barrier::load does, and with those of a young collection.
  [[gnu::always_inline]] void note_content_of(const HeapSlot* slot) {
    note(load_without_barrier<std::memory_order_acquire>(slot));
  }

  // Objects wait their turn in a short queue while their memory is fetched.
  void visit_some_objects() {
    constexpr size_t window = 8;
    std::array<MarkTask, window> queue;
    size_t entered = 0, left = 0;
    for (;;) {
      while (entered - left < window && work_ < objects_per_step && !tasks_.empty()) {
        __builtin_prefetch((queue[entered++ % window] = tasks_.back()).object());
        tasks_.pop_back();
        ++work_;
      }
      if (left == entered) return;
      const MarkTask task = queue[left++ % window];
      if (task.is_marked() || marker_.try_mark(task.object())) scan(task.object());
    }
  }

  [[gnu::always_inline]] void scan(Object* object) {
    const Class* klass = object->klass();
    if (last_marking_of(klass->group).load(std::memory_order_relaxed) != marker_.marking_number_) [[unlikely]]
      marker_.mark(klass->group);
    if (klass->shape == Shape::reference_array) {
      ArraySlice elements{object->element_slot(0), static_cast<size_t>(object->length)};
      return unpack(elements);
    }
    for_each_strong_slot(object, klass, [this](const HeapSlot* slot) { note_content_of(slot); });
    if (klass->shape != Shape::plain && klass->shape != Shape::primitive_array) [[unlikely]]
      scan_special_object(object, klass->shape);
  }

  void scan_special_object(Object* object, Shape shape) {
    if (shape == Shape::reference) {
      Object* const referent = load_without_barrier<std::memory_order_acquire>(referent_slot(object));
      if (!spaces_.is_marked(referent) && !marker_.references_.discover(object)) note(referent);
    } else if (shape == Shape::mirror) {
      if (const Class* mirrored = class_of_mirror(object)) marker_.mark(mirrored->group);
    } else if (shape == Shape::class_loader) {
      // Pairs with the store in loader_of.
      if (const Loader* loader =
              __atomic_load_n(object->address<Loader*>(loader_record_offset.in(object)), __ATOMIC_ACQUIRE))
        marker_.mark(loader->group);
    }
  }

  void unpack(std::vector<MarkTask>& tasks) { tasks_ = std::move(tasks); }

  void unpack(ArraySlice& slice) {
    if (slice.count > slots_per_slice) [[unlikely]] {
      marker_.pool_.give(ArraySlice{slot_after(slice.first, slots_per_slice), slice.count - slots_per_slice});
      slice.count = slots_per_slice;
    }
    work_ += slice.count / slots_per_unit_of_work;
    const auto [first, count] = slice;
    for (size_t index = 0; index < count; ++index) note_content_of(slot_after(first, index));
  }

  // Whatever joins a group after the start was reachable then, or is new, so growth in between does no harm.
  void unpack(GroupSlice& slice) {
    const auto [group, first] = slice;
    const std::lock_guard lock(metadata_lock);
    if (first == 0) {
      // A young collection may be updating it. Either value will do, since both count as marked.
      if (group->loader != nullptr) note(__atomic_load_n(&group->loader->object, __ATOMIC_ACQUIRE));
      for (ClassGroup* dependency : group->dependencies) marker_.mark(dependency);
    }
    const size_t end = first + entries_per_lock;
    for (size_t index = first; index < end; ++index) {
      if (index < group->classes.size()) note(group->classes[index]->mirror_object);
      if (index < group->cell_arrays.size()) note(group->cell_arrays[index]);
    }
    if (end < std::max(group->classes.size(), group->cell_arrays.size()))
      marker_.pool_.give(GroupSlice{group, end});
  }

  void unpack(UnexaminedGroups& groups) {
    const std::lock_guard lock(metadata_lock);
    for (size_t count = 0; count < entries_per_lock && groups.count != 0; ++count) {
      if (ClassGroup* group = spaces_.class_groups[--groups.count]; group->is_root) marker_.mark(group);
    }
    if (groups.count != 0) marker_.pool_.give(groups);
  }

  // Keeps a packet ready for a thread that comes to help. The oldest tasks tend to have the most behind them.
  void share() {
    if (tasks_.size() < (marker_.pool_.is_empty() ? 4 : 4 * tasks_per_packet)) return;
    const auto end = tasks_.begin() + std::ssize(tasks_) / 2;
    marker_.pool_.give(std::vector(tasks_.begin(), end));
    tasks_.erase(tasks_.begin(), end);
  }

  Marker& marker_;
  const Spaces& spaces_;
  std::vector<MarkTask> tasks_;
  size_t work_ = 0;  // In this step.
};

void Marker::begin(int64_t soft_horizon) {
  assert_world_is_stopped();
  FERMATA_VM_ASSERT(pool_.is_empty() && spaces_.nursery.regions().empty() && spaces_.large.young().empty());
  spaces_.class_groups.begin_marking();
  marking_number_ = spaces_.class_groups.marking_number();
  unmarked_groups_ = spaces_.class_groups.size();
  work_done_ = 0;
  pool_.give(UnexaminedGroups{spaces_.class_groups.size()});
  references_.begin_marking(soft_horizon);
  remember(spaces_.pending_references);
}

void Marker::mark(ClassGroup* group) {
  if (last_marking_of(group).exchange(marking_number_, std::memory_order_relaxed) == marking_number_) return;
  --unmarked_groups_;
  pool_.give(GroupSlice{group, 0});
}

// Marking it here lets an object in only once, however often the program overwrites a reference to it.
void Marker::remember(Object* object) noexcept {
  if (spaces_.is_marked(object) || references_.try_put_aside(object) || !try_mark(object)) return;
  Stripe& stripe = stripes_.own();
  const std::lock_guard lock(stripe.lock);
  stripe.tasks.push_back(MarkTask::to_scan(object));
  if (stripe.tasks.size() == tasks_per_packet) pool_.give(std::exchange(stripe.tasks, {}));
}

std::optional<MarkPacket> Marker::take_packet() {
  if (references_.is_deciding()) return std::nullopt;  // Its end fills the pool before it thaws the marks.
  if (std::optional<MarkPacket> packet = pool_.take()) return packet;
  for (Stripe& stripe : stripes_.all()) {
    const std::lock_guard lock(stripe.lock);
    if (!stripe.tasks.empty()) return std::exchange(stripe.tasks, {});
  }
  return std::nullopt;
}

bool Marker::work(FunctionRef<bool()> goes_on) {
  Worker worker(*this);
  if (!worker.step()) return false;
  while (goes_on() && worker.step()) {
  }
  return true;
}

bool Marker::try_to_finish(Roots& roots, size_t most_steps) {
  using Decision = DiscoveredReferences::Decision;
  assert_world_is_stopped();
  for (Worker worker(*this);;) {
    while (worker.step()) {
      if (most_steps-- == 0) return false;
    }
    if (references_.undecided_count(Decision::weak_and_final) != 0) {
      references_.begin(Decision::weak_and_final);
      continue;
    }
    // Before the phantom references, or one could be cleared whose referent a weak root then revives.
    roots.update_weak_in_cycle([this](Object** root) { *root = spaces_.is_marked(*root) ? *root : nullptr; });
    if (references_.undecided_count(Decision::phantom) == 0) break;
    references_.begin(Decision::phantom);
  }
  references_.end_marking();
  return true;
}

void Marker::abandon() {
  assert_world_is_stopped();
  while (references_.decide_some()) {  // Some references to an object may have been cleared already.
  }
  while (take_packet()) {
  }
  references_.end_marking();
  spaces_.regions.clear_marks();
  spaces_.large.clear_marks();
}

}  // namespace fermata::vm
