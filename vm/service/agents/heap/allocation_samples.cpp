#include "service/agents/heap/allocation_samples.hpp"

#include <random>

#include "service/agents/core/posting.hpp"
#include "threads/events.hpp"

namespace fermata::vm::jvmti {
namespace {

constinit std::atomic<jint> mean_interval{512 * kib};  // Its accesses pair only with each other.

// Exponential, so that every byte is as likely to be sampled as any other.
uint64_t draw_interval() {
  thread_local std::minstd_rand random(monotonic_nanoseconds());
  return static_cast<uint64_t>(std::exponential_distribution()(random) * mean_interval);
}

void sample_if_due(JavaThread& thread, Handle object) {
  thread_local bool is_reporting = false;  // The agent may allocate too.
  thread_local jint drawn_for = 0;
  if (is_reporting) return;
  AllocationBuffer& buffer = thread.carrier.allocation_buffer;
  uint64_t& next = thread.debugging.next_sampled_byte;
  const size_t size = object_size(object.get());
  if (const jint mean = mean_interval; std::exchange(drawn_for, mean) != mean || next == 0)
    next = buffer.bytes_allocated() - size + draw_interval();
  if (buffer.bytes_allocated() > next) {
    is_reporting = true;
    post_from_thread<&jvmtiEventCallbacks::SampledObjectAlloc>(
        thread, JVMTI_EVENT_SAMPLED_OBJECT_ALLOC, object, object->klass(), static_cast<jlong>(size));
    is_reporting = false;
    next = buffer.bytes_allocated() + draw_interval();
  }
  buffer.shorten(next - buffer.bytes_allocated());
}

void set_interval(Environment& environment, jint bytes) {
  require_capability(capabilities_of(environment).can_generate_sampled_object_alloc_events);
  require(bytes >= 0, JVMTI_ERROR_ILLEGAL_ARGUMENT);
  mean_interval = bytes;
}

}  // namespace

void add_allocation_hook() { events.may_sample = sample_if_due; }

void add_sampling_functions(jvmtiInterface_1_& table) {
  table.SetHeapSamplingInterval = entry<set_interval, Phases::on_load_or_live>;
}

}  // namespace fermata::vm::jvmti
