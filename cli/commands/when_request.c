#include "cli/commands/when_request.h"

#include <grp.h>
#include <pwd.h>
#include <unistd.h>

#include "base/util/strings.h"
#include "workloads/sbatch/sbatch_edit.h"

static const char *without_command(const char *line)
{
    static const char COMMAND[] = "sbatch ";
    line += strspn(line, " \t");
    if (starts_with(line, COMMAND))
        return line + strlen(COMMAND);
    return line;
}

// As in sbatch, the command line wins. So one of its options for memory hides all of the script's.
static const char *with_directives(const char *options, const char *directives, struct arena *arena)
{
    static const char MEMORY_OPTIONS[] = "mem|mem-per-cpu|mem-per-gpu";
    bool names_memory = strcmp(sbatch_without(options, MEMORY_OPTIONS, arena), options) != 0;
    if (names_memory)
        directives = sbatch_without(directives, MEMORY_OPTIONS, arena);

    const char *kept = sbatch_for_scheduling(directives, arena);
    return sbatch_quoted(arena_format(arena, "%s %s", kept, options), arena);
}

const char *when_read_request(const char *line, const char **script, struct arena *arena,
                              struct error *error)
{
    // The path of a script may have blanks in it.
    const char *options = "";
    *script = line;
    if (access(line, F_OK) != 0)
        options = sbatch_before_script(without_command(line), script, arena);

    if (!*script && !*options) {
        error_write(error, false,
                    "--request: give options of sbatch, as in '--gres=gpu:4 -t 2:00:00', a script, "
                    "a manifest, or job fields");
        return NULL;
    }
    if (!*script)
        return options;

    const char *directives =
        sbatch_script_options(*script, (struct origin){.source = "--request"}, arena, error);
    if (!directives)
        return NULL;

    options = with_directives(options, directives, arena);
    return *options ? options : "--ntasks=1";
}

static bool site_knows(const char *user, const struct scenario *scenario,
                       const struct workload *snapshot)
{
    // Every site has an association for root, who is no researcher.
    if (!user || strcmp(user, "root") == 0)
        return false;
    if (intern_find(&snapshot->users, user, strlen(user)) != NO_INDEX)
        return true;

    const struct accounts *accounts = &scenario->policy.accounts;
    for (size_t index = 0; index < accounts->association_count; index++) {
        const char *name = accounts->associations[index].user;
        if (name && strcmp(name, user) == 0)
            return true;
    }
    return false;
}

struct asker when_find_asker(const struct call *call, const struct scenario *scenario,
                             const struct workload *snapshot)
{
    const char *named = option_value(&call->options, OPTION_USER);
    if (named)
        return (struct asker){.user = named, .source = "option"};

    const struct passwd *login = getpwuid(getuid());
    if (login && site_knows(login->pw_name, scenario, snapshot))
        return (struct asker){.user = login->pw_name, .source = "login"};

    const struct site_folder *folder = scenario->cluster_config.folder;
    const char *capturer = folder ? folder->note.user : NULL;
    if (site_knows(capturer, scenario, snapshot))
        return (struct asker){.user = capturer, .source = "capture"};
    return (struct asker){0};
}

const char *when_groups_of(const char *user, struct arena *arena)
{
    const struct passwd *login = getpwuid(getuid());
    if (!user || !login || strcmp(user, login->pw_name) != 0)
        return NULL;

    int room = getgroups(0, NULL);
    gid_t *ids = arena_zeroed(arena, (size_t)room + 1, sizeof *ids);
    ids[0] = getgid();
    int count = 1 + getgroups(room, ids + 1);

    char *names = NULL;
    for (int index = 0; index < count; index++) {
        const struct group *group = getgrgid(ids[index]);
        if (group && names)
            names = arena_format(arena, "%s|%s", names, group->gr_name);
        else if (group)
            names = arena_text(arena, group->gr_name);
    }
    if (!names)
        return NULL;
    return make_lower_case(names);
}
