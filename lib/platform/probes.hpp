// USDT probes of the provider `fermata`. Each is one nop until a tracer attaches.
#pragma once

#ifdef FERMATA_HAVE_USDT
#define SDT_USE_VARIADIC
#include <sys/sdt.h>
#define FERMATA_PROBE(...) STAP_PROBEV(fermata, __VA_ARGS__)
#else
#define FERMATA_PROBE(...) static_cast<void>(0)
#endif
