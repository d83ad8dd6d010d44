// What the planners rely on: a gang among switches against a look at every set of nodes, and that
// more free on a node with sockets never means fewer slots.
#include "scheduler/nodes/devices.h"
#include "scheduler/nodes/gang.h"
#include "scheduler/scheduler.h"
#include "tests/support/check.h"

enum { NODES = 10, RACKS = 5, SOCKETS = 3, GPUS = 6, CORES = 4 };

static int64_t draw_below(uint64_t *seed, int64_t bound)
{
    *seed = mix64(*seed + 1);
    return (int64_t)(*seed % (uint64_t)bound);
}

// The first four racks are one tree, and the fifth is another.
static struct cluster cluster_with_racks(uint64_t *seed)
{
    static const struct network_switch SWITCHES[] = {
        {"a", RACKS}, {"b", RACKS}, {"c", RACKS}, {"d", RACKS}, {"e", NO_INDEX}, {"top", NO_INDEX}};
    struct cluster cluster = {.switches = SWITCHES, .switch_count = LENGTH(SWITCHES)};
    cluster_add_pool(&cluster, (struct pool){.name = "n"});
    for (int node = 0; node < NODES; node++) {
        cluster_add_node(&cluster, 0, "n");
        int64_t rack = draw_below(seed, RACKS + 1);
        cluster.nodes.items[node].leaf = rack < RACKS ? (uint32_t)rack : NO_INDEX;
    }
    return cluster;
}

// `set` has a bit for each node.
static bool set_holds_job(const struct gang *gang, const int64_t *slots, unsigned set)
{
    int64_t sum = 0;
    unsigned racks = 0;
    unsigned trees = 0;
    for (uint32_t node = 0; node < NODES; node++) {
        if (!(set >> node & 1))
            continue;
        if (slots[node] == 0)
            return false;
        sum += slots[node];
        racks |= 1U << gang->network->rack_of[node];
        trees |= 1U << network_tree_of(gang->network, node);
    }

    int nodes = __builtin_popcount(set);
    if (gang->max_nodes > 0 && nodes > gang->max_nodes)
        return false;
    if (gang->max_racks > 0 && __builtin_popcount(racks) > gang->max_racks)
        return false;
    return sum >= gang->tasks && nodes >= gang->min_nodes && __builtin_popcount(trees) == 1;
}

// Whether some set of the nodes up to `last`, with that one in it, holds the job.
static bool last_node_completes(const struct gang *gang, const int64_t *slots, uint32_t last)
{
    for (unsigned set = 1U << last; set < 2U << last; set++) {
        if (set_holds_job(gang, slots, set))
            return true;
    }
    return false;
}

// Returns whether the gang became complete.
static bool check_offers(struct gang *gang, uint64_t *seed)
{
    int64_t slots[NODES];
    for (uint32_t node = 0; node < NODES; node++) {
        slots[node] = min_i64(draw_below(seed, 3) * draw_below(seed, 5) + (node > 0),
                              gang->shape->max_per_node);
        bool is_complete = gang_offer(gang, node, slots[node]);
        assert_int_equal(is_complete, last_node_completes(gang, slots, node));
        if (!is_complete)
            continue;

        unsigned members = 0;
        for (size_t index = 0; index < gang->members.count; index++)
            members |= 1U << gang->members.items[index].node;
        assert_true(set_holds_job(gang, slots, members));
        gang_divide(gang);
        return true;
    }
    return false;
}

TEST(a_gang_is_complete_as_soon_as_its_offers_could_hold_the_job)
{
    uint64_t seed = 0;
    size_t completed = 0;
    for (int round = 0; round < 20000; round++) {
        struct cluster cluster = cluster_with_racks(&seed);
        struct network network;
        network_init(&network, &cluster);

        struct shape shape = {.network = &network, .min_nodes = draw_below(&seed, 6)};
        shape.tasks = shape.min_nodes + 1 + draw_below(&seed, 14);
        shape.max_nodes = shape.min_nodes + draw_below(&seed, 2);
        shape.max_per_node = 3 + draw_below(&seed, 9);

        struct gang gang = {0};
        gang_begin(&gang, &shape);
        gang.max_racks = draw_below(&seed, 4);
        if (check_offers(&gang, &seed))
            completed++;

        gang_free(&gang);
        network_free(&network);
        cluster_free(&cluster);
    }
    assert_in_range(completed, 4000, 16000);
}

