#include "sim/scenario/scaling_summary.h"

#include "base/util/intern.h"

// A new number of seconds, or a word.
static json_t *describe_time(int64_t time)
{
    if (time == NEVER)
        return json_string("never");
    if (time == IDLE_BY_RULE)
        return json_string("default");
    return json_of_number(in_seconds(time));
}

// The parts of a Slurm pool may differ in their times.
static void put_time(json_t *autoscale, const char *key, int64_t time, bool is_first_part)
{
    json_t *value = describe_time(time);
    if (!is_first_part && !json_equal(value, json_object_get(autoscale, key))) {
        json_decref(value);
        value = json_string("varies");
    }
    json_put(autoscale, key, value);
}

static void add_part(json_t *pool, const struct pool *part)
{
    json_t *autoscale = json_object_get(pool, "autoscale");
    bool is_first_part = autoscale == NULL;
    if (is_first_part)
        autoscale = json_put(pool, "autoscale", json_object());

    double min = json_number_value(json_object_get(autoscale, "min"));
    double max = json_number_value(json_object_get(autoscale, "max"));
    json_put_number(autoscale, "min", min + part->autoscale.min);
    json_put_number(autoscale, "max", max + part->nodes);
    put_time(autoscale, "boot", part->autoscale.boot, is_first_part);
    json_put(autoscale, "boot_is_random", json_boolean(part->autoscale.boot_draws != NULL));
    put_time(autoscale, "idle", part->autoscale.idle, is_first_part);

    if (part->spot.mean_lifetime > 0) {
        json_t *spot = json_put(pool, "spot", json_object());
        json_put_number(spot, "mean_lifetime", in_seconds(part->spot.mean_lifetime));
        json_put_number(spot, "notice", in_seconds(part->spot.notice));
    }
}

void scaling_summary_put(json_t *summary, const struct cluster *cluster)
{
    // The summary has each name once, in the order of its first part.
    const json_t *pools = json_object_get(summary, "pools");
    struct intern names = {0};
    for (size_t index = 0; index < cluster->pools.count; index++) {
        const struct pool *part = &cluster->pools.items[index];
        uint32_t number = intern_add_text(&names, part->name);
        if (part->autoscale.is_on)
            add_part(json_array_get(pools, number), part);
    }
    intern_free(&names);

    if (cluster->max_scaled_nodes > 0)
        json_put_number(json_put(summary, "autoscale", json_object()), "max",
                        cluster->max_scaled_nodes);
}
