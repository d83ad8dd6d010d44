#include "sim/script/script.h"

#include <float.h>
#include <lauxlib.h>
#include <math.h>
#include <string.h>

#include "base/util/format.h"
#include "base/util/memory.h"
#include "base/util/numbers.h"
#include "sim/script/answer_cache.h"
#include "sim/script/fact_table.h"
#include "sim/script/function_text.h"
#include "sim/script/sandbox.h"
#include "sim/script/script_record.h"

// The function that a script defines for a part of the policy.
struct signature {
    const char *name;
    const char *example;
    int job_parameter; // counted from 1
};

static const struct signature PRIORITY = {
    .name = "priority",
    .example = "function priority(job, now) return -job.limit end",
    .job_parameter = 1,
};

static const struct signature SCORE = {
    .name = "score",
    .example = "function score(node, job) return -node.free_gpus end",
    .job_parameter = 2,
};

enum { NODE_PARAMETER = 1, NOW_PARAMETER = 2 };

// Each has a Lua state of its own, so nothing that a script keeps outlives a run.
struct session {
    struct sandbox sandbox;
    const struct signature *signature;
    struct script_record *record;
    int function_index; // on Lua's stack
    struct function_text function;
    bool reads_now;
    struct fact_table job;
    struct fact_table node;
    struct answer_cache cache;
};

static bool may_draw_at_random(const struct script *script)
{
    return strstr(script->text, "random") != NULL;
}

static void close_session(void *context)
{
    struct session *session = context;
    sandbox_close(&session->sandbox);
    free(session);
}

// The script's globals are on the stack.
static bool find_function(struct session *session, const struct script *script, struct error *error)
{
    lua_State *lua = session->sandbox.lua;
    const struct signature *signature = session->signature;
    if (lua_getfield(lua, -1, signature->name) != LUA_TFUNCTION)
        return fail_at(error, ((struct origin){.source = script->source, .line = 1}),
                       "policy.%s needs a function `%s` that is not local, as in: %s",
                       POLICY_PART_NAMES[script->part], signature->name, signature->example);

    session->function_index = lua_gettop(lua);
    session->function = function_text_find(lua, script->text);
    session->reads_now = function_text_may_read(&session->function, NOW_PARAMETER);
    return true;
}

static void *open_session(const void *definition, uint64_t seed, struct error *error)
{
    const struct script *script = definition;
    struct session *session = memory_zeroed(1, sizeof *session);
    session->signature = script->part == POLICY_ORDER ? &PRIORITY : &SCORE;
    session->record = script->record;
    session->cache.is_off = may_draw_at_random(script);

    if (!sandbox_open(&session->sandbox, script, seed + script->part, error) ||
        !find_function(session, script, error)) {
        script_record_add_failure(script->record, error);
        close_session(session);
        return NULL;
    }

    fact_table_open(&session->job, session->sandbox.lua, &JOB_FACTS);
    fact_table_open(&session->node, session->sandbox.lua, &NODE_FACTS);
    return session;
}

// Calls.

// Priorities are compared as doubles, which would make equals of larger integers that differ. The
// two ends of the range stand for first and last.
static bool is_inexact_integer(lua_State *lua)
{
    if (!lua_isinteger(lua, -1))
        return false;

    lua_Integer integer = lua_tointeger(lua, -1);
    if (integer == LUA_MAXINTEGER || integer <= -LUA_MAXINTEGER)
        return false;
    return llabs(integer) > (1LL << DBL_MANT_DIG);
}

static bool take_number(struct session *session, double *number, struct error *error)
{
    lua_State *lua = session->sandbox.lua;
    int type = lua_type(lua, -1);
    *number = lua_tonumber(lua, -1);
    bool is_inexact = fabs(*number) >= 0x1p53 && is_inexact_integer(lua);
    lua_pop(lua, 1);
    if (type == LUA_TNUMBER && !isnan(*number) && !is_inexact)
        return true;

    struct origin origin = {.source = session->sandbox.source,
                            .line = (size_t)session->function.first_line};
    const char *name = session->signature->name;
    if (is_inexact)
        return fail_at(error, origin,
                       "`%s` returned an integer beyond 2^53, which would tie with its neighbours; "
                       "use smaller numbers, or math.huge",
                       name);
    if (type == LUA_TNUMBER)
        return fail_at(error, origin, "`%s` returned NaN, as from 0/0; it must return a number",
                       name);
    return fail_at(error, origin, "`%s` returned %s%s; it must return a number", name,
                   type == LUA_TNIL ? "" : "a ", lua_typename(lua, type));
}

