#include "sim/when/begin_time.h"

#include <string.h>
#include <strings.h>

#include "base/util/date.h"
#include "base/util/strings.h"
#include "workloads/sbatch/sbatch_edit.h"

enum { DAY_LENGTH = sizeof "2026-03-31" - 1 };

// Slurm's words for times of day. `tomorrow` is its first instant, as the next midnight is.
static const char *time_of_day(const char *text)
{
    static const struct {
        const char *word;
        const char *time;
    } WORDS[] = {
        {"midnight", "00:00"}, {"tomorrow", "00:00"}, {"elevenses", "11:00"},
        {"noon", "12:00"},     {"fika", "15:00"},     {"teatime", "16:00"},
    };
    for (size_t index = 0; index < LENGTH(WORDS); index++) {
        if (strcasecmp(text, WORDS[index].word) == 0)
            return WORDS[index].time;
    }
    return text;
}

// The next time that the site's clocks show this.
static bool read_time_of_day(const char *time, const struct workload *snapshot, int64_t *date)
{
    int64_t local_now = snapshot->epoch + time_zone_offset(snapshot->zone, snapshot->epoch);
    struct phrase today = date_phrase(local_now, NULL);
    struct phrase text = phrase_of("%.*s %.40s", DAY_LENGTH, today.text, time);

    int64_t local;
    if (!strchr(time, ':') || date_parse(text.text, DATE_ORDER_UNKNOWN, &local) != DATE_READ)
        return false;
    *date = time_zone_to_utc(snapshot->zone, local < local_now ? local + DAY : local);
    return true;
}

const char *begin_time_as_delay(const char *options, const struct workload *snapshot,
                                struct arena *arena, struct error *error)
{
    const char *text = sbatch_value_of(options, "begin", arena);
    if (!text || starts_with_any_case(text, "now"))
        return options;

    int64_t date;
    if (!read_time_of_day(time_of_day(text), snapshot, &date) &&
        date_parse_in(text, DATE_MONTH_FIRST, snapshot->zone, &date) != DATE_READ) {
        error_write(error, false,
                    "--request: cannot read --begin=%.80s; write it as 18:00, 2026-03-31T18:00 or "
                    "now+2hours",
                    text);
        return NULL;
    }

    long long seconds = max_i64(date - snapshot->epoch, 0) / SECOND;
    return sbatch_with(options, "begin", arena_format(arena, "now+%lld", seconds), arena);
}
