// Converts between a zone's local time and UTC. Both are microseconds since 1970.
// A NULL zone stands for UTC.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct time_zone;

// Returns a zone of the system's tz database, such as Europe/Berlin, or NULL if none has that name.
// The zone lives as long as the program, and threads may share it.
const struct time_zone *time_zone_find(const char *name);

// Returns how far the zone's local time is ahead of UTC at that time.
int64_t time_zone_offset(const struct time_zone *zone, int64_t utc);

// Converts a local time to UTC. When clocks are set back, some local times occur twice; this
// returns the earlier occurrence.
int64_t time_zone_to_utc(const struct time_zone *zone, int64_t local_time);

// Returns the later occurrence if the local time at `utc` occurs twice, and otherwise `utc` itself.
int64_t time_zone_later_occurrence(const struct time_zone *zone, int64_t utc);
