#include "sim/script/fact_table.h"

#include <lauxlib.h>
#include <math.h>
#include <string.h>

#include "base/util/memory.h"
#include "base/util/numbers.h"
#include "sim/script/sandbox.h"

// clang-format off
#define OF_JOB(member, kind) #member, .type = FACT_##kind, .offset = offsetof(struct job_facts, member)
#define OF_NODE(member, kind) #member, .type = FACT_##kind, .offset = offsetof(struct node_facts, member)
// clang-format on

static const struct fact OF_JOBS[] = {
    {OF_JOB(submit, NUMBER)},
    {OF_JOB(eligible, NUMBER)},
    {OF_JOB(limit, NUMBER)},
    {OF_JOB(has_limit, FLAG)},
    {OF_JOB(tasks, WHOLE_NUMBER)},
    {OF_JOB(nodes, WHOLE_NUMBER)},
    {OF_JOB(cpus, NUMBER)},
    {OF_JOB(gpus, NUMBER)},
    {OF_JOB(memory, NUMBER)},
    {OF_JOB(total_cpus, NUMBER)},
    {OF_JOB(total_gpus, NUMBER)},
    {OF_JOB(gpu_model, TEXT)},
    {OF_JOB(priority, WHOLE_NUMBER)},
    {OF_JOB(user, TEXT), .is_of_user = true},
    {OF_JOB(account, TEXT)},
    {OF_JOB(qos, TEXT)},
    {OF_JOB(partition, TEXT)},
    {OF_JOB(user_service, NUMBER), .change = PRIORITY_CHANGES_WITH_TIME, .is_of_user = true},
    {OF_JOB(user_jobs, WHOLE_NUMBER), .change = PRIORITY_CHANGES_WITH_STARTS, .is_of_user = true},
    {OF_JOB(user_cpus, NUMBER), .change = PRIORITY_CHANGES_WITH_STARTS, .is_of_user = true},
    {OF_JOB(user_gpus, NUMBER), .change = PRIORITY_CHANGES_WITH_STARTS, .is_of_user = true},
};

static const struct fact OF_NODES[] = {
    {OF_NODE(number, WHOLE_NUMBER)}, {OF_NODE(name, TEXT)},        {OF_NODE(pool, TEXT)},
    {OF_NODE(rack, TEXT)},           {OF_NODE(gpu_model, TEXT)},   {OF_NODE(speed, NUMBER)},
    {OF_NODE(price, NUMBER)},        {OF_NODE(cpus, NUMBER)},      {OF_NODE(gpus, NUMBER)},
    {OF_NODE(memory, NUMBER)},       {OF_NODE(free_cpus, NUMBER)}, {OF_NODE(free_gpus, NUMBER)},
    {OF_NODE(free_memory, NUMBER)},
};

_Static_assert(LENGTH(OF_JOBS) <= MAX_FACTS && LENGTH(OF_NODES) <= MAX_FACTS, "raise MAX_FACTS");

const struct fact_list JOB_FACTS = {.subject = "job", .items = OF_JOBS, .count = LENGTH(OF_JOBS)};
const struct fact_list NODE_FACTS = {
    .subject = "node", .items = OF_NODES, .count = LENGTH(OF_NODES)};

void fact_list_explain_unknown(const struct fact_list *list, const char *name, struct error *error)
{
    error_append(error, "a %s has no `%.40s`; ", list->subject, name);
    const char *nearest = names_nearest(fact_list_names(list), name);
    if (nearest) {
        error_append(error, "did you mean `%s`?", nearest);
        return;
    }

    error_append(error, "use ");
    names_list(fact_list_names(list), error);
}

// A text that is NULL, or a number that is NaN, is nil.
static void push_value(lua_State *lua, const struct fact *fact, const void *facts)
{
    const void *member = (const char *)facts + fact->offset;
    const char *const *text = member;
    const double *number = member;

    if (fact->type == FACT_NUMBER && !isnan(*number))
        lua_pushnumber(lua, *number);
    else if (fact->type == FACT_WHOLE_NUMBER)
        lua_pushinteger(lua, (lua_Integer)*number);
    else if (fact->type == FACT_FLAG)
        lua_pushboolean(lua, *(const bool *)member);
    else if (fact->type == FACT_TEXT && *text)
        lua_pushlstring(lua, *text, strnlen(*text, SCRIPT_MAX_STRING / 2));
    else
        lua_pushnil(lua);
}

