// Reads a pool's `mig` and `mig_speed`: how each GPU is cut into slices by NVIDIA's Multi-Instance
// GPU.
//
// A card has 7 compute slices and 8 memory slots. A profile such as 3g.40gb takes 3 compute slices,
// and as many adjacent memory slots as hold 40 GB on that card. Each profile may start only at
// certain slots, so a layout is valid if its slices can all be placed without overlapping.
#include <math.h>
#include <string.h>

#include "base/util/strings.h"
#include "sim/scenario/cluster/pool_keys.h"
#include "workloads/model/value.h"

#define BYTES_PER_GIB (1024 * MIB)

// By default a slice's speed is its part of the compute slices, to this power. It is one vendor's
// measurement: see docs/simulate/gpus.md.
#define SLICE_SPEED_EXPONENT 0.7
#define MIN_SLICE_SPEED 0.001

// The memory in a profile's name is rounded: a 141 GB card has 1g.18gb and 2g.35gb.
#define PROFILE_MEMORY_TOLERANCE 0.1

enum { MEMORY_SLOTS = 8, MAX_GIGABYTE_DIGITS = 4 };

struct mig_profile {
    const struct doc *name;
    int64_t gigabytes;
    int compute_slices;
    int memory_slots; // set by size_profile, as it depends on the card
};

// The profiles that exist. Only 1g comes in two widths, of which the narrower is listed first.
static const struct mig_placement {
    int compute_slices;
    int memory_slots;
    unsigned starts; // a bit for each memory slot at which the profile may start
} PLACEMENTS[] = {
    {.compute_slices = 1, .memory_slots = 1, .starts = 0x7f}, // any of 0 to 6
    {.compute_slices = 1, .memory_slots = 2, .starts = 0x55}, // 0, 2, 4 or 6
    {.compute_slices = 2, .memory_slots = 2, .starts = 0x15}, // 0, 2 or 4
    {.compute_slices = 3, .memory_slots = 4, .starts = 0x11}, // 0 or 4
    {.compute_slices = 4, .memory_slots = 4, .starts = 0x01},
    {.compute_slices = 7, .memory_slots = 8, .starts = 0x01},
};

// Returns 0 if no profile has that many compute slices.
static int min_memory_slots(int compute_slices)
{
    for (size_t index = 0; index < LENGTH(PLACEMENTS); index++)
        if (PLACEMENTS[index].compute_slices == compute_slices)
            return PLACEMENTS[index].memory_slots;
    return 0;
}

// Returns a bit for each memory slot at which the profile may start; none if it does not exist.
static unsigned allowed_starts(const struct mig_profile *profile)
{
    for (size_t index = 0; index < LENGTH(PLACEMENTS); index++) {
        const struct mig_placement *placement = &PLACEMENTS[index];
        if (placement->compute_slices == profile->compute_slices &&
            placement->memory_slots == profile->memory_slots)
            return placement->starts;
    }
    return 0;
}

// Parses a name such as 3g.40gb.
static bool parse_profile(const char *text, struct mig_profile *profile)
{
    profile->compute_slices = text[0] - '0';
    if (min_memory_slots(profile->compute_slices) == 0 || !starts_with(text + 1, "g."))
        return false;

    const char *memory = text + strlen("1g.");
    size_t digits = strspn(memory, "0123456789");
    if (digits > MAX_GIGABYTE_DIGITS || strcmp(memory + digits, "gb") != 0)
        return false;

    profile->gigabytes = strtol(memory, NULL, 10);
    return profile->gigabytes > 0;
}

static bool read_profile(struct mig_profile *profile, const struct doc *name, struct error *error)
{
    if (!doc_expect(name, DOC_TEXT, "a MIG slice", "1g.10gb", error))
        return false;

    *profile = (struct mig_profile){.name = name};
    if (!parse_profile(name->text, profile))
        return fail_at(
            error, name->origin,
            "'%.80s' is no MIG profile; write 1g, 2g, 3g, 4g or 7g and its memory, as in "
            "1g.10gb or 3g.40gb",
            name->text);
    return true;
}

// Returns the size of one memory slot. Without `card_memory`, it is the smallest size that any of
// the profiles implies: a wide 1g implies too much, and every other profile the true size.
static double gigabytes_per_slot(const struct mig_profile *profiles, size_t count,
                                 int64_t card_memory)
{
    if (card_memory > 0)
        return (double)card_memory / BYTES_PER_GIB / MEMORY_SLOTS;

    double smallest = INFINITY;
    for (size_t index = 0; index < count; index++) {
        const struct mig_profile *profile = &profiles[index];
        double implied = (double)profile->gigabytes / min_memory_slots(profile->compute_slices);
        smallest = fmin(smallest, implied);
    }
    return smallest;
}

// Sets the profile's memory slots, and fails if a card with slots of this size has no such profile.
static bool size_profile(struct mig_profile *profile, double slot_gigabytes, struct error *error)
{
    // The cap keeps an absurd width within an int.
    double width = (double)profile->gigabytes / slot_gigabytes;
    profile->memory_slots = (int)lround(fmin(width, 2 * MEMORY_SLOTS));

    double rounding = fabs(width - profile->memory_slots);
    if (!allowed_starts(profile) || rounding > PROFILE_MEMORY_TOLERANCE * profile->memory_slots)
        return fail_at(error, profile->name->origin,
                       "a card of %.0f GB, as `gpu_memory` or the other slices have it, has no "
                       "profile %.80s",
                       slot_gigabytes * MEMORY_SLOTS, profile->name->text);
    return true;
}

