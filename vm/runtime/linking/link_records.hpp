// What linking has decided for a class beyond Class::resolved: failures, and linked call sites.
//
// JVMS 5.4.3 wants one outcome for each reference, however many threads race: the first to finish wins.
#pragma once

#include <unordered_map>

#include "objects/pool.hpp"
#include "threads/handles.hpp"

namespace fermata::vm {

// A call site's adapter takes the site's arguments, and then the appendix if there is one.
struct LinkedCall {
  Method* adapter;
  HeapSlot* appendix;
  HeapSlot* adapter_name;  // Its MemberName, which keeps it loaded.
};

// Guarded by metadata_lock. A key is Pool::key of a constant's index, or for invokedynamic of a place in the
// code.
struct LinkRecords : MethodAttachment {
  std::unordered_map<uint64_t, HeapSlot*> failures;
  std::unordered_map<uint64_t, LinkedCall> calls;
};

// Needs metadata_lock.
LinkRecords& link_records_of(Class* klass);

// The steps of resolving one reference. The last two run under metadata_lock.
struct Resolver {
  FunctionRef<void()> attempt;
  FunctionRef<void()> publish;  // Keeps an earlier result if there is one.
  FunctionRef<bool()> is_published;
};

// Returns once a result is published, by this thread or another. If the first attempt to finish has ended in
// a LinkageError, throws that or one like it.
void resolve_remembering_failure(JavaThread& thread, Class* klass, uint64_t key, const Resolver& resolver);

}  // namespace fermata::vm
