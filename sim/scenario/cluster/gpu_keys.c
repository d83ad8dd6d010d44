#include "sim/scenario/cluster/gpu_keys.h"

#include <math.h>
#include <string.h>

#include "workloads/model/value.h"

#define GIB (1024 * MIB)
#define MAX_TIMES 10000

enum { COMPUTE_SLICES = 7, MEMORY_SLOTS = 8 };

static const struct value_type GPU_MEMORY = {"gpu_memory", "80GiB", QUANTITY_MEMORY,
                                             .positive = true};
static const struct value_type TIMES = {"oversubscribe", "4", .quantity = QUANTITY_AMOUNT};

static bool read_idle_first(struct sharing *sharing, const struct doc *map, struct error *error)
{
    static const char *const ANSWERS[] = {"true", "false"};
    const struct doc *doc = doc_get(map, "idle_first");
    if (!doc)
        return true;

    uint32_t answer = doc_choose(doc, NAMES(ANSWERS), "value of `idle_first`", error);
    sharing->ignores_idle = answer == 1;
    return answer != NO_INDEX;
}

static bool read_sharing(struct sharing *sharing, const struct doc *map, struct error *error)
{
    static const char *const KEYS[] = {"mode", "oversubscribe", "overhead", "idle_first"};
    static const char *const MODES[] = {"time-slice", "mps"};
    if (!doc_expect(map, DOC_MAP, "sharing", "{mode: time-slice, oversubscribe: 4}", error) ||
        !doc_check_keys(map, NAMES(KEYS), "sharing key", error))
        return false;
    const struct doc *name = doc_get(map, "mode");
    const struct doc *overhead = doc_get(map, "overhead");
    uint32_t mode = name ? doc_choose(name, NAMES(MODES), "sharing mode", error) : 0;
    int64_t times = WHOLE;
    if (mode == NO_INDEX || !value_read_key(&TIMES, map, &times, error))
        return false;
    if (times < WHOLE || times > MAX_TIMES * WHOLE)
        return fail_at(
            error, doc_get(map, TIMES.name)->origin,
            "oversubscribe: how many times over a device can be booked, from 1 to 10,000");
    *sharing = (struct sharing){.mode = mode == 0 ? SHARING_TIME_SLICE : SHARING_MPS,
                                .bookable = (int32_t)times,
                                .overhead = mode == 0 ? TIME_SLICE_OVERHEAD : MPS_OVERHEAD};
    if (!read_idle_first(sharing, map, error))
        return false;
    return !overhead ||
           (overhead->kind == DOC_TEXT && number_parse(overhead->text, &sharing->overhead, error) &&
            sharing->overhead <= 100 && sharing->overhead >= (mode == 0)) ||
           fail_at(error, overhead->origin,
                   mode == 0 ? "overhead: for time-slicing it is a factor from 1 to 100; 1.11 is "
                               "11%% lost to switching"
                             : "overhead: for MPS it is a number from 0 to 100, such as 0.44");
}

struct profile {
    const struct doc *name;
    int compute, slots;
    int64_t gigabytes;
};

static bool read_profile(struct profile *profile, const struct doc *doc, struct error *error)
{
    if (!doc_expect(doc, DOC_TEXT, "a MIG slice", "1g.10gb", error))
        return false;
    const char *text = doc->text;
    size_t digits = strchr("12347", *text) && *text && strncmp(text + 1, "g.", 2) == 0
                        ? strspn(text + 3, "0123456789")
                        : 0;
    *profile = (struct profile){doc, *text - '0', 0, digits ? strtol(text + 3, NULL, 10) : 0};
    return (digits <= 4 && profile->gigabytes > 0 && strcmp(text + 3 + digits, "gb") == 0) ||
           fail_at(error, doc->origin,
                   "'%.80s' is no MIG profile; write 1g, 2g, 3g, 4g or 7g and its memory, as in "
                   "1g.10gb or 3g.40gb",
                   text);
}

// Only the smallest profile comes in two widths, so any other tells the size of the card.
static double slot_gigabytes(const struct profile *profiles, size_t count, int64_t card_memory)
{
    static const int SLOTS[] = {[2] = 2, [3] = 4, [4] = 4, [7] = 8};
    double smallest = INFINITY;
    for (const struct profile *profile = profiles; profile < profiles + count; profile++)
        smallest = fmin(smallest, (double)profile->gigabytes /
                                      (profile->compute > 1 ? SLOTS[profile->compute] : 1));
    return card_memory ? (double)card_memory / GIB / MEMORY_SLOTS : smallest;
}

// A bit for each memory slot at which it may start.
static unsigned starts_of(const struct profile *profile)
{
    static const struct {
        int compute, slots;
        unsigned starts;
    } PLACES[] = {{1, 1, 0x7f}, {1, 2, 0x55}, {2, 2, 0x15},
                  {3, 4, 0x11}, {4, 4, 0x01}, {7, 8, 0x01}};
    for (size_t index = 0; index < LENGTH(PLACES); index++)
        if (PLACES[index].compute == profile->compute && PLACES[index].slots == profile->slots)
            return PLACES[index].starts;
    return 0;
}

