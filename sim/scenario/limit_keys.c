#include "sim/scenario/limit_keys.h"

#include <string.h>

#include "sim/scenario/site/limit_columns.h"
#include "workloads/model/value.h"

static const char *const KEY_KINDS[] = {
    [HOLDER_ACCOUNT] = "key of an account",
    [HOLDER_USER] = "key of a user",
    [HOLDER_QOS] = "key of a QOS",
};

static bool holder_has_scope(enum limit_holder holder, enum limit_scope scope)
{
    if (scope == LIMIT_GUARANTEE)
        return holder == HOLDER_ACCOUNT;
    if (scope == LIMIT_PER_ACCOUNT || scope == LIMIT_ACCOUNT_MINUTES)
        return holder == HOLDER_QOS;
    return true;
}

// The scopes in which a limit on this kind would mean something, if not `scope`; or else NULL.
static const char *scopes_instead(enum limit_scope scope, enum tres_kind kind)
{
    bool sums_jobs = scope == LIMIT_GROUP || scope == LIMIT_PER_ACCOUNT || scope == LIMIT_PER_USER;
    if ((kind == TRES_JOBS || kind == TRES_SUBMITTED) && !sums_jobs)
        return "max, max_per_user or max_per_account";
    if (kind == TRES_TIME && scope != LIMIT_PER_JOB)
        return "max_per_job";
    return NULL;
}

static bool read_tres(const struct doc_item *item, struct tres *tres, struct arena *arena,
                      struct error *error)
{
    size_t length = strcspn(item->key, ":");
    const char *kind_name = arena_copy(arena, item->key, length);
    uint32_t kind = names_choose(NAMES(TRES_NAMES), kind_name, "thing to limit", error);
    if (kind == NO_INDEX)
        return failed_at(error, item->origin);

    *tres = (struct tres){.kind = kind};
    if (item->key[length] && item->key[length + 1])
        tres->name = item->key + length + 1;

    bool needs_name = kind == TRES_RESOURCE || kind == TRES_LICENCE;
    if (needs_name && !tres->name)
        return fail_at(error, item->origin, "`%s` needs a name, as in \"%s:matlab\": 4", kind_name,
                       kind_name);

    bool lacks_value = item->value->kind == DOC_TEXT && !*item->value->text;
    if (tres->name && (lacks_value || (!needs_name && kind != TRES_GPUS)))
        return fail_at(error, item->origin,
                       "'%.80s' is not a limit; write it as gpus: 8, or for one model as "
                       "\"gpus:a100\": 8",
                       item->key);
    return true;
}

static struct value_type amount_type(const char *name, enum tres_kind kind)
{
    static const struct keyword NO_LIMIT[] = {{"none", .number = UNLIMITED}, {0}};

    struct value_type type = {name, .example = "16", .quantity = QUANTITY_AMOUNT,
                              .keywords = NO_LIMIT};
    if (kind == TRES_TIME) {
        type.quantity = QUANTITY_DURATION;
        type.example = "2d";
    } else if (kind == TRES_MEMORY) {
        type.quantity = QUANTITY_MEMORY;
        type.example = "512GiB";
    }
    return type;
}

// An amount times minutes may be far more than any amount, so a plain number has no bound here.
// For memory, it is in MiB.
static bool parse_minutes(const struct doc *value, struct limit *limit)
{
    double number;
    struct error ignored;
    if (value->kind != DOC_TEXT || !number_parse(value->text, &number, &ignored) || number < 0)
        return false;

    double amount = number * (double)(limit->tres.kind == TRES_MEMORY ? MIB : WHOLE);
    limit->amount = amount < (double)UNLIMITED ? (int64_t)amount : UNLIMITED;
    return true;
}

bool limit_key_read(struct limit *limit, const struct doc_item *item, struct arena *arena,
                    struct error *error)
{
    if (!read_tres(item, &limit->tres, arena, error))
        return false;

    const char *instead = scopes_instead(limit->scope, limit->tres.kind);
    if (instead)
        return fail_at(error, item->origin, "`%s` has no meaning in `%s`; put it in %s", item->key,
                       LIMIT_SCOPE_NAMES[limit->scope], instead);
    if (limit_scope_counts_minutes(limit->scope) && parse_minutes(item->value, limit))
        return true;

    struct value_type type = amount_type(item->key, limit->tres.kind);
    union value value = {0};
    if (!value_read(&type, item->value, &value, error))
        return false;
    limit->amount = value.number;
    return true;
}

static bool check_keys(const struct doc *map, enum limit_holder holder, struct names other_keys,
                       struct error *error)
{
    ARRAY(const char *) keys = {0};
    for (size_t index = 0; index < other_keys.count; index++)
        array_push(&keys, names_at(other_keys, index));
    for (enum limit_scope scope = 0; scope < LIMIT_SCOPES; scope++)
        if (holder_has_scope(holder, scope))
            array_push(&keys, LIMIT_SCOPE_NAMES[scope]);

    bool ok = doc_check_keys(map, NAMES_OF(keys.items, keys.count), KEY_KINDS[holder], error);
    array_free(&keys);
    return ok;
}

bool limit_keys_read(struct limits *limits, const struct doc_item *entry, enum limit_holder holder,
                     struct names other_keys, struct arena *arena, struct error *error)
{
    if (!doc_expect(entry->value, DOC_MAP, entry->key, "{} or {max: {gpus: 16}}", error))
        return false;
    if (!check_keys(entry->value, holder, other_keys, error))
        return false;

    const struct doc *maps[LIMIT_SCOPES];
    size_t count = 0;
    for (enum limit_scope scope = 0; scope < LIMIT_SCOPES; scope++) {
        maps[scope] = doc_get(entry->value, LIMIT_SCOPE_NAMES[scope]);
        if (!maps[scope] || doc_is_none(maps[scope]))
            continue;
        if (!doc_expect(maps[scope], DOC_MAP, LIMIT_SCOPE_NAMES[scope], "{gpus: 16}", error))
            return false;
        count += maps[scope]->count;
    }

    struct limit *next = arena_zeroed(arena, count, sizeof *next);
    *limits = (struct limits){.items = next, .count = count};
    for (enum limit_scope scope = 0; scope < LIMIT_SCOPES; scope++) {
        for (size_t index = 0; maps[scope] && index < maps[scope]->count; index++) {
            next->scope = scope;
            if (!limit_key_read(next, &maps[scope]->items[index], arena, error))
                return false;
            next++;
        }
    }
    return true;
}
