#include "cli/token.h"

#include <string.h>

#include "base/io/text.h"
#include "base/util/strings.h"

#define BLANKS " \t\r\n"

// `scontrol token` prints this before the token, so that its output can be saved as it is.
#define SCONTROL_PREFIX "SLURM_JWT="

// `source` names the file or the variable that the text is from.
static bool extract_token(struct call *call, const char *text, const char *source,
                          const char **token)
{
    text += strspn(text, BLANKS);
    if (starts_with(text, SCONTROL_PREFIX))
        text += strlen(SCONTROL_PREFIX);

    size_t length = strcspn(text, BLANKS);
    const char *rest = text + length;
    rest += strspn(rest, BLANKS);
    if (length == 0 || *rest)
        return fail(&call->error, "%s must hold the token as one word, and is empty or has several",
                    source);

    *token = arena_copy(&call->options.arena, text, length);
    return true;
}

static bool read_token_file(struct call *call, const char *path, const char **token)
{
    struct text text;
    if (!text_load(&text, path, NULL, &call->error))
        return false;

    bool ok = extract_token(call, text.bytes, path, token);
    text_free(&text);
    return ok;
}

bool token_read(struct call *call, const char *variable, const char **token)
{
    *token = NULL;
    const char *path = option_value(&call->options, OPTION_TOKEN_FILE);
    if (path)
        return read_token_file(call, path, token);

    if (!variable || !getenv(variable))
        variable = "HEADROOM_TOKEN";
    const char *value = getenv(variable);
    if (!value)
        return true;
    return extract_token(call, value, variable, token);
}