// Frees the node's cores and GPUs one by one, in a random order.
static void check_slots_only_grow(struct node_avail *avail, const struct shape *shape,
                                  uint64_t *seed)
{
    int64_t slots = 0;
    for (int step = 0; step < 60; step++) {
        int32_t *socket_cpus = &avail_socket_cpus(avail)[draw_below(seed, SOCKETS)];
        if (*socket_cpus < CORES * WHOLE) {
            *socket_cpus += WHOLE;
            avail->cpus += WHOLE;
        }
        if (step % 2 == 0)
            avail->device_free[draw_below(seed, GPUS)] = WHOLE;
        avail_intersect(avail, avail);

        assert_true(avail_slots(avail, shape) >= slots);
        slots = avail_slots(avail, shape);

        struct node_avail present = *avail;
        present.is_present = true;
        assert_true(avail_slots(&present, shape) >= slots);
    }
}

TEST(more_free_on_sockets_never_means_fewer_slots)
{
    uint64_t seed = 0;
    for (int round = 0; round < 1000; round++) {
        uint8_t socket_of[GPUS];
        for (int device = 0; device < GPUS; device++)
            socket_of[device] = (uint8_t)draw_below(&seed, SOCKETS);
        struct cluster cluster = {0};
        cluster_add_pool(&cluster, (struct pool){.cpus = (int64_t)SOCKETS * CORES * WHOLE,
                                                 .gpus = GPUS,
                                                 .sockets = SOCKETS,
                                                 .socket_of = socket_of});
        struct catalog catalog;
        catalog_init(&catalog, &cluster, false);

        struct request_ext ext = {.layout.binds_sockets = true};
        struct request request = {.tasks = 3, .ext = &ext};
        request.cpus = (1 + draw_below(&seed, 6)) * WHOLE;
        request.gpus = (1 + draw_below(&seed, 3)) * WHOLE;
        struct shape shape = shape_from_request(&catalog, &request);

        struct arena arena = {0};
        struct node_avail avail = avail_of_pool(&catalog, 0, &arena);
        avail.cpus = 0;
        memset(avail.device_free, 0, (GPUS + SOCKETS) * sizeof *avail.device_free);
        check_slots_only_grow(&avail, &shape, &seed);

        arena_free(&arena);
        catalog_free(&catalog);
        cluster_free(&cluster);
    }
}

static uint32_t shape_for(struct scheduler *scheduler, int64_t cpus)
{
    struct request_ext ext = {.layout.binds_sockets = true};
    struct request request = {.tasks = 1, .cpus = cpus * WHOLE, .gpus = WHOLE, .ext = &ext};
    return scheduler_shape_for(scheduler, &request);
}

// With `on_first` negative, the record does not say how many of the CPUs are on the first socket.
static bool restore(struct scheduler *scheduler, int32_t cpus, int32_t device, int32_t on_first)
{
    struct device_alloc entries[] = {{.device = device, .amount = WHOLE},
                                     {.device = 0, .amount = on_first * (int32_t)WHOLE},
                                     {.device = 1, .amount = (cpus - on_first) * (int32_t)WHOLE}};
    struct node_alloc alloc = {.tasks = 1, .devices = entries, .device_count = 1};
    if (on_first >= 0)
        alloc.socket_count = 2;

    struct start start = {.node_alloc_count = 1, .node_allocs = &alloc};
    struct submission job = {.shape = shape_for(scheduler, cpus), .limit = NEVER};
    return scheduler_restore(scheduler, &job, 0, &start);
}

// Restores two jobs of 5 cores with a GPU on each socket, and compacts the scheduler. The largest
// bound job that then fits must have `wanted` cores.
static void expect_after_restore(int32_t on_first, int64_t wanted)
{
    static const uint8_t SOCKET_OF[] = {0, 0, 1, 1};
    struct pool pool = {
        .name = "n", .cpus = 16 * WHOLE, .gpus = 4, .sockets = 2, .socket_of = SOCKET_OF};
    struct cluster cluster = {0};
    cluster_add_node(&cluster, cluster_add_pool(&cluster, pool), "n0");
    struct policy policy = {0};
    struct scheduler *scheduler = scheduler_create(&cluster, &policy, 0);

    assert_true(restore(scheduler, 5, 0, -1));
    assert_true(restore(scheduler, 5, 3, on_first));
    scheduler = scheduler_compact(scheduler, 0, NULL, NULL, NULL, 0);
    assert_false(scheduler_place(scheduler, shape_for(scheduler, wanted + 1)));
    assert_true(scheduler_place(scheduler, shape_for(scheduler, wanted)));

    scheduler_destroy(scheduler);
    cluster_free(&cluster);
}

TEST(a_restored_job_has_its_recorded_cores_or_else_those_beside_its_gpu)
{
    expect_after_restore(2, 5);
    expect_after_restore(-1, 3);

    // The first socket has only 3 cores left, so this record cannot be right.
    expect_after_restore(4, 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_gang_is_complete_as_soon_as_its_offers_could_hold_the_job),
        cmocka_unit_test(more_free_on_sockets_never_means_fewer_slots),
        cmocka_unit_test(a_restored_job_has_its_recorded_cores_or_else_those_beside_its_gpu),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
