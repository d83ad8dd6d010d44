// The stays of the nodes of pools that scale, as text, for the tests of the autoscalers' rules.
#pragma once

#include "tests/support/play.h"

#include <stdio.h>

#include "base/util/format.h"
#include "base/util/memory.h"

// Lists the instances in order of launch, each as "node launch-removal". One that is still there
// has no second time, and one that was drained says so: "n0 0-610 drained, n1 30-".
static inline void expect_instances(const struct play *play, const char *wanted)
{
    const struct schedule *schedule = &play->run.schedule;
    char *transcript = NULL;
    size_t size = 0;
    FILE *text = memory_checked(open_memstream(&transcript, &size));
    for (size_t index = 0; index < schedule->instances.count; index++) {
        const struct instance *instance = &schedule->instances.items[index];
        fprintf(text, "%sn%u %s-", index > 0 ? ", " : "", instance->node,
                exact_seconds(instance->launched).text);
        if (instance->removed != NEVER)
            fputs(exact_seconds(instance->removed).text, text);
        if (instance->removal == REMOVAL_DRAINED)
            fputs(" drained", text);
    }
    fclose(text);

    assert_string_equal(transcript, wanted);
    free(transcript);
}

// Checks both the instances and the jobs, and destroys the play.
static inline void expect_scaling(struct play *play, const char *instances, const char *jobs)
{
    expect_instances(play, instances);
    expect_transcript(play, jobs);
}

// How many instances were launched at this time, and how many removed.
static inline size_t launched_at(const struct play *play, int64_t seconds)
{
    size_t count = 0;
    for (size_t index = 0; index < play->run.schedule.instances.count; index++)
        count += play->run.schedule.instances.items[index].launched == seconds * SECOND;
    return count;
}

static inline size_t removed_at(const struct play *play, int64_t seconds)
{
    size_t count = 0;
    for (size_t index = 0; index < play->run.schedule.instances.count; index++)
        count += play->run.schedule.instances.items[index].removed == seconds * SECOND;
    return count;
}

struct instant_counter {
    struct observer observer;
    size_t instants;
};

static inline void count_instant(struct observer *observer, const struct engine *engine)
{
    (void)engine;
    ((struct instant_counter *)observer)->instants++;
}

// At how many times anything happens in a run of the scenario.
static inline size_t instants_in(const char *yaml)
{
    struct instant_counter counter = {.observer.after_instant = count_instant};
    struct play *play = play_prepare(yaml);
    play->run.config.observer = &counter.observer;

    struct error error;
    require(replication_run(&play->run, &error), "%s", error.text);
    play_destroy(play);
    return counter.instants;
}
