// The periodic events whose facts come from the kernel.
#pragma once

#include "service/recorder/event.hpp"

namespace fermata::vm::recorder {

struct PeriodicRequest {
  JavaThread& thread;
  uint64_t type_id;
  int64_t time;

  // Commits one event, in any state.
  void answer(FieldValues values) const { commit_without_thread(type_id, Interval::at(time), values); }
};

void system_information(const PeriodicRequest& request);
void processor_information(const PeriodicRequest& request);
void environment_variables(const PeriodicRequest& request);
void physical_memory_usage(const PeriodicRequest& request);
void resident_size(const PeriodicRequest& request);
// Each covers the time since it was last asked for, so the first request of all gets no answer.
void processor_load(const PeriodicRequest& request);
void thread_processor_load(const PeriodicRequest& request);

}  // namespace fermata::vm::recorder
