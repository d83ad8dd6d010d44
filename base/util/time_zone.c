// The C library knows only the one zone in the environment, which threads cannot share. So a zone's
// changes are copied into a table when it is first named.
#include "base/util/time_zone.h"

#include <pthread.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "base/util/array.h"
#include "base/util/format.h"
#include "base/util/memory.h"
#include "base/util/units.h"

// In seconds. No zone has changed its clock and changed it back within a week.
enum { WEEK_SECONDS = 7 * 24 * 3600, LONGEST_NAME = 64 };
#define LAST_SECOND UINT32_MAX

struct change {
    int64_t time, offset;
};

struct time_zone {
    char *name;
    ARRAY(struct change) changes; // the first is at time 0
    struct time_zone *next;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct time_zone *known_zones;

static long offset_at(time_t second)
{
    struct tm clock;
    return localtime_r(&second, &clock) ? clock.tm_gmtoff : 0;
}

// The first second after `before` whose offset is another, given that `after` is such a one.
static time_t find_change(time_t before, time_t after)
{
    long offset = offset_at(before);
    while (after - before > 1) {
        time_t middle = before + (after - before) / 2;
        if (offset_at(middle) == offset)
            before = middle;
        else
            after = middle;
    }
    return after;
}

static void set_process_zone(const char *name)
{
    if (name)
        setenv("TZ", name, true);
    else
        unsetenv("TZ");
    tzset();
}

static struct time_zone *load(const char *name)
{
    struct time_zone *zone = memory_zeroed(1, sizeof *zone);
    zone->name = memory_text(name);
    const char *own = getenv("TZ");
    char *saved = own ? memory_text(own) : NULL;
    set_process_zone(phrase_of(":%.64s", name).text);
    array_push(&zone->changes, (struct change){0, offset_at(0) * SECOND});
    for (time_t second = WEEK_SECONDS; second < LAST_SECOND; second += WEEK_SECONDS) {
        int64_t offset = offset_at(second) * SECOND;
        if (offset != array_last(&zone->changes).offset)
            array_push(
                &zone->changes,
                (struct change){find_change(second - WEEK_SECONDS, second) * SECOND, offset});
    }
    set_process_zone(saved);
    free(saved);
    return zone;
}

// The C library would take an unknown name for UTC, and say nothing.
static bool exists(const char *name)
{
    struct stat status;
    if (strcmp(name, "UTC") == 0)
        return true;
    return strlen(name) <= LONGEST_NAME && !strchr(name, '.') && *name != '/' &&
           stat(phrase_of("/usr/share/zoneinfo/%.64s", name).text, &status) == 0 &&
           S_ISREG(status.st_mode);
}

const struct time_zone *time_zone_find(const char *name)
{
    pthread_mutex_lock(&lock);
    struct time_zone *zone = known_zones;
    while (zone && strcmp(zone->name, name) != 0)
        zone = zone->next;
    if (!zone && exists(name)) {
        zone = load(name);
        zone->next = known_zones;
        known_zones = zone;
    }
    pthread_mutex_unlock(&lock);
    return zone;
}

int64_t time_zone_offset(const struct time_zone *zone, int64_t utc)
{
    if (!zone)
        return 0;
    size_t low = 0;
    size_t high = zone->changes.count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (zone->changes.items[middle].time <= utc)
            low = middle;
        else
            high = middle;
    }
    return zone->changes.items[low].offset;
}

static bool shows(const struct time_zone *zone, int64_t utc, int64_t reading)
{
    return utc + time_zone_offset(zone, utc) == reading;
}

int64_t time_zone_to_utc(const struct time_zone *zone, int64_t reading)
{
    int64_t by_old_offset = reading - time_zone_offset(zone, reading - DAY);
    int64_t by_new_offset = reading - time_zone_offset(zone, reading + DAY);
    if (!shows(zone, by_old_offset, reading) && shows(zone, by_new_offset, reading))
        return by_new_offset;
    return by_old_offset;
}

int64_t time_zone_last_showing(const struct time_zone *zone, int64_t utc)
{
    int64_t reading = utc + time_zone_offset(zone, utc);
    int64_t by_new_offset = reading - time_zone_offset(zone, reading + DAY);
    return shows(zone, by_new_offset, reading) ? by_new_offset : utc;
}