static void explain_unknown_field(const struct fact_table *table, struct error *error)
{
    if (!*table->unknown)
        return;
    error_append(error, ". Note that ");
    fact_list_explain_unknown(table->list, table->unknown, error);
}

// The function and its two arguments are on the stack.
static bool call_function(struct session *session, uint64_t digest, double *number,
                          struct error *error)
{
    const struct function_text *function = &session->function;
    if (sandbox_call(&session->sandbox, 2, function->first_line, function->may_loop, error) &&
        take_number(session, number, error)) {
        answer_cache_add(&session->cache, digest, *number);
        return true;
    }

    const struct job_facts *job = session->job.facts;
    error_append(error, " (for a job submitted at %.15g s", job->submit);
    if (job->user)
        error_append(error, " by %.60s", job->user);
    error_append(error, ")");

    explain_unknown_field(&session->job, error);
    explain_unknown_field(&session->node, error);
    script_record_add_failure(session->record, error);
    *number = 0;
    return false;
}

static bool call_priority(void *context, const struct job_facts *job, double now, double *priority,
                          struct error *error)
{
    struct session *session = context;
    uint64_t time = 0;
    if (session->reads_now)
        memcpy(&time, &now, sizeof time);

    uint64_t digest = fact_table_digest(&session->job, job, mix64(time));
    if (answer_cache_find(&session->cache, digest, priority))
        return true;

    lua_State *lua = session->sandbox.lua;
    lua_pushvalue(lua, session->function_index);
    fact_table_push(&session->job, lua, job);
    lua_pushnumber(lua, now);
    return call_function(session, digest, priority, error);
}

static bool call_score(void *context, const struct node_facts *node, const struct job_facts *job,
                       double *score, struct error *error)
{
    struct session *session = context;
    uint64_t of_job = fact_table_digest(&session->job, job, 0);
    uint64_t digest = fact_table_digest(&session->node, node, of_job);
    if (answer_cache_find(&session->cache, digest, score))
        return true;

    lua_State *lua = session->sandbox.lua;
    lua_pushvalue(lua, session->function_index);
    fact_table_push(&session->node, lua, node);
    fact_table_push(&session->job, lua, job);
    return call_function(session, digest, score, error);
}

static struct priority_traits traits_of(const void *context)
{
    const struct session *session = context;
    struct priority_traits traits = {
        .change = session->job.change,
        .is_repeatable = !session->cache.is_off,
        .is_of_user = answer_cache_is_trusted(&session->cache) && !session->job.tells_jobs_apart,
    };
    if (traits.change == PRIORITY_IS_FIXED && session->reads_now)
        traits.change = PRIORITY_CHANGES_WITH_TIME;
    return traits;
}

// Making the rule.

// To Lua a mistyped field is nil, which need not be an error.
static void warn_of_unknown_fields(const struct session *session, int parameter,
                                   const struct fact_list *list, struct warnings *warnings)
{
    struct field_use use = {0};
    while (function_text_next_field(&session->function, parameter, &use)) {
        if (names_find(fact_list_names(list), use.name) != NO_INDEX)
            continue;

        struct error words = {0};
        fact_list_explain_unknown(list, use.name, &words);
        warn(warnings, "%s:%d: %s", session->sandbox.source, use.line, words.text);
    }
}

const struct own_rule *script_make_rule(const struct script *script, struct arena *arena,
                                        struct warnings *warnings, struct error *error)
{
    struct script *definition = arena_copy(arena, script, sizeof *script);
    definition->record = script_record_create();
    struct session *session = open_session(definition, 0, error);
    if (!session) {
        script_record_destroy(definition->record);
        return NULL;
    }

    warn_of_unknown_fields(session, session->signature->job_parameter, &JOB_FACTS, warnings);
    if (script->part == POLICY_PLACEMENT)
        warn_of_unknown_fields(session, NODE_PARAMETER, &NODE_FACTS, warnings);
    close_session(session);

    struct own_rule rule = {
        .name = script->name,
        .text = script->text,
        .definition = definition,
        .open = open_session,
        .close = close_session,
        .priority = call_priority,
        .traits = traits_of,
        .score = call_score,
        .uses_limits = strstr(script->text, ".limit") && !strstr(script->text, ".has_limit"),
        .is_random = may_draw_at_random(script),
    };
    return arena_copy(arena, &rule, sizeof rule);
}

static struct script_record *record_of(const struct own_rule *rule)
{
    const struct script *script = rule->definition;
    return script->record;
}

void script_close_rule(const struct own_rule *rule)
{
    if (rule)
        script_record_destroy(record_of(rule));
}

bool script_check_rule(const struct own_rule *rule, struct error *error)
{
    return !rule || script_record_check(record_of(rule), error);
}
