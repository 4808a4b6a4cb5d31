/* The release of these headers, and of the library that is loaded. */
#ifndef FERMATA_VERSION_H
#define FERMATA_VERSION_H

#include "fermata/base.h"

#define FERMATA_VERSION_MAJOR 0
#define FERMATA_VERSION_MINOR 2
#define FERMATA_VERSION_PATCH 0

/* A number that is larger for later releases. It works in #if. */
#define FERMATA_MAKE_VERSION(major, minor, patch) (1000000 * (major) + 1000 * (minor) + (patch))
#define FERMATA_VERSION_NUMBER \
  FERMATA_MAKE_VERSION(FERMATA_VERSION_MAJOR, FERMATA_VERSION_MINOR, FERMATA_VERSION_PATCH)

/* The FERMATA_VERSION_NUMBER of the library, which may be later than that of the headers. */
FERMATA_API uint32_t fermata_version(void);

#endif
