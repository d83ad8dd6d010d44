// Converts between a zone's clock and UTC. Times are microseconds since 1970.
// A NULL zone is a clock that never changes, and is taken as UTC.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct time_zone;

// A zone of the system's tz database, such as Europe/Berlin; NULL if there is none of that name.
// It lives as long as the program.
const struct time_zone *time_zone_find(const char *name);

// How far the zone's clock is ahead of UTC at that time.
int64_t time_zone_offset(const struct time_zone *zone, int64_t utc);

// A reading that the clock shows twice, when it is set back, is taken as the first.
int64_t time_zone_to_utc(const struct time_zone *zone, int64_t reading);

// The last time at which the clock shows what it shows at `utc`. Mostly that is `utc` itself.
int64_t time_zone_last_showing(const struct time_zone *zone, int64_t utc);