// The table's metamethods. Each gets the table as its first argument.

static struct fact_table *table_of(lua_State *lua)
{
    return lua_touserdata(lua, lua_upvalueindex(1));
}

// Puts a fact in the table, for this call and for all later ones.
static void use_fact(struct fact_table *table, lua_State *lua, uint32_t number)
{
    if (memchr(table->used, (int)number, table->used_count))
        return;

    const struct fact *fact = &table->list->items[number];
    table->used[table->used_count] = (uint8_t)number;
    table->used_count++;
    if (fact->change > table->change)
        table->change = fact->change;
    if (!fact->is_of_user)
        table->tells_jobs_apart = true;

    lua_pushstring(lua, fact->name);
    push_value(lua, fact, table->facts);
    lua_rawset(lua, 1);
}

// Returns false if the second argument names no fact.
static bool use_named_fact(lua_State *lua)
{
    if (lua_type(lua, 2) != LUA_TSTRING)
        return false;

    struct fact_table *table = table_of(lua);
    const char *name = lua_tostring(lua, 2);
    uint32_t number = names_find(fact_list_names(table->list), name);
    if (number == NO_INDEX) {
        snprintf(table->unknown, sizeof table->unknown, "%s", name);
        return false;
    }

    use_fact(table, lua, number);
    return true;
}

static int get_field(lua_State *lua)
{
    use_named_fact(lua);
    lua_rawget(lua, 1);
    return 1;
}

// A field of the script's own would stay in the table, and so be taken for one of the next job.
static int set_field(lua_State *lua)
{
    if (!use_named_fact(lua)) {
        *table_of(lua)->unknown = '\0';
        return luaL_error(lua, "a script cannot add a field to a %s; use a local variable",
                          table_of(lua)->list->subject);
    }

    lua_rawset(lua, 1);
    return 0;
}

// For `pairs` and `next` of library.lua.
static int fill(lua_State *lua)
{
    struct fact_table *table = table_of(lua);
    for (uint32_t number = 0; number < table->list->count; number++)
        use_fact(table, lua, number);
    return 0;
}

void fact_table_open(struct fact_table *table, lua_State *lua, const struct fact_list *list)
{
    static const luaL_Reg METHODS[] = {
        {"__index", get_field}, {"__newindex", set_field}, {"fill", fill}, {0}};

    bool has_room = lua_checkstack(lua, MAX_FACTS + LUA_MINSTACK);
    INVARIANT(has_room);
    lua_newtable(lua);
    *table = (struct fact_table){.list = list, .index = lua_gettop(lua)};

    lua_newtable(lua);
    lua_pushlightuserdata(lua, table);
    luaL_setfuncs(lua, METHODS, 1);
    lua_setmetatable(lua, table->index);

    for (size_t number = 0; number < list->count; number++)
        lua_pushstring(lua, list->items[number].name);
}

void fact_table_push(struct fact_table *table, lua_State *lua, const void *facts)
{
    table->facts = facts;
    *table->unknown = '\0';
    for (size_t index = 0; index < table->used_count; index++) {
        int number = table->used[index];
        lua_pushvalue(lua, table->index + 1 + number);
        push_value(lua, &table->list->items[number], facts);
        lua_rawset(lua, table->index);
    }
    lua_pushvalue(lua, table->index);
}

static uint64_t bits_of(const struct fact *fact, const void *facts)
{
    const void *member = (const char *)facts + fact->offset;
    if (fact->type == FACT_FLAG)
        return *(const bool *)member;

    const char *const *text = member;
    if (fact->type == FACT_TEXT)
        return *text ? mix64_text(1, *text) : 0;

    uint64_t bits;
    memcpy(&bits, member, sizeof bits);
    return bits;
}

uint64_t fact_table_digest(const struct fact_table *table, const void *facts, uint64_t digest)
{
    // An answer may rest on a fact that was first read for it. It must then not be found again.
    digest = mix64(digest + table->used_count + 1);
    for (size_t index = 0; index < table->used_count; index++)
        digest = mix64(digest + bits_of(&table->list->items[table->used[index]], facts));
    return digest;
}