static bool can_lay_out(const struct profile *profiles, size_t count, unsigned taken)
{
    for (int start = 0; count > 0 && start < MEMORY_SLOTS; start++) {
        unsigned slots = ((1U << profiles->slots) - 1) << start;
        if (starts_of(profiles) >> start & 1 && !(taken & slots) &&
            can_lay_out(profiles + 1, count - 1, taken | slots))
            return true;
    }
    return count == 0;
}

static bool check_layout(struct profile *profiles, const struct doc *list, int64_t card_memory,
                         struct error *error)
{
    double each = slot_gigabytes(profiles, list->count, card_memory);
    int compute = 0;
    int slots = 0;
    for (struct profile *profile = profiles; profile < profiles + list->count; profile++) {
        double width = (double)profile->gigabytes / each;
        profile->slots = (int)lround(fmin(width, 2 * MEMORY_SLOTS));
        // Names are rounded: a 141 GB card has 1g.18gb and 2g.35gb.
        if (!starts_of(profile) || fabs(width - profile->slots) > 0.1 * profile->slots)
            return fail_at(error, profile->name->origin,
                           "a card of %.0f GB, as `gpu_memory` or the other slices have it, has no "
                           "profile %.80s",
                           each * MEMORY_SLOTS, profile->name->text);
        compute += profile->compute;
        slots += profile->slots;
    }
    if (compute > COMPUTE_SLICES || slots > MEMORY_SLOTS)
        return fail_at(error, list->origin,
                       "this MIG layout takes %d compute slices and %d memory slots, and a GPU has "
                       "7 and 8; leave a slice out",
                       compute, slots);
    return can_lay_out(profiles, list->count, 0) ||
           fail_at(error, list->origin,
                   "these MIG slices cannot lie side by side on one GPU; leave one out");
}

static bool read_speeds(struct device_kind *slices, size_t count, const struct doc *map,
                        struct error *error)
{
    if (!doc_expect(map, DOC_MAP, "mig_speed", "{1g.10gb: 0.25}", error) ||
        !doc_check_keys(map, NAMES_OF(slices, count), "slice", error))
        return false;
    for (struct device_kind *slice = slices; slice < slices + count; slice++) {
        const struct doc *speed = doc_get(map, slice->name);
        if (speed && !number_read(speed, slice->name, true, &slice->speed, error))
            return false;
        if (speed && (slice->speed > 1 || slice->speed < 0.001))
            return fail_at(error, speed->origin,
                           "a slice's speed is from 0.001 to 1, that of a whole GPU");
    }
    return true;
}

static bool read_layout(struct pool *pool, const struct doc *map, struct arena *arena,
                        struct error *error)
{
    const struct doc *list = doc_get(map, "mig");
    const struct doc *speeds = doc_get(map, "mig_speed");
    if (!doc_expect(list, DOC_LIST, "mig", "[3g.40gb, 2g.20gb, 1g.10gb, 1g.10gb]", error))
        return false;
    if (list->count == 0 || list->count > COMPUTE_SLICES)
        return fail_at(error, list->origin,
                       "a MIG layout has from 1 to 7 slices; it is that of each GPU");
    struct profile profiles[COMPUTE_SLICES];
    double compute = 0;
    for (size_t index = 0; index < list->count; index++) {
        if (!read_profile(&profiles[index], list->items[index].value, error))
            return false;
        compute += profiles[index].compute;
    }
    struct device_kind *slices = arena_zeroed(arena, list->count, sizeof *slices);
    for (size_t index = 0; index < list->count; index++) {
        const struct profile *profile = &profiles[index];
        slices[index] = (struct device_kind){
            profile->name->text, profile->compute / compute,
            round(1000 * pow((double)profile->compute / COMPUTE_SLICES, SLICE_SPEED_EXPONENT)) /
                1000,
            .memory = profile->gigabytes * GIB};
    }
    pool->kinds = slices;
    pool->kind_count = (int32_t)list->count;
    pool->device_count = pool->gpus * pool->kind_count;
    uint8_t *kind_of = arena_zeroed(arena, (size_t)pool->device_count, sizeof *kind_of);
    for (int32_t device = 0; device < pool->device_count; device++)
        kind_of[device] = (uint8_t)(device % pool->kind_count);
    pool->kind_of = kind_of;
    return check_layout(profiles, list, pool->gpu_memory, error) &&
           (!speeds || read_speeds(slices, list->count, speeds, error));
}

bool gpu_keys_read(struct pool *pool, const struct doc *map, struct arena *arena,
                   struct error *error)
{
    static const char *const NEEDS[][2] = {
        {"gpu_memory", "gpus"}, {"sharing", "gpus"}, {"mig", "gpus"}, {"mig_speed", "mig"}};
    for (size_t index = 0; index < LENGTH(NEEDS); index++)
        if (doc_get(map, NEEDS[index][0]) && !doc_get(map, NEEDS[index][1]) &&
            (pool->gpus == 0 || strcmp(NEEDS[index][1], "mig") == 0))
            return fail_at(error, doc_get(map, NEEDS[index][0])->origin,
                           "`%s` needs `%s` beside it", NEEDS[index][0], NEEDS[index][1]);
    const struct doc *sharing = doc_get(map, "sharing");
    return value_read_key(&GPU_MEMORY, map, &pool->gpu_memory, error) &&
           (!sharing || read_sharing(&pool->sharing, sharing, error)) &&
           (!doc_get(map, "mig") || read_layout(pool, map, arena, error));
}
