#include "sim/capture/kubectl.h"

#include <string.h>
#include <unistd.h>

#include "base/io/child.h"
#include "base/util/array.h"
#include "base/util/format.h"
#include "base/util/strings.h"

// Far more than a page of the largest objects that are met in practice.
#define MAX_ANSWER_SIZE ((size_t)1 << 30)

typedef ARRAY(const char *) word_list;

// The starts of kubectl's own messages. Other lines may come from a credential plugin, and may hold
// a secret, so they are never shown.
static const char *const MESSAGE_STARTS[] = {
    "Error from server",
    "Error in configuration",
    "error: ",
    "Unable to connect to the server",
    "The connection to the server",
};

// A value after `=` cannot be taken for another option.
static word_list command_words(const struct kubectl *kubectl, struct arena *arena)
{
    word_list words = {0};
    array_push(&words, "kubectl");
    if (kubectl->kubeconfig)
        array_push(&words, arena_format(arena, "--kubeconfig=%s", kubectl->kubeconfig));
    array_push(&words, arena_format(arena, "--context=%s", kubectl->context));
    array_push(&words, "get");
    array_push(&words, "--raw");
    return words;
}

const char *kubectl_command(const struct kubectl *kubectl, struct arena *arena)
{
    word_list words = command_words(kubectl, arena);
    const char *command = words.items[0];
    for (size_t index = 1; index < words.count; index++)
        command = arena_format(arena, "%s %s", command, words.items[index]);
    array_free(&words);
    return command;
}

// A user's kuberc could add options to the command that was announced.
static word_list command_environment(void)
{
    word_list variables = {0};
    for (char **variable = environ; *variable; variable++)
        if (!starts_with(*variable, "KUBERC="))
            array_push(&variables, *variable);
    array_push(&variables, "KUBERC=off");
    array_push(&variables, NULL);
    return variables;
}

// Returns the last such line, or an empty text.
static const char *own_message(char *lines)
{
    const char *message = "";
    while (lines) {
        const char *line = strsep(&lines, "\n");
        for (size_t index = 0; index < LENGTH(MESSAGE_STARTS); index++)
            if (starts_with(line, MESSAGE_STARTS[index]))
                message = line;
    }
    return message;
}

static enum kubectl_outcome explain_failure(const struct kubectl *kubectl, struct child *child,
                                            struct error *error)
{
    const char *message = own_message(child->err);
    if (strstr(message, "Error from server (Forbidden)"))
        return KUBECTL_FORBIDDEN;
    if (strstr(message, "Error from server (NotFound)"))
        return KUBECTL_NOT_FOUND;

    if (!child->started)
        error_write(error, true, "kubectl is not on the PATH; install it");
    else if (child->timed_out)
        error_write(error, true, "kubectl gave no answer in %s; --timeout allows it more",
                    human_duration(in_seconds(kubectl->timeout)).text);
    else if (strstr(message, "(Expired)"))
        error_write(error, true, "the server dropped the list before its last page; try again");
    else if (*message)
        error_write(error, true, "kubectl failed with \"%.300s\"", message);
    else
        error_write(error, true, "kubectl failed; run the command by itself to see why");
    return KUBECTL_FAILED;
}

enum kubectl_outcome kubectl_get(const struct kubectl *kubectl, const char *path, char **answer,
                                 struct error *error)
{
    struct arena arena = {0};
    word_list words = command_words(kubectl, &arena);
    array_push(&words, path);
    array_push(&words, NULL);
    word_list environment = command_environment();

    struct child child =
        child_run_within(words.items, (struct child_limits){.environment = environment.items,
                                                            .timeout = kubectl->timeout,
                                                            .max_output = MAX_ANSWER_SIZE});
    enum kubectl_outcome outcome = KUBECTL_ANSWERED;
    *answer = NULL;
    if (child.succeeded) {
        *answer = child.out;
        child.out = NULL;
    } else {
        outcome = explain_failure(kubectl, &child, error);
    }

    child_free(&child);
    array_free(&environment);
    array_free(&words);
    arena_free(&arena);
    return outcome;
}
