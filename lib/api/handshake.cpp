// The entry points of fermata/handshake.h.
#include "fermata/handshake.h"

#include <memory>
#include <new>

#include "api/call.hpp"
#include "protocol/handshake.hpp"

using namespace fermata::internal;

struct fermata_ticket {
  Handshake handshake;
  Domain& domain;
  DomainUse use;
};

namespace {

using Operation = Handshake::Operation;

void fill(Handshake& handshake, Operation operation, void (*on_cancel)(void*), void* arg) {
  handshake.operation = operation;
  handshake.on_cancel = on_cancel;
  handshake.arg = arg;
}

fermata_status post_abandoned(Domain& domain, fermata_thread_id id, Operation op, void (*cancelled)(void*),
                              void* arg) {
  auto* handshake = new (std::nothrow) Handshake;
  if (handshake == nullptr) return FERMATA_OUT_OF_RESOURCES;
  fill(*handshake, op, cancelled, arg);
  handshake->is_abandoned = true;
  if (post(domain, id, *handshake)) return FERMATA_OK;
  delete handshake;
  return FERMATA_THREAD_GONE;
}

fermata_status redeem(fermata_ticket* ticket, bool cancels) {
  if (ticket == nullptr) return FERMATA_INVALID_ARGUMENT;
  return call(&ticket->domain, true, [&](const Domain&) {
    Handshake& handshake = ticket->handshake;
    // The caller cannot know how far a call got before it unwound, so that frees the ticket too.
    ScopeExit free_ticket([&] {
      withdraw(handshake);
      delete ticket;
    });
    fermata_status status = FERMATA_CANCELLED;
    if (ticket->use.is_inherited()) {
      // A fork empties every queue in the child, and leaves the operation to the parent.
      if (handshake.outcome.load(relaxed) == Handshake::ran) status = FERMATA_OK;
    } else if (!cancels || !try_cancel(handshake)) {
      bool is_synchronized = false;
      status = await(handshake, is_synchronized);
    }
    free_ticket.dismiss();
    if (status == FERMATA_OK || status == FERMATA_CANCELLED) delete ticket;
    return status;
  });
}

}  // namespace

fermata_status fermata_handshake(fermata_domain* handle, fermata_thread_id id, Operation op, void* arg) {
  return call(handle, op != nullptr, [&](Domain& domain) { return handshake_one(domain, id, op, arg); });
}

fermata_status fermata_handshake_all(fermata_domain* handle, Operation op, void* arg) {
  return call(handle, op != nullptr, [&](Domain& domain) { return handshake_all(domain, op, arg); });
}

fermata_status fermata_await_grace_period(fermata_domain* handle) {
  return call(handle, true, await_grace_period);
}

fermata_status fermata_handshake_post(fermata_domain* handle, fermata_thread_id id, Operation op,
                                      void (*cancelled_or_null)(void*), void* arg,
                                      fermata_ticket** out_or_null) {
  if (out_or_null != nullptr) *out_or_null = nullptr;
  return call(handle, op != nullptr, [&](Domain& domain) {
    if (domain.stops.is_shut_down()) return FERMATA_SHUT_DOWN;
    if (out_or_null == nullptr) return post_abandoned(domain, id, op, cancelled_or_null, arg);
    std::unique_ptr<fermata_ticket> ticket(new (std::nothrow) fermata_ticket{{}, domain, DomainUse(domain)});
    if (ticket == nullptr) return FERMATA_OUT_OF_RESOURCES;
    fill(ticket->handshake, op, cancelled_or_null, arg);
    if (!post(domain, id, ticket->handshake)) return FERMATA_THREAD_GONE;
    *out_or_null = ticket.release();
    return FERMATA_OK;
  });
}

fermata_status fermata_ticket_wait(fermata_ticket* ticket) { return redeem(ticket, false); }
fermata_status fermata_ticket_cancel(fermata_ticket* ticket) { return redeem(ticket, true); }

fermata_status fermata_suspend(fermata_domain* handle, fermata_thread_id id) {
  return call(handle, true, [&](Domain& domain) { return suspend(domain, id); });
}

fermata_status fermata_resume(fermata_domain* handle, fermata_thread_id id) {
  return call(handle, true, [&](Domain& domain) { return resume(domain, id); });
}
