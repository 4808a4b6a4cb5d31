/* libfermata stops, inspects and resumes the threads of a language runtime.
 * This header gives the whole C API, and is valid as C11 and as C++. */
#ifndef FERMATA_FERMATA_H
#define FERMATA_FERMATA_H

#include "fermata/base.h"
#include "fermata/domain.h"
#include "fermata/handshake.h"
#include "fermata/jit.h"
#include "fermata/mutex.h"
#include "fermata/statistics.h"
#include "fermata/stop.h"
#include "fermata/thread.h"
#include "fermata/vm_thread.h"

#endif
