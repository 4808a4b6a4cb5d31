// The entry points of fermata/jit.h, and the C++ half of the poll stub.
#include "fermata/jit.h"

#include <bit>

#include "platform/machine.hpp"
#include "protocol/domain.hpp"
#include "protocol/transitions.hpp"

using namespace fermata::internal;

static_assert(offsetof(fermata_thread, poll_word) == FERMATA_POLL_WORD_OFFSET);
static_assert(std::endian::native == std::endian::little &&
              FERMATA_POLL_BYTE_OFFSET == FERMATA_POLL_WORD_OFFSET);
static_assert(offsetof(fermata_thread, state) == FERMATA_STATE_OFFSET);
static_assert(offsetof(fermata_thread, poll_page) == FERMATA_POLL_PAGE_OFFSET);
static_assert(offsetof(fermata_thread, watermark) == FERMATA_WATERMARK_OFFSET);

const void* fermata_poll_stub() { return poll_stub_address(); }

const void* fermata_global_poll_page(const fermata_domain* handle) {
  return handle == nullptr ? nullptr : domain_of(handle).poll_pages.global_page();
}

// The assembly in platform/machine.cpp calls this.
extern "C" [[gnu::used]] void fermata_internal_poll_from_stub(fermata_thread* handle, uintptr_t frame,
                                                              uintptr_t* registers,
                                                              const void* program_counter) {
  const Interrupted interrupted{program_counter, registers, general_register_count};
  poll(record_of(handle), frame, &interrupted);
}
