// The text of each status.
#include "fermata/base.h"

const char* fermata_status_message(fermata_status status) {
  switch (status) {
    case FERMATA_OK: return "success";
    case FERMATA_INVALID_ARGUMENT: return "an argument is null, out of range or unknown to the domain";
    case FERMATA_OUT_OF_RESOURCES: return "the system is out of memory, threads or thread-local keys";
    case FERMATA_UNSUPPORTED:
      return "this machine, this release or the domain's options do not support that choice";
    case FERMATA_DOMAIN_IN_USE:
      return "the domain is in use: it has a thread or a fiber, or an unfinished stop, ticket or call";
    case FERMATA_ALREADY_ATTACHED: return "the calling thread is already attached to this domain";
    case FERMATA_WRONG_THREAD: return "the handle belongs to another thread, or has been detached";
    case FERMATA_TOO_MANY_THREADS:
      return "the domain already has as many threads as its option max_threads allows";
    case FERMATA_THREAD_GONE: return "no attached thread has that id";
    case FERMATA_TIMED_OUT: return "the wait timed out";
    case FERMATA_CANCELLED: return "the handshake was cancelled before it ran";
    case FERMATA_NOT_STOPPED: return "the call needs a stop in progress, or a begin that has not been ended";
    case FERMATA_NOT_SUSPENDED: return "the thread is not suspended";
    case FERMATA_WOULD_DEADLOCK:
      return "the call would wait for a callback or a stop that the caller is running or holding up";
    case FERMATA_SAFEPOINT_FORBIDDEN:
      return "the thread reached a safepoint inside a scope that forbids them";
    case FERMATA_WRONG_STATE: return "the call is not allowed in the thread's present state";
    case FERMATA_SHUT_DOWN: return "the domain has been shut down";
    case FERMATA_NO_ROOTS:
      return "the thread's registers are not saved: it is not held, or is native without "
             "FERMATA_NATIVE_ROOTS";
    case FERMATA_UNKNOWN_STACK:
      return "the thread is on a stack that it has not declared with fermata_switch_fiber";
    case FERMATA_FRAME_GONE:
      return "the thread has returned from more than 1 KB of frames since it became native or blocked, so "
             "roots may be lost";
    case FERMATA_STATUS_RANGE_: break;
  }
  return "unknown status";
}
