// The pages that trapping polls read. The poll word stays the truth: a page only gets a thread to look.
#pragma once

#include "fermata/domain.h"
#include "protocol/thread.hpp"

namespace fermata::internal {

class PollPages {
 public:
  PollPages() = default;
  PollPages(const PollPages&) = delete;
  ~PollPages() { unmap_pages(good_, 2 * page_size_); }

  bool create(uint32_t polling) {
    if (polling == FERMATA_POLLING_WORD) return true;
    is_global_ = polling == FERMATA_POLLING_GLOBAL_PAGE;
    page_size_ = page_size();
    good_ = static_cast<char*>(map_signed_pages(2));
    if (good_ == nullptr) return false;
    protect_page(good_, Access::read);
    protect_page(good_ + page_size_, Access::none);
    return true;
  }

  bool is_global() const { return is_global_; }
  const void* global_page() const { return is_global_ ? good_ : nullptr; }
  bool contains(const void* address) const { return is_within(address, good_, 2 * page_size_); }

  // For a record that no requester has seen yet.
  void introduce(Thread& thread) const {
    thread.page().store(good_, relaxed);
    if (good_ != nullptr && !is_global_) thread.armed_page = good_ + page_size_;
  }

  void set_global_armed(bool armed) const {
    if (is_global_) protect_page(good_, armed ? Access::none : Access::read);
  }

  // For the thread itself, after it has cleared bits of its poll word.
  void refresh(Thread& thread) const {
    if (thread.armed_page == nullptr) return;
    // Pairs with Thread::arm: either the load sees its bit, or its store of the page comes after this one.
    thread.page().store(good_, seq_cst);
    if ((thread.bits().load(seq_cst) & FERMATA_POLL_MASK) != 0)
      thread.page().store(thread.armed_page, relaxed);
  }

 private:
  char* good_ = nullptr;  // The bad page follows it.
  size_t page_size_ = 0;
  bool is_global_ = false;
};

}  // namespace fermata::internal
