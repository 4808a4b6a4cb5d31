#include "service/agents/heap/tags.hpp"

#include <algorithm>
#include <unordered_set>

#include "platform/internal_thread.hpp"
#include "references/java_heap.hpp"
#include "runtime/monitors/identity_hash.hpp"
#include "service/agents/core/posting.hpp"
#include "threads/events.hpp"
#include "threads/thread_registry.hpp"

namespace fermata::vm::jvmti {
namespace {

struct Tag {
  const Environment* environment;
  Object** object;
  jlong value;
};

// Locking can keep an object from getting a hash without a safepoint. Those few are under this one.
constexpr int32_t no_hash = 0;

Mutex<LockRank::object_tags> lock;  // Taken only in the running state, so a stop finds it free.
auto& tags = immortal<std::unordered_multimap<int32_t, Tag>>();
bool has_young_objects = false;

constinit Permit sweep_permit;

auto find_tag(const Environment& environment, Object* object) {
  for (const int32_t hash : {existing_identity_hash(object), no_hash}) {
    const auto [first, end] = tags.equal_range(hash);
    const auto found = std::find_if(first, end, [&](const auto& entry) {
      return entry.second.environment == &environment && *entry.second.object == object;
    });
    if (found != end) return found;
  }
  return tags.end();
}

// It polls now and then, and goes on by bucket, since iterators may not last. If the table grows meanwhile,
// it starts over, so `visit` may see a tag again.
void for_each_tag(JavaThread& thread, FunctionRef<void(int32_t hash, const Tag&)> visit) {
  constexpr size_t buckets_per_poll = 64;
  for (size_t next = 0, count = 0;; thread.poll()) {
    const std::lock_guard guard(lock);
    if (count != tags.bucket_count()) next = 0;
    count = tags.bucket_count();
    if (next == count) return;
    for (const size_t end = std::min(next + buckets_per_poll, count); next < end; ++next) {
      for (auto entry = tags.begin(next); entry != tags.end(next); ++entry)
        visit(entry->first, entry->second);
    }
  }
}

// Empty if another thread has been quicker.
std::optional<Tag> take_dead_tag(int32_t hash) {
  const std::lock_guard guard(lock);
  const auto [first, end] = tags.equal_range(hash);
  const auto dead =
      std::find_if(first, end, [](const auto& entry) { return *entry.second.object == nullptr; });
  if (dead == end) return {};
  weak_global_references.remove(dead->second.object);
  return tags.extract(dead).mapped();
}

void start_sweeper() {
  static const bool has_started = start_internal_thread([] {
    name_current_thread("Tag Sweeper");
    for (JavaThread* thread = attach_current_thread(0); thread != nullptr; report_freed_objects(*thread)) {
      const BlockedScope blocked(*thread);
      sweep_permit.await(no_deadline);
    }
  });
  require(has_started, JVMTI_ERROR_OUT_OF_MEMORY);
}

void get_tag(JavaThread&, Environment& environment, jobject reference, jlong* result) {
  require_capability(capabilities_of(environment).can_tag_objects);
  const Ref object = checked_object(reference);
  checked(result) = tag_of(environment, object);
}

void tag_object(JavaThread& thread, Environment& environment, jobject reference, jlong tag) {
  require_tags(environment);
  set_tag(thread, environment, checked_object(reference), tag);
}

void get_tagged_objects(JavaThread& thread, Environment& environment, jint count, const jlong* wanted,
                        jint* found_count, jobject** objects, jlong** found_tags) {
  require_capability(capabilities_of(environment).can_tag_objects);
  require(count >= 0, JVMTI_ERROR_ILLEGAL_ARGUMENT);
  require_pointers(wanted, found_count);
  const std::unordered_set<jlong> values(wanted, wanted + count);
  require(!values.contains(0), JVMTI_ERROR_ILLEGAL_ARGUMENT);
  std::unordered_set<Object**> seen;
  std::vector<jobject> references;
  std::vector<jlong> their_tags;
  for_each_tag(thread, [&](int32_t, const Tag& tag) {
    if (tag.environment != &environment || !values.contains(tag.value) || *tag.object == nullptr ||
        !seen.insert(tag.object).second)
      return;
    their_tags.push_back(tag.value);
    if (objects != nullptr) references.push_back(jni::new_local(thread, keep_alive(*tag.object)));
  });
  *found_count = static_cast<jint>(their_tags.size());
  if (objects != nullptr) give_list(references, found_count, objects);
  if (found_tags != nullptr) give_list(their_tags, found_count, found_tags);
}

// The thread stays in the running state, since JVMTI allows these callbacks nothing that would need another.
void report_collection(bool has_finished) {
  const jvmtiEvent event =
      has_finished ? JVMTI_EVENT_GARBAGE_COLLECTION_FINISH : JVMTI_EVENT_GARBAGE_COLLECTION_START;
  for_each_recipient(*JavaThread::current, event, [&](const Recipient& recipient) {
    const Callbacks& callbacks = recipient.callbacks;
    if (const auto callback =
            has_finished ? callbacks.GarbageCollectionFinish : callbacks.GarbageCollectionStart)
      callback(recipient.environment);
  });
}

}  // namespace

void require_tags(const Environment& environment) {
  require_capability(capabilities_of(environment).can_tag_objects);
  start_sweeper();
}

jlong tag_of(const Environment& environment, Object* object) {
  const std::lock_guard guard(lock);
  const auto found = find_tag(environment, object);
  return found != tags.end() ? found->second.value : 0;
}

void set_tag(JavaThread& thread, const Environment& environment, Object* object, jlong tag) {
  const std::lock_guard guard(lock);
  const auto found = find_tag(environment, object);
  if (found == tags.end()) {
    if (tag == 0) return;
    has_young_objects |= java_heap->is_young(object);
    tags.emplace(try_identity_hash(thread, object),
                 Tag{&environment, weak_global_references.add(object), tag});
  } else if (tag != 0) {
    found->second.value = tag;
  } else {
    weak_global_references.remove(found->second.object);
    tags.erase(found);
  }
}

void clear_tags_of(const Environment& environment) {
  const std::lock_guard guard(lock);
  std::erase_if(tags, [&](const auto& entry) {
    if (entry.second.environment != &environment) return false;
    weak_global_references.remove(entry.second.object);
    return true;
  });
}

void report_freed_objects(JavaThread& thread) {
  std::vector<int32_t> hashes;
  for_each_tag(thread, [&](int32_t hash, const Tag& tag) {
    if (*tag.object == nullptr) hashes.push_back(hash);
  });
  for (const int32_t hash : hashes) {
    thread.poll();
    const std::optional<Tag> dead = take_dead_tag(hash);
    if (!dead) continue;
    for_each_recipient(thread, JVMTI_EVENT_OBJECT_FREE, [&](const Recipient& recipient) {
      if (recipient.environment != dead->environment || recipient.callbacks.ObjectFree == nullptr) return;
      const CallOut call_out(thread);
      recipient.callbacks.ObjectFree(recipient.environment, dead->value);
    });
  }
}

void add_collection_hooks() {
  events.collecting = report_collection;
  events.weak_roots_cleared = [](bool has_marked) {
    const std::lock_guard guard(lock);
    // One that was tagged since the pause may be young still, and then the next marking sees to it.
    if (std::exchange(has_young_objects, false) || (has_marked && !tags.empty())) sweep_permit.grant();
  };
}

void add_tag_functions(jvmtiInterface_1_& table) {
  table.GetTag = entry<get_tag, Phases::start_or_live>;
  table.SetTag = entry<tag_object, Phases::start_or_live>;
  table.GetObjectsWithTags = entry<get_tagged_objects, Phases::live>;
}

}  // namespace fermata::vm::jvmti
