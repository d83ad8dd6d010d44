#include "workloads/streams/stream_fields.h"

static bool read_distribution(struct stream_fields *fields, enum field field, const struct doc *doc,
                              struct arena *arena, struct error *error)
{
    struct value_type type = field_type(field);
    return distribution_read(&fields->distributions[field], &type, doc, arena, error);
}

static bool read_resources(struct stream_fields *fields, const struct doc *map, struct arena *arena,
                           struct error *error)
{
    if (!doc_expect(map, DOC_MAP, "resources", FIELDS[FIELD_RESOURCES].example, error))
        return false;

    fields->resources = arena_zeroed(arena, map->count, sizeof *fields->resources);
    fields->resource_count = map->count;
    for (size_t index = 0; index < map->count; index++) {
        const struct doc_item *item = &map->items[index];
        struct value_type type = resource_value_type(item->key);
        if (!distribution_read(&fields->resources[index], &type, item->value, arena, error))
            return false;
    }
    return true;
}

static bool read_limit(struct stream_fields *fields, const struct doc *doc, struct arena *arena,
                       struct error *error)
{
    const struct doc *factor;
    if (!limit_find_factor(doc, &factor, error))
        return false;

    fields->limit_is_factor = factor != NULL;
    if (!factor)
        return read_distribution(fields, FIELD_LIMIT, doc, arena, error);
    return distribution_read(&fields->distributions[FIELD_LIMIT], &LIMIT_FACTOR, factor, arena,
                             error);
}

_Static_assert(FIELD_CHECKPOINT < FIELD_CHECKPOINT_COST,
               "`checkpoint_cost` is read later, so that it wins over the `cost` in `checkpoint`");

static bool read_checkpoint_map(struct stream_fields *fields, const struct doc *map,
                                struct arena *arena, struct error *error)
{
    const struct doc *every;
    const struct doc *cost;
    if (!checkpoint_find_parts(map, &every, &cost, error))
        return false;
    if (!read_distribution(fields, FIELD_CHECKPOINT, every, arena, error))
        return false;
    if (!cost)
        return true;

    fields->given |= field_bit(FIELD_CHECKPOINT_COST);
    return read_distribution(fields, FIELD_CHECKPOINT_COST, cost, arena, error);
}

static bool read_field(struct stream_fields *fields, enum field field, const struct doc *doc,
                       struct arena *arena, struct error *error)
{
    union value *constant = &fields->distributions[field].constant;
    fields->given |= field_bit(field);

    if (field == FIELD_RESOURCES)
        return read_resources(fields, doc, arena, error);
    if (field_is_compound(field, doc))
        return field_read_compound(field, doc, arena, constant, error);
    if (field == FIELD_LIMIT)
        return read_limit(fields, doc, arena, error);
    if (field == FIELD_CHECKPOINT && doc->kind == DOC_MAP)
        return read_checkpoint_map(fields, doc, arena, error);
    return read_distribution(fields, field, doc, arena, error);
}

static bool read_fields(struct stream_fields *fields, const struct doc *map, struct arena *arena,
                        struct error *error)
{
    for (enum field field = 0; field < FIELD_COUNT; field++) {
        const struct doc *doc = doc_get(map, FIELDS[field].name);
        if (doc && !read_field(fields, field, doc, arena, error))
            return false;
    }
    return fields_agree(fields->given, map->origin, error);
}

// An override takes the place of the stream's plain field of that name, and of those it stands for.
static bool read_overrides(struct stream_fields *fields, const struct doc *map, struct arena *arena,
                           struct error *error)
{
    if (!doc_expect(map, DOC_MAP, "override", "{limit: exact}", error))
        return false;
    if (!doc_check_keys(map, NAMES(FIELDS), "job field", error))
        return false;

    field_set plain = fields->given;
    fields->given = 0;
    if (!read_fields(fields, map, arena, error))
        return false;

    fields->overriding = fields->given;
    fields->given |= plain & ~fields_replaced_by(fields->overriding);
    return fields_agree(fields->given, map->origin, error);
}

bool stream_fields_read(struct stream_fields *fields, const struct doc *map, struct arena *arena,
                        struct error *error)
{
    *fields = (struct stream_fields){0};
    if (!read_fields(fields, map, arena, error))
        return false;

    const struct doc *overrides = doc_get(map, "override");
    if (!overrides)
        return true;
    return read_overrides(fields, overrides, arena, error);
}
