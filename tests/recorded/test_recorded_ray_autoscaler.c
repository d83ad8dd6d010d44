// Holds one round of the model of Ray's autoscaler to the rounds that were recorded from Ray's own.
#include "scheduler/cluster.h"
#include "scheduler/scaling/ray_round.h"
#include "tests/recorded/recorded.h"

static const char *const RESOURCES[] = {
    [RAY_CPUS] = "CPU",      [RAY_GPUS] = "GPU",
    [RAY_MEMORY] = "memory", [RAY_FIRST_CUSTOM] = "accelerator_type:A100",
    "accelerator_type:L4",
};

static const char *const CAUSES[] = {
    [RAY_IDLE] = "IDLE",
    [RAY_OVER_TYPE_MAX] = "MAX_NUM_NODE_PER_TYPE",
    [RAY_OVER_CLUSTER_MAX] = "MAX_NUM_NODES",
};

static int64_t integer_at(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static const int64_t *vector_of(const json_t *resources, struct arena *arena)
{
    int64_t *vector = arena_zeroed(arena, LENGTH(RESOURCES), sizeof *vector);
    size_t known = 0;
    for (size_t resource = 0; resource < LENGTH(RESOURCES); resource++) {
        const json_t *amount = json_object_get(resources, RESOURCES[resource]);
        double unit = resource == RAY_MEMORY ? 1 : WHOLE;
        vector[resource] = llround(json_number_value(amount) * unit);
        known += amount != NULL;
    }
    assert_int_equal(known, json_object_size(resources));
    return vector;
}

// Each item is {resources, count}, or the resources of one bundle.
static struct ray_requests requests_of(const json_t *list, struct arena *arena)
{
    struct ray_request *requests = arena_zeroed(arena, json_array_size(list), sizeof *requests);
    size_t index;
    json_t *item;
    json_array_foreach (list, index, item) {
        const json_t *resources = json_object_get(item, "resources");
        requests[index].amounts = vector_of(resources ? resources : item, arena);
        requests[index].count = resources ? integer_at(item, "count") : 1;
    }
    return (struct ray_requests){.items = requests, .count = json_array_size(list)};
}

static uint32_t type_of(const json_t *recording, const json_t *node)
{
    size_t index;
    json_t *type;
    json_array_foreach (json_object_get(recording, "node_types"), index, type) {
        if (has_text(type, "name", json_text(node, "type")))
            return (uint32_t)index;
    }
    give_up("node %s has no type", json_text(node, "name"));
}

static void read_nodes(const json_t *recording, struct ray_round *round, struct arena *arena)
{
    const json_t *type_list = json_object_get(recording, "node_types");
    struct ray_type *types = arena_zeroed(arena, json_array_size(type_list), sizeof *types);
    size_t index;
    json_t *item;
    json_array_foreach (type_list, index, item) {
        const json_t *has_timeout = json_object_get(item, "idle_timeout_s") ? item : recording;
        types[round->type_count++] = (struct ray_type){
            .total = vector_of(json_object_get(item, "resources"), arena),
            .min = integer_at(item, "min_workers"),
            .max = integer_at(item, "max_workers"),
            .idle_timeout = integer_at(has_timeout, "idle_timeout_s") * SECOND,
        };
    }

    const json_t *node_list = json_object_get(recording, "nodes");
    struct ray_node *nodes = arena_zeroed(arena, json_array_size(node_list), sizeof *nodes);
    json_array_foreach (node_list, index, item) {
        nodes[round->node_count++] = (struct ray_node){
            .type = type_of(recording, item),
            .is_starting = has_text(item, "state", "starting"),
            .used = vector_of(json_object_get(item, "used"), arena),
            .idle_for = integer_at(item, "idle_s") * SECOND,
        };
    }
    round->types = types;
    round->nodes = nodes;
}

static struct ray_round round_of(const json_t *recording, struct arena *arena)
{
    struct ray_round round = {
        .resource_count = LENGTH(RESOURCES),
        .max_nodes = INT64_MAX,
        .floor = requests_of(json_object_get(recording, "request_resources"), arena),
        .tasks = requests_of(json_object_get(recording, "demands"), arena),
    };
    if (!json_is_null(json_object_get(recording, "max_workers")))
        round.max_nodes = integer_at(recording, "max_workers");
    read_nodes(recording, &round, arena);

    const json_t *group_list = json_object_get(recording, "groups");
    struct ray_group *groups = arena_zeroed(arena, json_array_size(group_list), sizeof *groups);
    size_t index;
    json_t *group;
    json_array_foreach (group_list, index, group) {
        groups[round.group_count++] = (struct ray_group){
            .bundles = requests_of(json_object_get(group, "bundles"), arena),
            .count = 1,
            .is_on_one_node = has_text(group, "strategy", "STRICT_PACK"),
            .max_per_node = has_text(group, "strategy", "STRICT_SPREAD"),
        };
    }
    round.groups = groups;
    return round;
}

// Both systems' outcomes are put as the same statements.

static void add_statement(struct behaviour behaviour, const char *statement, int64_t count)
{
    if (count > 0)
        add_amount(behaviour.outcome, statement, (double)count);
}

static const char *unmet_statement(const int64_t *amounts)
{
    const char *statement = "unmet";
    for (size_t resource = 0; resource < LENGTH(RESOURCES); resource++)
        statement = text_of("%s %lld", statement, (long long)amounts[resource]);
    return statement;
}

static struct behaviour recorded_behaviour(const json_t *recording, struct arena *arena)
{
    struct behaviour behaviour = behaviour_new();
    const char *name;
    size_t index;
    json_t *item;
    json_object_foreach (json_find(recording, "outcome.launch"), name, item)
        add_statement(behaviour, text_of("launch %s", name), json_integer_value(item));
    json_object_foreach (json_find(recording, "outcome.terminate"), name, item)
        add_statement(behaviour, text_of("remove %s: %s", name, json_string_value(item)), 1);

    struct ray_requests unmet = requests_of(json_find(recording, "outcome.unmet_demands"), arena);
    for (index = 0; index < unmet.count; index++)
        add_statement(behaviour, unmet_statement(unmet.items[index].amounts),
                      unmet.items[index].count);
    json_array_foreach (json_find(recording, "outcome.unmet_groups"), index, item)
        add_statement(behaviour, text_of("unmet group %d", (int)json_integer_value(item)), 1);
    return behaviour;
}

static struct behaviour modelled_behaviour(const json_t *recording, struct arena *arena)
{
    struct ray_round round = round_of(recording, arena);
    struct ray_outcome outcome = ray_decide(&round, arena);

    struct behaviour behaviour = behaviour_new();
    size_t index;
    json_t *item;
    json_array_foreach (json_object_get(recording, "node_types"), index, item)
        add_statement(behaviour, text_of("launch %s", json_text(item, "name")),
                      outcome.launches[index]);

    json_array_foreach (json_object_get(recording, "nodes"), index, item) {
        enum ray_removal removal = outcome.removals[index];
        if (removal != RAY_STAYS)
            add_statement(behaviour,
                          text_of("remove %s: %s", json_text(item, "name"), CAUSES[removal]), 1);
    }

    for (index = 0; index < round.tasks.count; index++)
        add_statement(behaviour, unmet_statement(round.tasks.items[index].amounts),
                      outcome.unmet_tasks[index]);
    for (index = 0; index < round.group_count; index++)
        add_statement(behaviour, text_of("unmet group %zu", index), outcome.unmet_groups[index]);
    return behaviour;
}

static const json_t *recordings(void)
{
    return read_json_lines(recorded_path("ray/autoscaler-cases.jsonl"));
}

TEST(rounds_agree_but_for_the_known_difference)
{
    static const struct known_difference KNOWN[] = {
        {"random-40", OUTCOME_DIFFERS,
         "Ray books a group twice on the nodes that it adds for a minimum in the same round"},
    };
    struct score score = {.known = KNOWN, .known_count = LENGTH(KNOWN)};
    struct arena arena = {0};

    const json_t *all = recordings();
    size_t index;
    json_t *recording;
    json_array_foreach (all, index, recording)
        score_case(&score, json_text(recording, "id"), recorded_behaviour(recording, &arena),
                   modelled_behaviour(recording, &arena));
    arena_free(&arena);

    print_message("Ray's autoscaler: of %zu rounds, the outcome agrees in %zu\n", score.cases,
                  score.same_outcome);
    expect_only_known_differences(&score);
    assert_int_equal(score.cases, 69);
}

// The nodes that Ray adds for a minimum are one object, listed several times, so that trying one of
// them fills the others. Its recording says what Ray launches once they are two starting nodes.
TEST(the_known_difference_is_gone_once_the_minimum_is_starting)
{
    const json_t *all = recordings();
    size_t index = 0;
    while (index < json_array_size(all) && !has_text(json_array_get(all, index), "id", "random-40"))
        index++;
    json_t *recording = json_array_get(all, index);
    assert_non_null(recording);

    struct arena arena = {0};
    assert_near(json_number_at(modelled_behaviour(recording, &arena).outcome, "launch g8"), 6, 0);

    for (int added = 0; added < 2; added++)
        json_array_append(json_object_get(recording, "nodes"),
                          parsed("{\"type\": \"g8\", \"state\": \"starting\"}"));
    assert_near(json_number_at(modelled_behaviour(recording, &arena).outcome, "launch g8"), 4, 0);
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(rounds_agree_but_for_the_known_difference),
        SANDBOXED(the_known_difference_is_gone_once_the_minimum_is_starting),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
