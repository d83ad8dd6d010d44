// What the text of a script's function says of its loops and its parameters. A script can reach a
// parameter only by its name, and only within the lines of its function.
#pragma once

#include <lua.h>
#include <stdbool.h>

enum { SHOWN_PARAMETERS = 2 };

struct function_text {
    // Its whole lines. Both are NULL if they are not known, or if it takes `...`.
    const char *start;
    const char *end;
    int first_line;
    bool may_loop;                            // false only if it is sure to have no loop of its own
    const char *parameters[SHOWN_PARAMETERS]; // NULL for one that it lacks; Lua owns them
};

// Of the function on top of the stack. It borrows the script's text.
struct function_text function_text_find(lua_State *lua, const char *script);

// False only if the function is sure not to read this parameter. They are counted from 1.
bool function_text_may_read(const struct function_text *function, int parameter);

// A place at which the function says `parameter.name`. A zeroed one is before the first.
struct field_use {
    const char *position;
    int line;
    char name[32];
};

bool function_text_next_field(const struct function_text *function, int parameter,
                              struct field_use *use);
