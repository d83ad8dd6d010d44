#include "sim/when/summary_values.h"

#include "base/io/json.h"
#include "sim/results/figures.h"

void when_put_time(json_t *object, const char *key, int64_t time, const struct workload *workload)
{
    struct phrase date_key = phrase_of("%s_at", key);
    if (time == NEVER) {
        json_put(object, key, NULL);
        json_put(object, date_key.text, NULL);
        return;
    }

    // Slurm counts in whole seconds.
    time = time / SECOND * SECOND;
    json_put_number(object, key, in_seconds(time));
    json_put(object, date_key.text, json_of_date(workload, time));
}

json_t *when_limit_of(int64_t limit)
{
    if (limit == NEVER)
        return NULL;
    return json_of_number(in_seconds(limit));
}

json_t *when_text_of(const char *text)
{
    if (!text || !*text)
        return NULL;
    return json_of_text(text);
}
