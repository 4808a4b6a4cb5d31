// Linear hashing: each insertion splits at most one bucket, so the table is never rehashed at once.
#include "runtime/allocation/intern_table.hpp"

#include <algorithm>
#include <bit>
#include <deque>

#include "references/java_heap.hpp"
#include "references/string_text.hpp"
#include "runtime/allocation/allocation.hpp"

namespace fermata::vm {
namespace {

struct Entry {
  Entry* next;
  size_t hash;
  Object* string;
};

class InternTable {
 public:
  // Its holder reaches no safepoint. During a stop, only the cleaning may have it.
  Mutex<LockRank::interned_strings> lock;
  std::deque<Entry*> young;

  // The first live string with this hash that `accepts` takes.
  Object* find(size_t hash, FunctionRef<bool(Object*)> accepts) {
    for (const Entry* entry = bucket_of(hash); entry != nullptr; entry = entry->next) {
      if (entry->hash == hash && !(is_cleaning_ && java_heap->is_dead(entry->string)) &&
          accepts(entry->string))
        return keep_alive(entry->string);
    }
    return nullptr;
  }

  void add(size_t hash, Object* string) {
    Entry* entry = spare_ != nullptr ? std::exchange(spare_, spare_->next) : &entries_.emplace_back();
    *entry = {nullptr, hash, string};
    link(entry);
    if (java_heap->is_young(string)) young.push_back(entry);
    java_heap->note_lasting_root(&entry->string);
    if (++size_ > buckets_.size()) split_bucket();
  }

  void visit(RootVisitor visit) {
    for (Entry* entry : buckets_) {
      for (; entry != nullptr; entry = entry->next) visit(&entry->string);
    }
  }

  // False at the end. An entry keeps its index and its address for good.
  bool visit_entry(size_t index, RootVisitor visit) {
    if (index < entries_.size()) visit(&entries_[index].string);
    return index < entries_.size();
  }

  InternTableSize measure() const {
    return {buckets_.size(), buckets_.size() * sizeof(void*), size_, entries_.size() * sizeof(Entry)};
  }

  void begin_cleaning() {
    is_cleaning_ = true;
    cleaned_count_ = 0;
  }

  // A split moves entries only upwards, and so none behind the cleaning.
  bool clean_some() {
    constexpr size_t buckets_per_step = 16;
    if (!is_cleaning_) return false;  // Another thread has finished, and the marks may be gone.
    for (size_t count = 0; count < buckets_per_step && cleaned_count_ < buckets_.size(); ++count) {
      if (const size_t ahead = cleaned_count_ + buckets_per_step; ahead < buckets_.size())
        __builtin_prefetch(buckets_[ahead], 1);
      for (Entry** place = &buckets_[cleaned_count_++]; *place != nullptr;) {
        if (java_heap->is_dead((*place)->string)) {
          Entry* dead = std::exchange(*place, (*place)->next);
          *dead = {.next = std::exchange(spare_, dead)};
          --size_;
        } else {
          place = &(*place)->next;
        }
      }
    }
    return is_cleaning_ = cleaned_count_ < buckets_.size();
  }

  // Merging moves entries downwards, so it waits for the cleaning.
  bool is_sparse() const { return !is_cleaning_ && buckets_.size() > std::max(least_buckets, 4 * size_); }

  void merge_bucket() {
    Entry* entry = buckets_.back();
    buckets_.pop_back();
    while (entry != nullptr) link(std::exchange(entry, entry->next));
  }

 private:
  static constexpr size_t least_buckets = 1024;

  Entry*& bucket_of(size_t hash) {
    const size_t range = std::bit_ceil(buckets_.size()), index = hash & (range - 1);
    return buckets_[index < buckets_.size() ? index : index - range / 2];
  }

  void link(Entry* entry) { entry->next = std::exchange(bucket_of(entry->hash), entry); }

  void split_bucket() {
    Entry* entry = std::exchange(buckets_[buckets_.size() - std::bit_floor(buckets_.size())], nullptr);
    buckets_.push_back(nullptr);
    while (entry != nullptr) link(std::exchange(entry, entry->next));
  }

