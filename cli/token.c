#include "cli/token.h"

#include <string.h>

#include "base/io/text.h"

#define BLANKS " \t\r\n"
#define SLURM_LEAD "SLURM_JWT=" // as `scontrol token` prints it

bool token_read(struct call *call, const char *variable, const char **token)
{
    const char *path = option_value(&call->options, OPTION_TOKEN_FILE);
    const char *source = path ? path : variable && getenv(variable) ? variable : "HEADROOM_TOKEN";
    struct text text = {0};
    *token = NULL;
    if (path && !text_load(&text, path, NULL, NULL, &call->error))
        return false;
    const char *given = path ? text.bytes : getenv(source);
    if (!given)
        return true;
    given += strspn(given, BLANKS);
    given += strncmp(given, SLURM_LEAD, strlen(SLURM_LEAD)) == 0 ? strlen(SLURM_LEAD) : 0;
    size_t length = strcspn(given, BLANKS);
    bool is_one_word = length > 0 && !given[length + strspn(given + length, BLANKS)];
    *token = arena_copy(&call->options.arena, given, length);
    text_free(&text);
    return is_one_word ||
           fail(&call->error, "%s must hold the token as one word, and is empty or has several",
                source);
}