// Whether the profiles fit in the memory slots that have no bit in `taken`. It tries every way.
static bool can_place(const struct mig_profile *profiles, size_t count, unsigned taken)
{
    if (count == 0)
        return true;

    unsigned starts = allowed_starts(&profiles[0]);
    unsigned width_mask = (1U << profiles[0].memory_slots) - 1;
    for (int start = 0; start < MEMORY_SLOTS; start++) {
        unsigned slots = width_mask << start;
        bool may_start = (starts & (1U << start)) != 0;
        bool is_free = (taken & slots) == 0;
        if (may_start && is_free && can_place(profiles + 1, count - 1, taken | slots))
            return true;
    }
    return false;
}

static bool check_layout(struct mig_profile *profiles, const struct doc *list, int64_t card_memory,
                         struct error *error)
{
    double slot_gigabytes = gigabytes_per_slot(profiles, list->count, card_memory);
    int compute_slices = 0;
    int memory_slots = 0;
    for (size_t index = 0; index < list->count; index++) {
        if (!size_profile(&profiles[index], slot_gigabytes, error))
            return false;
        compute_slices += profiles[index].compute_slices;
        memory_slots += profiles[index].memory_slots;
    }

    if (compute_slices > MIG_COMPUTE_SLICES || memory_slots > MEMORY_SLOTS)
        return fail_at(error, list->origin,
                       "this MIG layout takes %d compute slices and %d memory slots, and a GPU has "
                       "7 and 8; leave a slice out",
                       compute_slices, memory_slots);
    if (!can_place(profiles, list->count, 0))
        return fail_at(error, list->origin,
                       "these MIG slices cannot lie side by side on one GPU; leave one out");
    return true;
}

// It is rounded to thousandths.
static double default_speed(const struct mig_profile *profile)
{
    double part = (double)profile->compute_slices / MIG_COMPUTE_SLICES;
    return round(1000 * pow(part, SLICE_SPEED_EXPONENT)) / 1000;
}

// Makes each slice of each GPU a device. There is one kind of device for each slice of the layout.
static void set_devices(struct pool *pool, const struct mig_profile *profiles, size_t count,
                        struct arena *arena)
{
    double used_slices = 0;
    for (size_t index = 0; index < count; index++)
        used_slices += profiles[index].compute_slices;

    struct device_kind *kinds = arena_zeroed(arena, count, sizeof *kinds);
    for (size_t index = 0; index < count; index++) {
        const struct mig_profile *profile = &profiles[index];
        kinds[index] = (struct device_kind){
            .name = profile->name->text,
            .part = profile->compute_slices / used_slices,
            .speed = default_speed(profile),
            .memory = profile->gigabytes * BYTES_PER_GIB,
        };
    }
    pool->kinds = kinds;
    pool->kind_count = (int32_t)count;

    pool->device_count = pool->gpus * pool->kind_count;
    uint8_t *kind_of = arena_zeroed(arena, (size_t)pool->device_count, sizeof *kind_of);
    for (int32_t device = 0; device < pool->device_count; device++)
        kind_of[device] = (uint8_t)(device % pool->kind_count);
    pool->kind_of = kind_of;
}

bool pool_read_mig(struct pool_reader *reader, const struct doc *list, struct error *error)
{
    if (!doc_expect(list, DOC_LIST, "mig", "[3g.40gb, 2g.20gb, 1g.10gb, 1g.10gb]", error))
        return false;
    if (list->count == 0 || list->count > MIG_COMPUTE_SLICES)
        return fail_at(error, list->origin,
                       "a MIG layout has from 1 to 7 slices; it is that of each GPU");

    struct mig_profile profiles[MIG_COMPUTE_SLICES] = {0};
    for (size_t index = 0; index < list->count; index++)
        if (!read_profile(&profiles[index], list->items[index].value, error))
            return false;
    if (!check_layout(profiles, list, reader->pool->gpu_memory, error))
        return false;

    set_devices(reader->pool, profiles, list->count, reader->arena);
    return true;
}

bool pool_read_mig_speed(struct pool_reader *reader, const struct doc *map, struct error *error)
{
    struct pool *pool = reader->pool;
    size_t count = (size_t)pool->kind_count;
    if (!doc_expect(map, DOC_MAP, "mig_speed", "{1g.10gb: 0.25}", error))
        return false;
    if (!doc_check_keys(map, NAMES_OF(pool->kinds, count), "slice", error))
        return false;

    struct device_kind *slices = arena_copy(reader->arena, pool->kinds, count * sizeof *slices);
    for (size_t index = 0; index < count; index++) {
        struct device_kind *slice = &slices[index];
        const struct doc *speed = doc_get(map, slice->name);
        if (!speed)
            continue;

        if (!number_read(speed, slice->name, true, &slice->speed, error))
            return false;
        if (slice->speed < MIN_SLICE_SPEED || slice->speed > 1)
            return fail_at(error, speed->origin,
                           "a slice's speed is from 0.001 to 1, that of a whole GPU");
    }
    pool->kinds = slices;
    return true;
}
