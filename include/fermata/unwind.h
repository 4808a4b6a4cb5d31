/* Leaving a callback without returning from it.
 * A C++ exception, pthread_exit, longjmp, _longjmp and siglongjmp all end the stops and handshakes whose
 * operations they leave, and need nothing from this header. */
#ifndef FERMATA_UNWIND_H
#define FERMATA_UNWIND_H

#include "fermata/base.h"

/* For a jump that libc does not see: __builtin_longjmp, setcontext, or assembly. Call it just before the
 * jump, with the address of any local variable of the frame where the jump lands. It ends every call of the
 * library that lies in between, and does nothing if there is none. */
FERMATA_API void fermata_unwind_to(const void* frame);

#endif
