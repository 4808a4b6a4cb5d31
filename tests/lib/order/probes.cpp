// One function for each operation of order.hpp, whose instructions tests/lib/order/check reads.
#include "fermata/order.hpp"

namespace order = fermata::order;

extern "C" {
void loadload() { order::loadload(); }
void loadstore() { order::loadstore(); }
void storestore() { order::storestore(); }
void storeload() { order::storeload(); }
void acquire() { order::acquire(); }
void release() { order::release(); }
void fence() { order::fence(); }
long load_acquire(const long* address) { return order::load_acquire(address); }
void release_store(long* address, long value) { order::release_store(address, value); }
long load_seq_cst(const long* address) { return order::load_seq_cst(address); }
void store_seq_cst(long* address, long value) { order::store_seq_cst(address, value); }
}
