// The C library knows only the one zone that TZ names, so threads cannot use it for different
// zones. Therefore a zone's transitions are copied into a table when it is first asked for: TZ is
// set for a moment, and the offset is sampled for every week from 1970 to 2106.
#include "base/util/time_zone.h"

#include <pthread.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "base/util/array.h"
#include "base/util/format.h"
#include "base/util/memory.h"
#include "base/util/units.h"

enum {
    // No zone has changed its offset and changed it back within a week.
    SAMPLE_INTERVAL_SECONDS = 7 * 24 * 3600,
    MAX_NAME_LENGTH = 64,
};

#define LAST_SAMPLED_SECOND UINT32_MAX

struct zone_transition {
    int64_t time;   // in UTC
    int64_t offset; // holds from then until the next transition
};

struct time_zone {
    char *name;
    ARRAY(struct zone_transition) transitions; // in order of time, starting at time 0
    struct time_zone *next;                    // in the list of loaded zones
};

// The lock guards the list and TZ. A zone never changes once it is loaded.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct time_zone *loaded_zones;

// Sets TZ, or unsets it if `value` is NULL.
static void set_process_zone(const char *value)
{
    if (value)
        setenv("TZ", value, true);
    else
        unsetenv("TZ");
    tzset();
}

// Returns the offset that the zone in TZ has at that second.
static int64_t process_offset(time_t second)
{
    struct tm local;
    if (!localtime_r(&second, &local))
        return 0;
    return local.tm_gmtoff * SECOND;
}

// Finds, by bisection, the time of the transition between two seconds whose offsets differ.
static int64_t find_transition(time_t before, time_t after)
{
    int64_t old_offset = process_offset(before);
    while (after - before > 1) {
        time_t middle = before + (after - before) / 2;
        if (process_offset(middle) == old_offset)
            before = middle;
        else
            after = middle;
    }
    return after * SECOND;
}

static void copy_process_transitions(struct time_zone *zone)
{
    struct zone_transition latest = {.time = 0, .offset = process_offset(0)};
    array_push(&zone->transitions, latest);

    const time_t interval = SAMPLE_INTERVAL_SECONDS;
    for (time_t second = interval; second < LAST_SAMPLED_SECOND; second += interval) {
        int64_t offset = process_offset(second);
        if (offset == latest.offset)
            continue;

        latest.time = find_transition(second - interval, second);
        latest.offset = offset;
        array_push(&zone->transitions, latest);
    }
}

static struct time_zone *load_zone(const char *name)
{
    struct time_zone *zone = memory_zeroed(1, sizeof *zone);
    zone->name = memory_text(name);

    const char *current_tz = getenv("TZ");
    char *saved_tz = NULL;
    if (current_tz)
        saved_tz = memory_text(current_tz);

    set_process_zone(phrase_of(":%s", name).text);
    copy_process_transitions(zone);
    set_process_zone(saved_tz);
    free(saved_tz);
    return zone;
}

// The C library would silently take an unknown name for UTC, so look for the zone's file.
static bool zone_exists(const char *name)
{
    if (strcmp(name, "UTC") == 0)
        return true;

    // The name must not lead out of the database's folder.
    if (strlen(name) > MAX_NAME_LENGTH || strchr(name, '.') || name[0] == '/')
        return false;

    const char *database = getenv("TZDIR");
    if (!database || !*database)
        database = "/usr/share/zoneinfo";

    char *path = memory_format("%s/%s", database, name);
    struct stat status;
    bool is_file = stat(path, &status) == 0 && S_ISREG(status.st_mode);
    free(path);
    return is_file;
}

const struct time_zone *time_zone_find(const char *name)
{
    pthread_mutex_lock(&lock);
    struct time_zone *zone = loaded_zones;
    while (zone && strcmp(zone->name, name) != 0)
        zone = zone->next;

    if (!zone && zone_exists(name)) {
        zone = load_zone(name);
        zone->next = loaded_zones;
        loaded_zones = zone;
    }
    pthread_mutex_unlock(&lock);
    return zone;
}

int64_t time_zone_offset(const struct time_zone *zone, int64_t utc)
{
    if (!zone)
        return 0;

    // Search for the last transition at or before `utc`.
    size_t low = 0;
    size_t high = zone->transitions.count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (zone->transitions.items[middle].time <= utc)
            low = middle;
        else
            high = middle;
    }
    return zone->transitions.items[low].offset;
}

static int64_t to_local(const struct time_zone *zone, int64_t utc)
{
    return utc + time_zone_offset(zone, utc);
}

// Near a transition there are two candidates, by the offsets of a day before and a day after. The
// old offset wins if both are right, and also for a local time that the transition skips.
int64_t time_zone_to_utc(const struct time_zone *zone, int64_t local_time)
{
    int64_t by_old_offset = local_time - time_zone_offset(zone, local_time - DAY);
    if (to_local(zone, by_old_offset) == local_time)
        return by_old_offset;

    int64_t by_new_offset = local_time - time_zone_offset(zone, local_time + DAY);
    if (to_local(zone, by_new_offset) == local_time)
        return by_new_offset;
    return by_old_offset;
}

int64_t time_zone_later_occurrence(const struct time_zone *zone, int64_t utc)
{
    int64_t local_time = to_local(zone, utc);
    int64_t by_new_offset = local_time - time_zone_offset(zone, local_time + DAY);
    if (to_local(zone, by_new_offset) == local_time)
        return by_new_offset;
    return utc;
}
