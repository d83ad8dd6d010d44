// Goes through the recorded submits, starts and ends, and the nodes' outages, in order of time.
#include "sim/results/recorded_room.h"

#include "base/util/memory.h"
#include "sim/results/recorded_events.h"
#include "sim/results/recorded_occupancy.h"

struct playback {
    const struct job *jobs;
    struct occupancy *occupancy;
    int64_t *times;
    event_list events;
    size_t played; // of the events
};

static void start_job(const struct playback *playback, uint32_t job, int64_t now)
{
    if (recorded_end_of(&playback->jobs[job]) > now)
        playback->occupancy->start_job(playback->occupancy, job, now);
}

static void play_event(const struct playback *playback, struct recorded_event event)
{
    struct occupancy *occupancy = playback->occupancy;
    if (event.kind == RECORDED_END) {
        occupancy->end_job(occupancy, event.subject, event.time);
    } else if (event.kind == RECORDED_START) {
        playback->times[event.subject] += occupancy->end_wait(occupancy, event.subject, event.time);
        start_job(playback, event.subject, event.time);
    } else {
        occupancy->set_node(occupancy, event.subject, event.kind == NODE_COMES_UP, event.time);
    }
}

// Plays what happened up to and including that time.
static void play_until(struct playback *playback, int64_t time)
{
    const event_list *events = &playback->events;
    while (playback->played < events->count && events->items[playback->played].time <= time) {
        play_event(playback, events->items[playback->played]);
        playback->played++;
    }
}

static void submit_job(struct playback *playback, uint32_t index)
{
    const struct job *job = &playback->jobs[index];
    int64_t start = recorded_start_of(job);
    if (start == NEVER)
        return;

    play_until(playback, job->submit);
    if (start == job->submit)
        start_job(playback, index, start);
    else
        playback->times[index] =
            -playback->occupancy->begin_wait(playback->occupancy, index, job->submit);
}

struct recorded_room recorded_room_find(const struct cluster *cluster,
                                        const struct workload *workload)
{
    struct recorded_room room = {.times = memory_zeroed(workload->jobs.count, sizeof *room.times)};
    bool nodes_change;
    struct playback playback = {
        .jobs = workload->jobs.items,
        .times = room.times,
        .events = recorded_events_of(cluster, workload, &nodes_change),
    };
    if (!nodes_change)
        playback.occupancy = cpu_occupancy_create(cluster, workload);
    if (!playback.occupancy)
        playback.occupancy = node_occupancy_create(cluster, workload, &room.is_by_node);
    if (cluster->nodes.count == 1)
        room.is_by_node = true;

    for (uint32_t job = 0; job < workload->jobs.count; job++)
        submit_job(&playback, job);
    play_until(&playback, NEVER);

    playback.occupancy->destroy(playback.occupancy);
    array_free(&playback.events);
    return room;
}
