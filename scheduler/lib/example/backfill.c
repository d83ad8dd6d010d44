// Three jobs on one node: the short one passes the large one, which starts when the first ends.
//   cc backfill.c $(pkg-config --cflags --libs headroom)
#include <headroom.h>
#include <stdio.h>

#define MINUTE INT64_C(60000000)

enum { JOB_COUNT = 3 };

// Makes a pass, and prints where each job starts. This policy evicts nobody.
static void pass(struct headroom *scheduler, int minute)
{
    const struct headroom_decisions *decisions = headroom_pass(scheduler, minute * MINUTE);
    for (size_t index = 0; index < decisions->count; index++) {
        const struct headroom_decision *start = &decisions->items[index];
        const struct headroom_place *place = &start->places[0];

        printf("minute %d: job %d starts on node %u, GPUs", minute, (int)start->ticket,
               place->node);
        for (size_t device = 0; device < place->device_count; device++)
            printf(" %d", place->devices[device].number);
        printf("\n");
    }
}

int main(void)
{
    struct headroom_pool pool = {.nodes = 1, .cpus = 32, .gpus = 4};
    struct headroom_policy policy = {.preset = "easy"};
    struct headroom *scheduler = headroom_create(&pool, 1, &policy);

    struct headroom_job jobs[JOB_COUNT] = {
        {.gpus = 3, .limit = 60 * MINUTE},
        {.gpus = 4, .limit = 60 * MINUTE},
        {.gpus = 1, .limit = 10 * MINUTE},
    };
    int64_t tickets[JOB_COUNT];
    for (int job = 0; job < JOB_COUNT; job++) {
        tickets[job] = headroom_submit(scheduler, &jobs[job], 0);
        if (tickets[job] < 0) {
            fprintf(stderr, "%s\n", headroom_error(scheduler));
            headroom_destroy(scheduler);
            return 1;
        }
    }
    pass(scheduler, 0);

    headroom_remove(scheduler, tickets[2], 10 * MINUTE);
    pass(scheduler, 10);

    headroom_remove(scheduler, tickets[0], 45 * MINUTE);
    pass(scheduler, 45);

    headroom_destroy(scheduler);
    return 0;
}
