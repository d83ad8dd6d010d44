// `headroom capture --context NAME`: saves a Kubernetes cluster's nodes, pods, Jobs and quotas.
#include <sys/stat.h>

#include "base/util/format.h"
#include "cli/commands/capture_folder.h"
#include "cli/terminal.h"
#include "sim/capture/kube_capture.h"

// It becomes a part of a path.
static bool is_namespace(const char *name)
{
    return *name && name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-")] == '\0';
}

static bool read_request(struct call *call, struct kube_capture *capture)
{
    struct options *options = &call->options;
    struct kubectl *kubectl = &capture->kubectl;
    kubectl->context = option_value(options, OPTION_CONTEXT);
    kubectl->kubeconfig = option_value(options, OPTION_KUBECONFIG);
    capture->namespace = option_value(options, OPTION_NAMESPACE);
    capture->anonymizes = option_given(options, OPTION_ANONYMIZE);

    // To kubectl, an empty name means the current context, and an empty path its usual file.
    if (!kubectl->context || !*kubectl->context)
        return fail(&call->error, "name the cluster with --context, since the current context is "
                                  "never used; `kubectl config get-contexts` lists them");
    if (kubectl->kubeconfig && !*kubectl->kubeconfig)
        return fail(&call->error, "--kubeconfig is empty; name a file, or leave it out");
    if (capture->namespace && !is_namespace(capture->namespace))
        return fail(&call->error,
                    "--namespace: '%.80s' is not a namespace's name; give one, or leave the option "
                    "out for all",
                    capture->namespace);
    if (option_given(options, OPTION_SINCE))
        return fail(&call->error, "--since is for Slurm; Kubernetes has no history but the pods "
                                  "and Jobs that it still keeps, so leave it out");
    return capture_read_timeout(call, &kubectl->timeout);
}

static void list_commands(struct kube_capture *capture)
{
    fprintf(stderr,
            "This read-only command will run once for each page of each list:\n"
            "  %s PATH\n"
            "with these paths, and Kueue's only if the cluster has it:\n",
            kubectl_command(&capture->kubectl, &capture->arena));
    for (enum kube_kind kind = 0; kind < KUBE_KINDS; kind++) {
        if (kind == KUEUE_CLUSTER_QUEUES)
            fputs("  " KUEUE_GROUP_PATH "\n", stderr);
        fprintf(stderr, "  %s\n", kube_capture_path(capture, kind));
    }
    fputs("\n", stderr);
}

static bool fetch_with_progress(struct kube_capture *capture, enum kube_kind kind,
                                struct error *error)
{
    bool is_live = terminal_is_live(stderr);
    if (is_live)
        terminal_redraw(stderr, phrase_of("Asking for %s", KUBE_KIND_INFO[kind].resource).text);
    bool may_go_on = kube_capture_fetch(capture, kind, error);
    if (is_live)
        terminal_redraw(stderr, "");

    const char *file = kube_capture_file(capture, kind);
    if (capture->outcomes[kind] == KUBECTL_ANSWERED)
        fprintf(stderr, "  %-29s %s\n", file, human_number((double)capture->counts[kind]).text);
    else if (capture->outcomes[kind] == KUBECTL_FORBIDDEN)
        fprintf(stderr, "  %-29s refused\n", file);
    return may_go_on;
}

static void print_json(struct kube_capture *capture, const struct call *call)
{
    json_t *files = json_object();
    json_t *failures = json_object();
    for (enum kube_kind kind = 0; kind < KUBE_KINDS; kind++) {
        const char *file = kube_capture_file(capture, kind);
        if (capture->outcomes[kind] == KUBECTL_ANSWERED)
            json_put_number(files, file, (double)capture->counts[kind]);
        else if (capture->outcomes[kind] == KUBECTL_FORBIDDEN)
            json_put(failures, file, json_of_text("the server refused the list"));
    }
    capture_print_json(capture->folder, files, failures, call);
}

static void print_next_steps(struct kube_capture *capture)
{
    const char *path = folder_path(capture->folder);
    const char *remark = ". It has the names of namespaces and jobs; --anonymize replaces them";
    if (capture->anonymizes)
        remark = ", with pseudonyms. Resources, schedulers and kinds of owner keep their names, so "
                 "look through it before you share it";

    fputs("\n", stderr);
    terminal_paragraph(stdout, "",
                       arena_format(&capture->arena,
                                    "Saved %s%s. The API does not show the scheduler's "
                                    "configuration, so if you have a KubeSchedulerConfiguration, "
                                    "add its file.",
                                    path, remark));
    if (capture->counts[KUBE_NODES] > 0 &&
        capture->counts[KUBE_PODS] + capture->counts[KUBE_JOBS] > 0)
        terminal_paragraph(
            stdout, "  ",
            arena_format(&capture->arena, "headroom when %s   # says when jobs start", path));
}

static bool capture_into_folder(struct kube_capture *capture, struct call *call)
{
    // What the cluster shows only to some users, the folder must not show to all.
    if (!capture->anonymizes)
        umask(S_IRWXG | S_IRWXO);

    list_commands(capture);
    for (enum kube_kind kind = 0; kind < KUBE_KINDS; kind++)
        if (!fetch_with_progress(capture, kind, &call->error))
            return false;
    if (!kube_capture_finish(capture, &call->error))
        return false;

    capture_note_warn(&capture->note, folder_path(capture->folder), &call->warnings);
    if (capture->note.hidden[HIDDEN_PODS] && !capture->namespace)
        warn(&call->warnings, "if you may list the pods of one namespace, give --namespace");
    if (capture->anonymizes)
        capture_warn_of_added_files(capture->folder, call);

    if (option_given(&call->options, OPTION_JSON))
        print_json(capture, call);
    else
        print_next_steps(capture);
    return true;
}

bool capture_kubernetes(struct call *call)
{
    struct kube_capture capture = {0};
    if (!read_request(call, &capture))
        return false;

    capture.folder = capture_folder_open(call);
    if (!capture.folder)
        return false;

    bool succeeded = capture_into_folder(&capture, call);
    guarded_folder_close(capture.folder);
    kube_capture_free(&capture);
    return succeeded;
}
