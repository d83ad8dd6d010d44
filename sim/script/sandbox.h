// A Lua state in which a user's script can only compute. library.lua says which of Lua's functions
// it has. Its steps and its memory are bounded, and its errors name its file and line.
#pragma once

#include <lua.h>
#include <stdint.h>

#include "sim/script/script.h"

enum {
    SCRIPT_MAX_STEPS = 1000000,       // of one call
    SCRIPT_MAX_LOAD_STEPS = 10000000, // of the script's top level
    SCRIPT_MAX_MEMORY = 64 << 20,
    SCRIPT_MAX_STRING = 16 << 10, // one step may go through a whole string
    SCRIPT_MAX_ARGUMENTS = 250,   // and through all of `...`
};

// The bound that a script has passed. From then on its every step fails, so pcall is of no use.
enum excess { EXCESS_NONE, EXCESS_STEPS, EXCESS_MEMORY, EXCESS_STRING, EXCESS_ARGUMENTS };

// It must not be moved.
struct sandbox {
    lua_State *lua;
    const char *source; // the script's name in messages
    struct script_record *record;

    bool is_running; // the bounds hold only then, since only then can an error be caught
    bool is_entered; // the function of this call has begun
    int64_t max_steps;
    int64_t steps;
    size_t memory;
    enum excess excess;
    int line; // of the script, where it was last seen; 0 if it is not known
};

// Runs the script's top level, and leaves its globals on the stack. The script is borrowed. The
// caller closes the sandbox, even after a failure.
bool sandbox_open(struct sandbox *sandbox, const struct script *script, uint64_t seed,
                  struct error *error);
void sandbox_close(struct sandbox *sandbox);

// As lua_call, with one result. An error that has no line of its own is given `line`. The call is
// quicker if the function itself is sure to have no loop.
bool sandbox_call(struct sandbox *sandbox, int argument_count, int line, bool may_loop,
                  struct error *error);

// Whether the text is a script without a fault in its syntax. It is not run.
bool sandbox_compiles(lua_State *lua, const char *text);

// Whether the function that lua_getinfo has described with "S" is one of the script's own.
bool sandbox_is_of_script(const lua_Debug *function);