  std::deque<Entry*> buckets_ = std::deque<Entry*>(least_buckets);
  // Entries are used again and never freed: malloc would merge millions of them in one later call, which may
  // be in a stop.
  std::deque<Entry> entries_;
  Entry* spare_ = nullptr;
  size_t size_ = 0, cleaned_count_ = 0;
  bool is_cleaning_ = false;
};

InternTable& table = immortal<InternTable>();

// A string that fits Latin-1 always is, so equal strings have equal lengths and bytes.
std::string_view bytes_of(Ref string) {
  const Ref value = string_value(string);
  return {value->elements<char>(), static_cast<size_t>(value->length)};
}

size_t hash_of(std::string_view bytes) { return std::hash<std::string_view>()(bytes); }

template <typename Work>
auto while_blocked(JavaThread& thread, Work work) {
  const BlockedScope blocked(thread);
  return work();
}

// Its bytes do not move, and are hashed and compared in the blocked state.
Ref intern_long_string(JavaThread& thread, Handle string) {
  const std::string_view bytes = bytes_of(string);
  const size_t hash = while_blocked(thread, [&] { return hash_of(bytes); });
  const LocalScope scope(thread);
  for (std::vector<Handle> compared;;) {
    std::unique_lock lock(table.lock);
    Object* known = table.find(hash, [&](Object* candidate) {
      return string_length(candidate) == string_length(string) &&
             bytes_of(candidate).size() == bytes.size() &&
             std::ranges::none_of(compared, [&](Handle other) { return other.get() == candidate; });
    });
    if (known == nullptr) {
      table.add(hash, string.get());
      return string;
    }
    lock.unlock();
    const std::string_view known_bytes = bytes_of(known);
    compared.emplace_back(thread.handles.locals.add(known));
    if (while_blocked(thread, [&] { return known_bytes == bytes; })) return compared.back();
  }
}

}  // namespace

Ref intern(JavaThread& thread, Handle string) {
  if (is_immovable(string_value(string))) return intern_long_string(thread, string);
  note_possible_safepoint();
  const std::string_view bytes = bytes_of(string);
  const size_t hash = hash_of(bytes);
  const std::lock_guard lock(table.lock);
  if (Object* known = table.find(hash, [&](Object* candidate) {
        return string_length(candidate) == string_length(string) && bytes_of(candidate) == bytes;
      })) {
    return known;
  }
  table.add(hash, string.get());
  return string;
}

void visit_young_interned_strings(RootVisitor visit) {
  assert_world_is_stopped();
  constexpr size_t prefetch_distance = 16;  // Entries that have been used before lie in no order.
  std::deque<Entry*>& young = table.young;
  for (size_t index = 0; index < young.size(); ++index) {
    if (index + prefetch_distance < young.size()) __builtin_prefetch(young[index + prefetch_distance], 1);
    visit(&young[index]->string);
  }
  young.clear();
}

void visit_interned_strings(RootVisitor visit) {
  assert_world_is_stopped();
  table.visit(visit);
}

void visit_interned_strings_while_running(JavaThread& thread, RootVisitor visit) {
  constexpr size_t entries_per_poll = 64;
  for (size_t index = 0;; thread.poll()) {
    const std::lock_guard lock(table.lock);
    for (size_t count = 0; count < entries_per_poll; ++count) {
      if (!table.visit_entry(index++, visit)) return;
    }
  }
}

InternTableSize measure_intern_table() {
  const std::lock_guard lock(table.lock);
  return table.measure();
}

void begin_cleaning_interned_strings() { table.begin_cleaning(); }

bool clean_some_interned_strings() {
  const std::lock_guard lock(table.lock);
  return table.clean_some();
}

bool is_intern_table_sparse() {
  const std::unique_lock lock(table.lock, std::try_to_lock);
  return lock && table.is_sparse();
}

void shrink_intern_table(size_t buckets) {
  const std::unique_lock lock(table.lock, std::try_to_lock);
  for (; lock && buckets > 0 && table.is_sparse(); --buckets) table.merge_bucket();
}

}  // namespace fermata::vm
