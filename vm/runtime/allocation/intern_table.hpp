// The interned strings, held weakly. No use of the table takes longer because it is large.
#pragma once

#include "threads/handles.hpp"

namespace fermata::vm {

Ref intern(JavaThread& thread, Handle string);

// During a stop. Young collections keep every string of the table.
void visit_young_interned_strings(RootVisitor visit);
void visit_interned_strings(RootVisitor visit);
// It polls. The visitor changes no root, and may be shown null.
void visit_interned_strings_while_running(JavaThread& thread, RootVisitor visit);

struct InternTableSize {
  size_t buckets, bucket_bytes, strings, entry_bytes;  // Dead strings count until a cycle has dropped them.
};
InternTableSize measure_intern_table();

// See Roots::begin_cleaning_strings. The second is for any state.
void begin_cleaning_interned_strings();
bool clean_some_interned_strings();

// The table grows by itself, and a cleanup task shrinks it, by at most `buckets` at a time. Neither waits.
bool is_intern_table_sparse();
void shrink_intern_table(size_t buckets);

}  // namespace fermata::vm
