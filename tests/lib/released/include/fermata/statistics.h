/* Counts, totals and histograms of stops by reason, kept under the option FERMATA_STATISTICS. */
#ifndef FERMATA_STATISTICS_H
#define FERMATA_STATISTICS_H

#include "fermata/base.h"

#define FERMATA_HISTOGRAM_BUCKETS 40

/* Reasons after the first 256 are counted together under this one. */
#define FERMATA_OTHER_REASONS "(other)"

typedef struct fermata_histogram {
  uint64_t total_ns;
  uint64_t max_ns;
  /* Bucket i counts times from 2^(i-1) ns up to, but not including, 2^i ns. The last has no upper end. */
  uint64_t buckets[FERMATA_HISTOGRAM_BUCKETS];
} fermata_histogram;

/* Later releases add fields only at the end. */
typedef struct fermata_statistics {
  size_t size;
  const char* reason;
  uint64_t stops;
  uint64_t timeouts; /* These are in neither `stops` nor the histograms. */
  fermata_histogram reach;
  fermata_histogram operation; /* With the cleanup tasks. */
  fermata_histogram leave;
} fermata_statistics;

/* Calls `visit` for each reason, in order of first use. Any thread may call this at any time. */
FERMATA_API fermata_status fermata_visit_statistics(fermata_domain* domain,
                                                    void (*visit)(const fermata_statistics*, void*),
                                                    void* arg);

#endif
