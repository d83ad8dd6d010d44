#include "sim/script/sandbox.h"

#include <lauxlib.h>
#include <lualib.h>
#include <string.h>

#include "base/util/embedded.h"
#include "base/util/format.h"
#include "base/util/memory.h"
#include "base/util/numbers.h"
#include "sim/script/script_record.h"

// Lua begins its messages with these names, and the line.
#define SCRIPT "script"
#define LIBRARY "library"

enum {
    HANDLER_INDEX = 1, // on the stack
    STEPS_PER_HOOK = 1000,
    BYTES_PER_STEP = 16, // new memory counts as steps, since it must be filled
};

extern const struct embedded SCRIPT_LIBRARY[];

static struct sandbox *sandbox_of(lua_State *lua)
{
    void *sandbox;
    lua_getallocf(lua, &sandbox);
    return sandbox;
}

bool sandbox_is_of_script(const lua_Debug *function)
{
    return strcmp(function->source, "=" SCRIPT) == 0;
}

// Notes the line of the script's innermost function.
static void note_line(struct sandbox *sandbox)
{
    lua_Debug frame;
    for (int level = 0; lua_getstack(sandbox->lua, level, &frame); level++) {
        lua_getinfo(sandbox->lua, "Sl", &frame);
        if (sandbox_is_of_script(&frame)) {
            sandbox->line = frame.currentline;
            return;
        }
    }
}

// The bounds.

static void on_steps(lua_State *lua, lua_Debug *frame);

static void note_excess(struct sandbox *sandbox, enum excess excess)
{
    if (sandbox->excess == EXCESS_NONE)
        sandbox->excess = excess;
    lua_sethook(sandbox->lua, on_steps, LUA_MASKCOUNT, 1);
}

static void add_steps(struct sandbox *sandbox, int64_t steps)
{
    sandbox->steps += steps;
    if (sandbox->steps > sandbox->max_steps)
        note_excess(sandbox, EXCESS_STEPS);
}

static void stop_after_excess(struct sandbox *sandbox)
{
    if (sandbox->excess != EXCESS_NONE)
        luaL_error(sandbox->lua, "a bound has been passed");
}

static void on_steps(lua_State *lua, lua_Debug *frame)
{
    struct sandbox *sandbox = sandbox_of(lua);
    if (lua_getlocal(lua, frame, -SCRIPT_MAX_ARGUMENTS - 1))
        note_excess(sandbox, EXCESS_ARGUMENTS);
    add_steps(sandbox, STEPS_PER_HOOK);
    stop_after_excess(sandbox);
}

// Counting slows every step. A function without a loop takes each of its steps at most once, so the
// count can wait until it calls another function that is written in Lua.
static void on_call(lua_State *lua, lua_Debug *frame)
{
    struct sandbox *sandbox = sandbox_of(lua);
    if (!sandbox->is_entered) {
        sandbox->is_entered = true;
        return;
    }

    lua_getinfo(lua, "f", frame);
    if (!lua_iscfunction(lua, -1))
        lua_sethook(lua, on_steps, LUA_MASKCOUNT, STEPS_PER_HOOK);
    lua_pop(lua, 1);
}

// For library.lua, before it calls a function that may take so many steps.
static int spend(lua_State *lua)
{
    struct sandbox *sandbox = sandbox_of(lua);
    double steps = luaL_checknumber(lua, 1);
    note_line(sandbox);

    if (steps > (double)sandbox->max_steps)
        note_excess(sandbox, EXCESS_STEPS);
    else if (steps > 0)
        add_steps(sandbox, (int64_t)steps);
    stop_after_excess(sandbox);
    return 0;
}

// For `print` of library.lua.
static int write_line(lua_State *lua)
{
    struct sandbox *sandbox = sandbox_of(lua);
    note_line(sandbox);
    struct origin origin = {.source = sandbox->source, .line = (size_t)sandbox->line};
    script_record_print(sandbox->record, origin, luaL_checkstring(lua, 1));
    return 0;
}

static int call_wrapped(lua_State *lua)
{
    lua_pushvalue(lua, lua_upvalueindex(1));
    lua_insert(lua, 1);
    lua_call(lua, lua_gettop(lua) - 1, LUA_MULTRET);
    return lua_gettop(lua);
}

