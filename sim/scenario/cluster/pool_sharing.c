// Reads a pool's `sharing`: how several jobs run on one GPU at once. docs/simulate/gpus.md has the
// model.
#include "sim/scenario/cluster/pool_keys.h"
#include "workloads/model/value.h"

enum { MAX_OVERSUBSCRIBE = 10000, MAX_OVERHEAD = 100 };

struct sharing_mode_row {
    const char *name;
    enum sharing_mode mode;
    double default_overhead;
    double min_overhead;
    const char *overhead_help; // what `overhead` means under this mode
};

// Time-slicing is in the first row, because it is the default.
static const struct sharing_mode_row MODES[] = {
    {"time-slice", .mode = SHARING_TIME_SLICE, .default_overhead = TIME_SLICE_OVERHEAD,
     .min_overhead = 1,
     .overhead_help =
         "for time-slicing it is a factor from 1 to 100; 1.11 is 11% lost to switching"},
    {"mps", .mode = SHARING_MPS, .default_overhead = MPS_OVERHEAD, .min_overhead = 0,
     .overhead_help = "for MPS it is a number from 0 to 100, such as 0.44"},
};

// Returns NULL with an error.
static const struct sharing_mode_row *read_mode(const struct doc *map, struct error *error)
{
    const struct doc *name = doc_get(map, "mode");
    if (!name)
        return &MODES[0];

    uint32_t row = doc_choose(name, NAMES(MODES), "sharing mode", error);
    if (row == NO_INDEX)
        return NULL;
    return &MODES[row];
}

static bool read_oversubscribe(struct sharing *sharing, const struct doc *map, struct error *error)
{
    static const struct value_type TYPE = {"oversubscribe", .example = "4",
                                           .quantity = QUANTITY_AMOUNT};
    int64_t bookable = WHOLE;
    if (!value_read_key(&TYPE, map, &bookable, error))
        return false;
    if (bookable < WHOLE || bookable > MAX_OVERSUBSCRIBE * WHOLE)
        return fail_at(
            error, doc_get(map, TYPE.name)->origin,
            "oversubscribe: how many times over a device can be booked, from 1 to 10,000");

    sharing->bookable = (int32_t)bookable;
    return true;
}

static bool read_idle_first(struct sharing *sharing, const struct doc *map, struct error *error)
{
    enum { YES, NO };
    static const char *const ANSWERS[] = {[YES] = "true", [NO] = "false"};
    const struct doc *value = doc_get(map, "idle_first");
    if (!value)
        return true;

    uint32_t answer = doc_choose(value, NAMES(ANSWERS), "value of `idle_first`", error);
    if (answer == NO_INDEX)
        return false;
    sharing->ignores_idle = answer == NO;
    return true;
}

static bool read_overhead(struct sharing *sharing, const struct sharing_mode_row *mode,
                          const struct doc *map, struct error *error)
{
    const struct doc *value = doc_get(map, "overhead");
    if (!value)
        return true;

    double overhead = 0;
    bool is_number = value->kind == DOC_TEXT && number_parse(value->text, &overhead, error);
    if (!is_number || overhead < mode->min_overhead || overhead > MAX_OVERHEAD)
        return fail_at(error, value->origin, "overhead: %s", mode->overhead_help);

    sharing->overhead = overhead;
    return true;
}

bool pool_read_sharing(struct pool_reader *reader, const struct doc *map, struct error *error)
{
    static const char *const KEYS[] = {"mode", "oversubscribe", "overhead", "idle_first"};
    if (!doc_expect(map, DOC_MAP, "sharing", "{mode: time-slice, oversubscribe: 4}", error))
        return false;
    if (!doc_check_keys(map, NAMES(KEYS), "sharing key", error))
        return false;

    const struct sharing_mode_row *mode = read_mode(map, error);
    if (!mode)
        return false;

    struct sharing *sharing = &reader->pool->sharing;
    *sharing = (struct sharing){.mode = mode->mode, .overhead = mode->default_overhead};
    if (!read_oversubscribe(sharing, map, error))
        return false;
    if (!read_idle_first(sharing, map, error))
        return false;
    return read_overhead(sharing, mode, map, error);
}
