// The entry points of fermata/stop.h, but for fermata_thread_roots.
#include "api/call.hpp"

using namespace fermata::internal;

namespace {

fermata_status read_request(const fermata_stop_request* given_or_null, fermata_stop_request& out) {
  const fermata_status status = read_sized(given_or_null, out);
  return (out.flags & ~uint64_t{FERMATA_STOP_SHARED}) != 0 ? FERMATA_UNSUPPORTED : status;
}

}  // namespace

fermata_status fermata_stop_world(fermata_domain* handle, const char* reason, void (*op)(void*), void* arg) {
  return call(handle, op != nullptr, [&](Domain& domain) {
    fermata_stop_request request{};
    request.reason = reason;
    return domain.stops.run(request, op, arg);
  });
}

fermata_status fermata_stop_with(fermata_domain* handle, const fermata_stop_request* given, void (*op)(void*),
                                 void* arg) {
  return call(handle, op != nullptr, [&](Domain& domain) {
    fermata_stop_request request;
    const fermata_status status = read_request(given, request);
    return status == FERMATA_OK ? domain.stops.run(request, op, arg) : status;
  });
}

fermata_status fermata_stop_begin(fermata_domain* handle, const fermata_stop_request* or_null) {
  return call(handle, true, [&](Domain& domain) {
    fermata_stop_request request;
    const fermata_status status = read_request(or_null, request);
    return status == FERMATA_OK ? domain.stops.begin(request) : status;
  });
}

fermata_status fermata_stop_end(fermata_domain* handle) {
  return call(handle, true, [](Domain& domain) { return domain.stops.end(); });
}

fermata_status fermata_visit_threads(fermata_domain* handle, void (*visit)(fermata_thread*, void*),
                                     void* arg) {
  return call_during_stop(handle, visit != nullptr, [&](Domain& domain) {
    domain.registry.for_each(domain.registry.attached, [&](Thread& thread) { visit(&thread, arg); });
    return FERMATA_OK;
  });
}

fermata_status fermata_share_work(fermata_domain* handle, uint32_t max_helpers, void (*work)(void*),
                                  void* arg) {
  return call_during_stop(handle, work != nullptr, [&](Domain& domain) {
    return domain.gate.share(max_helpers, work, arg) ? FERMATA_OK : FERMATA_WOULD_DEADLOCK;
  });
}

fermata_status fermata_code_patched(fermata_domain* handle) {
  return call_during_stop(handle, true, [](Domain& domain) {
    domain.stops.note_code_patched();
    return FERMATA_OK;
  });
}

fermata_status fermata_add_cleanup(fermata_domain* handle, void (*task)(void*), void* arg) {
  return call(handle, task != nullptr, [&](Domain& domain) { return domain.stops.add_cleanup(task, arg); });
}

fermata_status fermata_remove_cleanup(fermata_domain* handle, void (*task)(void*), void* arg) {
  return call(handle, task != nullptr,
              [&](Domain& domain) { return domain.stops.remove_cleanup(task, arg); });
}

const fermata_stop_record* fermata_current_stop(const fermata_domain* handle) {
  if (handle == nullptr) return nullptr;
  const Stops& stops = domain_of(handle).stops;
  return stops.is_stopped() ? &stops.record() : nullptr;
}

fermata_status fermata_set_stop_listener(fermata_domain* handle,
                                         void (*listener)(const fermata_stop_record*, void*), void* arg) {
  return call(handle, true, [&](Domain& domain) { return domain.stops.set_listener(listener, arg); });
}
