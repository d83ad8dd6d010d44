// Three jobs on one node: the short one passes the large one, which starts when the first ends.
//   cc backfill.c $(pkg-config --cflags --libs headroom)
#include <headroom.h>
#include <stdio.h>

#define MINUTE INT64_C(60000000)

static void pass(struct headroom *scheduler, int minute)
{
    const struct headroom_decisions *decisions = headroom_pass(scheduler, minute * MINUTE);
    for (size_t index = 0; index < decisions->count; index++) {
        const struct headroom_decision *start = &decisions->items[index];
        printf("minute %d: job %d starts on node %u, GPUs", minute, (int)start->ticket,
               start->places->node);
        for (size_t device = 0; device < start->places->device_count; device++)
            printf(" %d", start->places->devices[device].number);
        printf("\n");
    }
}

int main(void)
{
    struct headroom_pool pool = {.nodes = 1, .cpus = 32, .gpus = 4};
    struct headroom *scheduler =
        headroom_create(&pool, 1, &(struct headroom_policy){.preset = "easy"});
    struct headroom_job jobs[] = {{.gpus = 3, .limit = 60 * MINUTE},
                                  {.gpus = 4, .limit = 60 * MINUTE},
                                  {.gpus = 1, .limit = 10 * MINUTE}};
    int64_t tickets[3];
    for (int job = 0; job < 3; job++) {
        if ((tickets[job] = headroom_submit(scheduler, &jobs[job], 0)) < 0) {
            fprintf(stderr, "%s\n", headroom_error(scheduler));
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
