// The entry point of fermata/version.h.
#include "fermata/version.h"

uint32_t fermata_version() { return FERMATA_VERSION_NUMBER; }
