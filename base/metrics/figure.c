#include "base/metrics/figure.h"

#include <fnmatch.h>
#include <math.h>

#include "base/util/array.h"

// The first that matches counts. Streams' names may hold anything, so the end of a name decides.
static const struct {
    const char *pattern;
    enum figure_unit unit;
} UNITS[] = {
    {"*.jobs", FIGURE_NUMBER},
    {"users.*.share", FIGURE_SHARE},
    {"*.count", FIGURE_NUMBER},
    {"*bounded_slowdown.[mp]???", FIGURE_NUMBER},
    {"*bounded_slowdown.[mp]??", FIGURE_NUMBER},
    {"*wait.*", FIGURE_SECONDS},
    {"*turnaround.*", FIGURE_SECONDS},
    {"makespan", FIGURE_SECONDS},
    {"period.length", FIGURE_SECONDS},
    {"arrival_period", FIGURE_SECONDS},
    {"*latency.*", FIGURE_SECONDS},
    {"*latency_from_send.*", FIGURE_SECONDS},
    {"time_to_running.*", FIGURE_SECONDS},
    {"polling.error.*", FIGURE_SECONDS},
    {"generator.lag.*", FIGURE_SECONDS},
    {"*duration", FIGURE_SECONDS},
    {"*_time", FIGURE_SECONDS},
    {"polling.share", FIGURE_SHARE},
    {"sharing.*_saved", FIGURE_SECONDS},
    {"sharing.*_added", FIGURE_SECONDS},
    {"offered", FIGURE_SHARE},
    {"allocated", FIGURE_SHARE},
    {"fragmented", FIGURE_SHARE},
    {"lost_work.*", FIGURE_SHARE},
    {"utilization.*", FIGURE_SHARE},
    {"offered_load.*", FIGURE_SHARE},
};

enum figure_unit figure_unit_of(const char *name)
{
    for (size_t index = 0; index < LENGTH(UNITS); index++)
        if (fnmatch(UNITS[index].pattern, name, 0) == 0)
            return UNITS[index].unit;
    return FIGURE_NUMBER;
}

struct phrase human_figure(enum figure_unit unit, double value)
{
    if (isnan(value))
        return phrase_of("-");
    if (value < 0)
        return phrase_of("-%.90s", human_figure(unit, -value).text);
    return unit == FIGURE_SECONDS ? human_duration(value)
           : unit == FIGURE_SHARE ? human_percent(value)
                                  : human_number(value);
}
