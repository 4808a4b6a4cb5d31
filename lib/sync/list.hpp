// A first-in, first-out list threaded through its elements, which allocates nothing and removes any
// element in constant time. Its user supplies the lock.
#pragma once

namespace fermata::internal {

template <typename T>
struct ListLinks {  // NOLINT(bugprone-crtp-constructor-accessibility): elements are aggregates.
  bool is_listed() const { return next != nullptr; }

  T* next = nullptr;
  T* previous = nullptr;
};

// Circular, so that the list itself is one word.
template <typename T>
class List {
 public:
  bool empty() const { return first_ == nullptr; }
  T* first() const { return first_; }
  T* after(const T& element) const { return element.next == first_ ? nullptr : element.next; }

  void append(T& element) {
    if (first_ == nullptr) {
      first_ = element.next = element.previous = &element;
      return;
    }
    element.next = first_;
    element.previous = first_->previous;
    first_->previous = element.previous->next = &element;
  }

  void remove(T& element) {
    if (element.next == &element) {
      first_ = nullptr;
    } else {
      if (first_ == &element) first_ = element.next;
      element.previous->next = element.next;
      element.next->previous = element.previous;
    }
    element.next = nullptr;
  }

  T* take_first() {
    T* element = first_;
    if (element != nullptr) remove(*element);
    return element;
  }

 private:
  T* first_ = nullptr;
};

}  // namespace fermata::internal
