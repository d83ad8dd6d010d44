#include "sim/script/function_text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/util/array.h"
#include "base/util/memory.h"
#include "sim/script/sandbox.h"

static const char NAME_CHARACTERS[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

static const char *skip_lines(const char *text, int count)
{
    for (; count > 0 && *text; text++)
        if (*text == '\n')
            count--;
    return text;
}

// To Lua, a carriage return ends a line even without a line feed.
static bool has_lone_return(const char *text)
{
    for (text = strchr(text, '\r'); text; text = strchr(text + 1, '\r')) {
        if (text[1] != '\n')
            return true;
    }
    return false;
}

// Lua itself tells a keyword from the same letters in a comment or a string: once they are spoilt,
// the script compiles only if none of them was code.
static bool may_loop(lua_State *lua, const char *script, const struct function_text *function)
{
    static const char *const KEYWORDS[] = {"for", "while", "repeat", "goto"};
    char *spoilt = memory_checked(strdup(script));
    const char *end = spoilt + (function->end - script);
    for (size_t index = 0; index < LENGTH(KEYWORDS); index++) {
        char *word = strstr(spoilt + (function->start - script), KEYWORDS[index]);
        for (; word && word < end; word = strstr(word, KEYWORDS[index]))
            word[1] = '@';
    }

    bool compiles = sandbox_compiles(lua, spoilt);
    free(spoilt);
    return !compiles;
}

struct function_text function_text_find(lua_State *lua, const char *script)
{
    lua_Debug found;
    lua_pushvalue(lua, -1);
    lua_getinfo(lua, ">Su", &found);
    if (!sandbox_is_of_script(&found))
        return (struct function_text){.first_line = 1, .may_loop = true};

    struct function_text function = {.first_line = found.linedefined, .may_loop = true};
    if (found.isvararg || has_lone_return(script))
        return function;

    function.start = skip_lines(script, found.linedefined - 1);
    function.end = skip_lines(script, found.lastlinedefined);
    for (int index = 0; index < SHOWN_PARAMETERS; index++)
        function.parameters[index] = lua_getlocal(lua, NULL, index + 1);
    function.may_loop = may_loop(lua, script, &function);
    return function;
}

// Returns the end of the next whole word from `from` on that is `name`, or NULL.
static const char *find_name(const struct function_text *function, const char *from,
                             const char *name)
{
    while (from < function->end) {
        size_t length = strspn(from, NAME_CHARACTERS);
        if (length == strlen(name) && strncmp(from, name, length) == 0)
            return from + length;
        from += length > 0 ? length : 1;
    }
    return NULL;
}

bool function_text_may_read(const struct function_text *function, int parameter)
{
    const char *name = function->parameters[parameter - 1];
    if (!function->start)
        return true;
    if (!name)
        return false;

    const char *declared = find_name(function, function->start, name);
    return !declared || find_name(function, declared, name);
}

// Moves the use on to `position`. Returns false if that is in a comment of one line.
static bool move_to(struct field_use *use, const char *position)
{
    const char *text = use->position;
    for (; text < position; text++) {
        if (*text == '\n')
            use->line++;
        if (strncmp(text, "--", 2) == 0)
            text += strcspn(text, "\n") - 1;
    }

    use->position = text;
    return text == position;
}

bool function_text_next_field(const struct function_text *function, int parameter,
                              struct field_use *use)
{
    const char *name = function->parameters[parameter - 1];
    if (!name)
        return false;
    if (!use->position)
        *use = (struct field_use){.position = function->start, .line = function->first_line};

    while (true) {
        const char *after = find_name(function, use->position, name);
        if (!after)
            return false;
        if (!move_to(use, after) || *after != '.')
            continue;

        int length = (int)strspn(after + 1, NAME_CHARACTERS);
        snprintf(use->name, sizeof use->name, "%.*s", length, after + 1);
        if (length > 0)
            return true;
    }
}
