# Prints a dump of so many `pods`, as `kubectl get pods -A` would in this `notation`, json or yaml.
# They are of a week on 1,000 nodes, and the last fifth still run. With `pods` at 0 it prints the nodes.

function indent(level) {
    return substr("                                                ", 1, level * (is_json ? 4 : 2))
}

# Starts a line for a key, or for an item of a list if the key is empty.
function start(key) {
    if (is_json) {
        printf "%s\n%s%s", (is_first ? "" : ","), indent(depth), (key == "" ? "" : "\"" key "\": ")
    } else if (key != "") {
        printf "%s%s:", (has_dash ? "" : indent(depth - 1)), key
        has_dash = 0
    }
    is_first = 0
}

function put(key, value) {
    start(key)
    printf (is_json ? "\"%s\"" : " \"%s\"\n"), value
}

function enter(key, bracket) {
    start(key)
    if (is_json)
        printf "%s", bracket
    else if (key != "")
        printf "\n"
    else
        printf "%s- ", indent(depth - 2)
    has_dash = !is_json && key == ""
    closers[++open] = bracket == "{" ? "}" : "]"
    depth += steps[open] = is_json || key != ""
    is_first = 1
}

function leave(times) {
    for (; times > 0; times--) {
        depth -= steps[open]
        if (is_json)
            printf "\n%s%s", indent(depth), closers[open]
        open--
        is_first = 0
    }
}

function date(seconds) {
    return sprintf("2026-03-%02dT%02d:%02d:%02dZ", 1 + seconds / 86400, seconds / 3600 % 24,
                   seconds / 60 % 60, seconds % 60)
}

function put_node(number) {
    enter("", "{"); put("apiVersion", "v1"); put("kind", "Node")
    enter("metadata", "{"); put("name", "node-" number)
    enter("labels", "{"); put("kubernetes.io/hostname", "node-" number); put("zone", number % 3); leave(2)
    enter("status", "{"); enter("allocatable", "{")
    put("cpu", "127750m"); put("memory", "1000Gi"); put("nvidia.com/gpu", 8); put("pods", 110); leave(3)
}

function put_metadata(number, created) {
    enter("metadata", "{"); put("creationTimestamp", date(created))
    enter("annotations", "{"); put("note", "café " number); leave(1)
    enter("labels", "{"); put("batch.kubernetes.io/job-name", "train-" number); put("team", number % 40); leave(1)
    put("name", "train-" number "-x7k2p"); put("namespace", "team-" number % 40)
    enter("ownerReferences", "["); enter("", "{"); put("apiVersion", "batch/v1"); put("controller", "true")
    put("kind", "Job"); put("name", "train-" number); put("uid", "f26e3180-3abc-40f2-b617-" number); leave(2)
    put("resourceVersion", number); put("uid", "11084513-c1ea-41db-81a3-" number); leave(1)
}

function put_spec(number, gpus,    each) {
    enter("spec", "{"); enter("containers", "["); enter("", "{"); enter("env", "[")
    for (each = 0; each < 8; each++) {
        enter("", "{"); put("name", "SETTING_" each); put("value", "/data/run-" number); leave(1)
    }
    leave(1); put("image", "registry.example/train:1.4"); put("imagePullPolicy", "Always"); put("name", "main")
    enter("resources", "{"); enter("limits", "{"); put("nvidia.com/gpu", gpus); leave(1)
    enter("requests", "{"); put("cpu", 1 + number % 4); put("memory", 4 + number % 29 "Gi"); put("nvidia.com/gpu", gpus); leave(2)
    put("terminationMessagePath", "/dev/termination-log"); enter("volumeMounts", "["); enter("", "{")
    put("mountPath", "/var/run/secrets/kubernetes.io/serviceaccount"); put("name", "kube-api-access"); leave(4)
    put("dnsPolicy", "ClusterFirst"); put("nodeName", "node-" number % 1000); put("priority", 0)
    put("restartPolicy", "Never"); put("schedulerName", "default-scheduler"); enter("tolerations", "[")
    for (each = 0; each < 2; each++) {
        enter("", "{"); put("effect", "NoExecute"); put("key", "node.kubernetes.io/" (each ? "unreachable" : "not-ready"))
        put("operator", "Exists"); put("tolerationSeconds", 300); leave(1)
    }
    leave(2)
}

function put_status(started, ended,    each) {
    enter("status", "{"); enter("conditions", "[")
    for (each = 1; each <= 4; each++) {
        enter("", "{"); put("lastTransitionTime", date(started)); put("status", "True"); put("type", CONDITIONS[each]); leave(1)
    }
    leave(1); enter("containerStatuses", "["); enter("", "{"); put("image", "registry.example/train:1.4"); put("name", "main")
    enter("state", "{"); enter(ended ? "terminated" : "running", "{"); put("startedAt", date(started))
    if (ended)
        put("finishedAt", date(ended))
    leave(4); put("phase", ended ? "Succeeded" : "Running"); put("startTime", date(started)); leave(1)
}

function put_pod(number,    created, runs) {
    created = int(number * 604800 / pods)
    runs = number >= 0.8 * pods
    enter("", "{"); put("apiVersion", "v1"); put("kind", "Pod")
    put_metadata(number, created)
    put_spec(number, runs ? number % 7 == 0 : 1 + number % 4)
    put_status(created + number % 5, runs ? 0 : created + 60 + number * 7919 % 14400)
    leave(1)
}

BEGIN {
    split("Initialized ContainersReady Ready PodScheduled", CONDITIONS, " ")
    is_json = notation == "json"
    depth = is_first = 1
    printf (is_json ? "{" : "")
    put("apiVersion", "v1"); enter("items", "[")
    for (number = 0; number < (pods ? pods : 1000); number++) {
        if (pods)
            put_pod(number)
        else
            put_node(number)
    }
    leave(1); put("kind", "List")
    printf (is_json ? "\n}\n" : "")
}
