#include "service/recorder/event_writer.hpp"

#include "runtime/invoke/calls.hpp"
#include "service/recorder/constants.hpp"
#include "service/recorder/descriptions.hpp"
#include "service/recorder/dialect.hpp"
#include "service/recorder/event.hpp"
#include "service/recorder/storage.hpp"
#include "support/per_thread.hpp"
#include "threads/thread_fields.hpp"

namespace fermata::vm::recorder {
namespace {

struct WriterClass {
  const char* name = dialect().writer_class;
  KnownMethod constructor{name, "<init>", dialect().writer_constructor};
  KnownField<int64_t> thread_id{name, "threadID"};
  KnownField<char*> start{name, "startPosition"}, current{name, "currentPosition"}, end{name, "maxPosition"};
  KnownField<bool> is_valid{name, "valid"}, pins_thread{name, "pinVirtualThread"};
};

const WriterClass& writer_class() {
  static const WriterClass only;
  return only;
}

// The writers of threads that have ended. Only a running thread may give up a reference, so the next one
// does.
Mutex<LockRank::recorder_settings> orphans_lock;
auto& orphans = immortal<std::vector<Object**>>();

struct Writing {
  ThreadBuffer buffer;
  Object** writer = nullptr;  // A global reference.
  // Whom the writer names, and when that constant was last used.
  int64_t thread_id = 0;
  uint32_t generation = 0;

  ~Writing() {
    const std::lock_guard lock(orphans_lock);
    if (writer != nullptr) orphans.push_back(writer);
  }
};

void release_orphans() {
  std::unique_lock lock(orphans_lock);
  const std::vector<Object**> taken = std::exchange(orphans, {});
  lock.unlock();
  for (Object** slot : taken) strong_global_references.remove(slot);
}

}  // namespace

Ref get_event_writer(JavaThread& thread) {
  auto& own = per_thread<Writing>();
  if (own.writer == nullptr) return nullptr;
  const Ref writer = Handle(own.writer);
  const int64_t id = thread_fields::id.get(thread.current_object);
  own.buffer.set_discards(is_excluded(id) || !settings.is_recording);
  if (id != own.thread_id || own.generation != constant_generation()) {
    own.thread_id = id;
    own.generation = constant_generation();
    writer_class().thread_id.set(writer, static_cast<int64_t>(describe_running_thread(thread)));
    if (dialect().writer_pins_thread)
      writer_class().pins_thread.set(writer, thread.current_object != thread.object);
  }
  return writer;
}

Ref new_event_writer(JavaThread& thread) {
  release_orphans();
  auto& own = per_thread<Writing>();
  const auto address = [](const void* pointer) { return reinterpret_cast<int64_t>(pointer); };
  const KnownMethod& constructor = writer_class().constructor;
  const int64_t start = address(own.buffer.start()), end = address(own.buffer.end()), no_thread = 0;
  const bool is_valid = true;
  const Ref writer =
      dialect().writer_stores_commits
          ? constructor.construct(thread, start, end, address(&own.buffer.committed()), no_thread, is_valid)
      : dialect().writer_pins_thread
          ? constructor.construct(thread, start, end, no_thread, is_valid, false, false)
          : constructor.construct(thread, start, end, no_thread, is_valid, false);
  // Loading the writer's class may itself have committed an event.
  if (own.writer == nullptr) own.writer = strong_global_references.add(writer);
  return get_event_writer(thread);
}

bool flush_event_writer(JavaThread& /*thread*/, Handle writer, int32_t used, int32_t wanted) {
  constexpr int64_t longest_event = 256 * mib;  // Its size has four bytes of seven bits.
  const WriterClass& fields = writer_class();
  ThreadBuffer& buffer = per_thread<Writing>().buffer;
  if (wanted < 0 || int64_t{used} + wanted >= longest_event) {
    note_lost_bytes(used + static_cast<uint32_t>(wanted));
    fields.is_valid.set(writer, false);
    return false;
  }
  buffer.renew(used, wanted);
  fields.start.set(writer, buffer.start());
  fields.current.set(writer, buffer.start() + used);
  fields.end.set(writer, buffer.end());
  return false;
}

int64_t commit_event(JavaThread& /*thread*/, int64_t end) {
  per_thread<Writing>().buffer.committed().store(reinterpret_cast<char*>(end), std::memory_order_release);
  return end;
}

}  // namespace fermata::vm::recorder