// For library.lua. Returns a C function that calls the given one. A tail call to a Lua function
// would take the script's frame off the stack, and its line with it.
static int wrap(lua_State *lua)
{
    lua_pushcclosure(lua, call_wrapped, 1);
    return 1;
}

// Returns whether the script may have the memory. A little too much is granted, and the script is
// stopped at its next step, because Lua gives no line with a refusal.
static bool allow_growth(struct sandbox *sandbox, size_t growth, bool is_string)
{
    if (is_string && growth > SCRIPT_MAX_STRING)
        note_excess(sandbox, EXCESS_STRING);
    if (growth > SCRIPT_MAX_MEMORY || sandbox->memory + growth > SCRIPT_MAX_MEMORY)
        note_excess(sandbox, EXCESS_MEMORY);
    if (growth > SCRIPT_MAX_MEMORY || sandbox->memory > SCRIPT_MAX_MEMORY)
        return false;

    add_steps(sandbox, (int64_t)(growth / BYTES_PER_STEP));
    return true;
}

// For a new block, Lua passes the type of its object as the old size.
static void *allocate(void *context, void *block, size_t old_size, size_t size)
{
    struct sandbox *sandbox = context;
    bool is_string = !block && old_size == LUA_TSTRING;
    if (!block)
        old_size = 0;
    if (sandbox->is_running && size > old_size &&
        !allow_growth(sandbox, size - old_size, is_string))
        return NULL;

    sandbox->memory = sandbox->memory - old_size + size;
    if (size > 0)
        return memory_resize(block, size, 1);
    free(block);
    return NULL;
}

// Errors.

static int handle_error(lua_State *lua)
{
    note_line(sandbox_of(lua));
    return 1;
}

static void describe_excess(const struct sandbox *sandbox, struct error *error)
{
    switch (sandbox->excess) {
    case EXCESS_STEPS:
        fail(error,
             "the script took over %s steps; look for an endless loop, or a string pattern "
             "with many repeats",
             human_number((double)sandbox->max_steps).text);
        break;
    case EXCESS_STRING:
        fail(error, "the script made a string of over %d KiB; use shorter ones",
             SCRIPT_MAX_STRING >> 10);
        break;
    case EXCESS_ARGUMENTS:
        fail(error, "the script passed over %d values as `...`; use a table", SCRIPT_MAX_ARGUMENTS);
        break;
    default:
        fail(error, "the script took over %d MiB of memory; look for a table that keeps growing",
             SCRIPT_MAX_MEMORY >> 20);
    }
}

// Returns the message without its "name:line: ", if it begins so, and sets the line.
static const char *skip_position(const char *message, const char *name, int *line)
{
    size_t length = strlen(name);
    if (strncmp(message, name, length) != 0 || message[length] != ':')
        return message;

    char *end;
    long number = strtol(message + length + 1, &end, 10);
    if (strncmp(end, ": ", 2) != 0)
        return message;
    *line = (int)number;
    return end + 2;
}

static void explain_missing_global(const char *message, struct error *error)
{
    static const char *const WITHHELD[] = {
        "os",     "io",     "require", "package",      "dofile",         "loadfile",  "load",
        "debug",  "xpcall", "utf8",    "setmetatable", "getmetatable",   "coroutine", "rawget",
        "rawset", "rawlen", "warn",    "rawequal",     "collectgarbage", "slurm",
    };
    for (size_t index = 0; index < LENGTH(WITHHELD); index++) {
        if (strstr(message, phrase_of("(global '%s')", WITHHELD[index]).text))
            error_append(error,
                         "; a script has no `%s`: it can only compute, with math, string and "
                         "table, and show a value with print()",
                         WITHHELD[index]);
    }
}

// Unless a bound was passed, Lua's error is on the stack.
static bool fail_in_script(struct sandbox *sandbox, struct error *error)
{
    if (sandbox->excess != EXCESS_NONE) {
        describe_excess(sandbox, error);
    } else if (lua_isstring(sandbox->lua, -1)) {
        int ignored;
        const char *message = skip_position(lua_tostring(sandbox->lua, -1), LIBRARY, &ignored);
        message = skip_position(message, SCRIPT, &sandbox->line);
        fail(error, "%.500s", message);
        explain_missing_global(message, error);
    } else {
        fail(error, "error() was called with a %s value", luaL_typename(sandbox->lua, -1));
    }

    struct origin origin = {.source = sandbox->source, .line = (size_t)max_i64(sandbox->line, 1)};
    return failed_at(error, origin);
}

