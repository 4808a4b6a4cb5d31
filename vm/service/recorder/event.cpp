#include "service/recorder/event.hpp"

#include "service/recorder/descriptions.hpp"
#include "service/recorder/storage.hpp"
#include "threads/thread_fields.hpp"

namespace fermata::vm::recorder {
namespace {

const auto& type_ids() {
  static const auto& ids = *new auto(read_vm_type_ids());
  return ids;
}

void store(const RecordType& type, Interval interval, FieldValues values, uint64_t thread,
           uint64_t stack_trace) {
  constexpr size_t usual_size = 96;
  std::string body, event;
  body.reserve(usual_size);
  put_number(body, type.id);
  put_record(body, type, values,
             {{"startTime", ticks_at(interval.start)},
              {"duration", interval.duration()},
              {"eventThread", thread},
              {"stackTrace", stack_trace}});
  put_event(event, body);
  store_events(event);
}

}  // namespace

bool load_vm_type_ids() { return !type_ids().empty(); }

uint64_t vm_type_id(std::string_view name) {
  const auto found = type_ids().find(name);
  return found != type_ids().end() ? found->second : 0;
}

bool is_excluded(const JavaThread& thread) {
  return thread.current_object != nullptr && is_excluded(thread_fields::id.get(thread.current_object));
}

void commit(uint64_t type_id, const JavaThread& thread, Interval interval, FieldValues values) {
  const RecordType& type = *find_vm_type(type_id);
  const auto has = [&](std::string_view name) {
    return std::ranges::count(type.fields, name, &RecordField::name) != 0;
  };
  const bool has_stack = has("stackTrace");
  // What the whole VM does is recorded whichever thread happens to do it.
  if (has_stack && is_excluded(thread)) return;
  const bool adds_stack = has_stack && std::ranges::count(values, "stackTrace", &FieldValue::name) == 0;
  store(type, interval, values, has("eventThread") ? describe_running_thread(thread) : 0,
        adds_stack && settings.events[type_id].has_stack_trace ? describe_stack(thread) : 0);
}

void commit_without_thread(uint64_t type_id, Interval interval, FieldValues values) {
  store(*find_vm_type(type_id), interval, values, 0, 0);
}

}  // namespace fermata::vm::recorder