// Running.

static bool call_within(struct sandbox *sandbox, int argument_count, int64_t max_steps,
                        bool may_loop, struct error *error)
{
    sandbox->steps = 0;
    sandbox->max_steps = max_steps;
    sandbox->is_entered = false;
    if (may_loop)
        lua_sethook(sandbox->lua, on_steps, LUA_MASKCOUNT, STEPS_PER_HOOK);
    else
        lua_sethook(sandbox->lua, on_call, LUA_MASKCALL, 0);

    sandbox->is_running = true;
    int status = lua_pcall(sandbox->lua, argument_count, 1, HANDLER_INDEX);
    sandbox->is_running = false;

    if (status != LUA_OK || sandbox->excess != EXCESS_NONE)
        return fail_in_script(sandbox, error);
    return true;
}

bool sandbox_call(struct sandbox *sandbox, int argument_count, int line, bool may_loop,
                  struct error *error)
{
    sandbox->line = line;
    return call_within(sandbox, argument_count, SCRIPT_MAX_STEPS, may_loop, error);
}

// The mode "t" refuses compiled code, which could corrupt Lua's memory.
static bool push_chunk(lua_State *lua, const char *text, const char *name)
{
    return luaL_loadbufferx(lua, text, strlen(text), name, "t") == LUA_OK;
}

// As in the program `lua`, a first line such as "#!/usr/bin/lua" is passed over.
static const char *skip_shebang(const char *text)
{
    return *text == '#' ? text + strcspn(text, "\n") : text;
}

bool sandbox_compiles(lua_State *lua, const char *text)
{
    bool compiles = push_chunk(lua, skip_shebang(text), "=" SCRIPT);
    lua_pop(lua, 1);
    return compiles;
}

static void push_globals(lua_State *lua, uint64_t seed)
{
    static const luaL_Reg LIBRARIES[] = {
        {LUA_GNAME, luaopen_base},
        {LUA_MATHLIBNAME, luaopen_math},
        {LUA_STRLIBNAME, luaopen_string},
        {LUA_TABLIBNAME, luaopen_table},
    };
    for (size_t index = 0; index < LENGTH(LIBRARIES); index++) {
        luaL_requiref(lua, LIBRARIES[index].name, LIBRARIES[index].func, true);
        lua_pop(lua, 1);
    }

    bool is_loaded = push_chunk(lua, SCRIPT_LIBRARY[0].text, "=" LIBRARY);
    INVARIANT(is_loaded);
    lua_pushcfunction(lua, spend);
    lua_pushcfunction(lua, wrap);
    lua_pushcfunction(lua, write_line);

    // Lua's versions differ in what they make of a seed that a double cannot hold.
    lua_pushinteger(lua, (lua_Integer)(seed >> 11));
    lua_call(lua, 4, 1);
}

bool sandbox_open(struct sandbox *sandbox, const struct script *script, uint64_t seed,
                  struct error *error)
{
    *sandbox = (struct sandbox){.source = script->source, .record = script->record};
    lua_State *lua = memory_checked(lua_newstate(allocate, sandbox));
    sandbox->lua = lua;
    lua_pushcfunction(lua, handle_error);
    push_globals(lua, seed);

    const char *text = skip_shebang(script->text);
    if (*text == LUA_SIGNATURE[0])
        return fail_at(error, ((struct origin){.source = script->source, .line = 1}),
                       "this is compiled Lua, or no Lua at all; give the script's text");
    if (!push_chunk(lua, text, "=" SCRIPT))
        return fail_in_script(sandbox, error);

    // A chunk's only upvalue is its globals.
    lua_pushvalue(lua, -2);
    lua_setupvalue(lua, -2, 1);
    if (!call_within(sandbox, 0, SCRIPT_MAX_LOAD_STEPS, true, error))
        return false;

    lua_pop(lua, 1);
    return true;
}

void sandbox_close(struct sandbox *sandbox)
{
    lua_close(sandbox->lua);
}
