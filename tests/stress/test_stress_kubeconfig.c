// `stress --kubeconfig`: each kind of credential, and that none of them reaches any output. Every
// secret here has CANARY in it.
#include "loadgen/http/exec_plugin.h"
#include "loadgen/http/kubeconfig_values.h"
#include "tests/support/fake_head.h"
#include "tests/support/stress.h"

#define WITH_CONFIG " --api kubernetes --namespace load --kubeconfig kube/config "
#define V1 "client.authentication.k8s.io/v1"
#define PLUGIN(keys) "{exec: {apiVersion: " V1 ", command: ./plugin, " keys "}}"

// For the tests that send nothing.
#define SERVER "server: 'https://127.0.0.1:1'"

// The user is on line 5, and the cluster on line 3.
static void write_config(const char *cluster, const char *user)
{
    shell(0, "mkdir -p kube");
    write_file("kube/config", text_of("contexts: [{name: lab, context: {cluster: c, user: u}}]\n"
                                      "clusters:\n"
                                      "- {name: c, cluster: {%s}}\n"
                                      "users:\n"
                                      "- {name: u, user: %s}\n",
                                      cluster, user));
}

static void write_plugin(const char *script)
{
    write_file("kube/plugin", text_of("#!/bin/sh\n%s\n", script));
    shell(0, "chmod +x kube/plugin");
}

// A shell command that prints an ExecCredential. The shell expands `status`.
static const char *answer(const char *status)
{
    return text_of("cat <<END\n{\"apiVersion\": \"" V1 "\", \"kind\": \"ExecCredential\", "
                   "\"status\": {%s}}\nEND",
                   status);
}

static void write_certificates(void)
{
    shell(0, "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes "
             "-subj /CN=test -addext subjectAltName=IP:127.0.0.1 -out cert.pem -keyout key.pem");
}

static const char *base64_of(const char *path)
{
    return shell(0, "base64 -w0 %s", path).out;
}

// Starts a server that takes only the token CANARY-1, and returns the keys of its cluster.
static const char *guarded_cluster(void)
{
    write_certificates();
    const char *url = fake_start((struct fake_config){.kubernetes = {.is_on = true},
                                                      .has_tls = true,
                                                      .header = "Authorization",
                                                      .value = "Bearer CANARY-1"});
    return text_of("server: '%s', certificate-authority-data: %s", url, base64_of("cert.pem"));
}

static void load(struct kubeconfig *config, const char *context)
{
    struct error error;
    require(kubeconfig_load(config, "kube/config", context, true, &error), "%s", error.text);
}

static const char *refusal(const char *context)
{
    struct kubeconfig config;
    struct error error;
    assert_false(kubeconfig_load(&config, "kube/config", context, true, &error));
    kubeconfig_free(&config);
    assert_lacks(error.text, "CANARY");
    return text_of("%s", error.text);
}

TEST(each_kind_of_token_gets_in_and_is_written_nowhere)
{
    const char *cluster = guarded_cluster();
    const char *key_line = shell(0, "sed -n 2p key.pem | tr -d '\\n'").out;
    const char *users[] = {
        text_of("{token: CANARY-1, client-certificate: ../cert.pem, client-key-data: %s}",
                base64_of("key.pem")),
        "{token: CANARY-old, tokenFile: token}",
        PLUGIN("args: [--secret=CANARY], env: [{name: KEY, value: CANARY}]"),
    };
    for (size_t index = 0; index < LENGTH(users); index++) {
        write_config(cluster, users[index]);
        write_file("kube/token", "CANARY-1\r\n");
        write_plugin(text_of("echo CANARY >&2\n%s", answer("\"token\": \"CANARY-1\"")));

        shell(0,
              "mkdir -p seen; export TMPDIR=$PWD/seen XDG_STATE_HOME=$PWD/seen; "
              "headroom stress %s" WITH_CONFIG "--dry-run > seen/dry 2>&1 && "
              "{ headroom stress %s" WITH_CONFIG "--out seen/test > seen/said 2>&1; true; }",
              brief_load(3), brief_load(3));

        json_t *summary = parsed(read_file("seen/test/summary.json"));
        assert_int_equal(json_number_at(summary, "jobs.completed"), 3);
        shell(1, "grep -rF -e CANARY -e '%s' -e '%.60s' seen", key_line, base64_of("key.pem") + 40);
    }
}

TEST(a_refused_token_is_not_shown)
{
    write_config(guarded_cluster(), "{token: CANARY-wrong}");

    struct said said = shell(3, "headroom stress %s" WITH_CONFIG, brief_load(3));

    assert_lacks(text_of("%s%s", said.out, said.err), "CANARY");
    assert_int_equal(fake_facts().submits, 0);
}

TEST(a_plugins_token_is_renewed_before_it_expires)
{
    write_config(guarded_cluster(), PLUGIN(""));
    write_plugin(text_of("echo run >> runs\n%s",
                         answer("\"token\": \"CANARY-1\", "
                                "\"expirationTimestamp\": \"$(date -u -d +2sec +%FT%TZ)\"")));

    json_t *summary = stress(0, "%s --poll 100ms" WITH_CONFIG, steady_load(2, "runtime: 3s"));

    assert_int_equal(json_number_at(summary, "jobs.completed"), 2);
    assert_in_range(occurrences(read_file("runs"), "run"), 2, 30);
}

TEST(a_renewal_that_has_begun_does_not_hold_up_the_caller)
{
    write_config(SERVER, PLUGIN(""));
    write_plugin(answer("\"token\": \"first\""));
    struct kubeconfig config;
    struct error error;
    load(&config, NULL);
    write_plugin(text_of("until [ -e go ]; do sleep 0.01; done; echo run >> runs\n%s",
                         answer("\"token\": \"second\"")));

    kubeconfig_begin_renewal(&config);
    kubeconfig_begin_renewal(&config);
    assert_false(kubeconfig_renewal_is_ready(&config));
    assert_string_equal(config.credential.token, "first");

    write_file("go", "");
    assert_true(kubeconfig_renew(&config, &error));
    assert_string_equal(config.credential.token, "second");
    assert_string_equal(read_file("runs"), "run\n");
    kubeconfig_free(&config);
}

TEST(a_renewal_that_has_only_just_begun_is_ended)
{
    write_config(SERVER, PLUGIN(""));
    write_plugin(answer("\"token\": \"first\""));
    struct kubeconfig config;
    load(&config, NULL);
    write_plugin("sleep 10; touch survived");

    kubeconfig_begin_renewal(&config);
    kubeconfig_free(&config);

    shell(1, "test -e survived");
}

TEST(a_plugin_that_has_failed_does_not_hold_up_the_test)
{
    // Its token is still taken after it has expired. The second run fails, and the third hangs.
    write_config(guarded_cluster(), PLUGIN(""));
    write_plugin(
        text_of("echo run >> runs\n"
                "case $(wc -l < runs) in 2) exit 1;; 3) sleep 20; touch survived;; esac\n%s",
                answer("\"token\": \"CANARY-1\", "
                       "\"expirationTimestamp\": \"2001-01-01T00:00:00Z\"")));

    json_t *summary = stress(0, "%s" WITH_CONFIG, steady_load(1, "runtime: 4s"));

    assert_int_equal(json_number_at(summary, "jobs.completed"), 1);
    shell(1, "test -e survived");
}

TEST(a_failed_renewal_keeps_the_old_credential)
{
    write_config(SERVER, "{tokenFile: token}");
    write_file("kube/token", "first");
    struct kubeconfig config;
    struct error error;
    load(&config, NULL);

    write_file("kube/token", "second\n");
    assert_true(kubeconfig_renew(&config, &error));
    write_file("kube/token", "");
    assert_false(kubeconfig_renew(&config, &error));

    assert_string_equal(config.credential.token, "second");
    kubeconfig_free(&config);
}

TEST(certificates_come_from_files_from_data_and_from_plugins)
{
    write_certificates();
    const char *users[] = {
        "{client-certificate: ../cert.pem, client-key: ../key.pem}",
        text_of("{client-certificate-data: %s, client-key-data: %s}", base64_of("cert.pem"),
                base64_of("key.pem")),
        PLUGIN(""),
    };
    for (size_t index = 0; index < LENGTH(users); index++) {
        write_config(SERVER ", certificate-authority: ../cert.pem", users[index]);
        write_plugin(answer(text_of("\"clientCertificateData\": \"%s\", \"clientKeyData\": \"%s\"",
                                    replaced(read_file("cert.pem"), "\n", "\\n"),
                                    replaced(read_file("key.pem"), "\n", "\\n"))));
        struct kubeconfig config;
        load(&config, NULL);

        assert_string_equal(config.ca_pem, read_file("cert.pem"));
        assert_string_equal(config.credential.certificate_pem, read_file("cert.pem"));
        assert_string_equal(config.credential.key_pem, read_file("key.pem"));
        assert_null(config.credential.token);
        kubeconfig_free(&config);
    }
}

TEST(a_plugin_gets_its_arguments_and_the_cluster_without_a_shell)
{
    write_certificates();
    setenv("PROFILE", "outer", 1);
    write_config(SERVER ", certificate-authority: ../cert.pem, extensions: "
                        "[{name: client.authentication.k8s.io/exec, extension: {audience: a}}]",
                 replaced(PLUGIN("args: ['a b', '$(touch ran)', ''], provideClusterInfo: true, "
                                 "env: [{name: PROFILE, value: inner}]"),
                          V1, V1 "beta1"));
    write_plugin(text_of("printf '[%%s]' \"$@\" $PROFILE > given\n"
                         "printf %%s \"$KUBERNETES_EXEC_INFO\" > info\n%s",
                         replaced(answer("\"token\": \"t\", \"expirationTimestamp\": "
                                         "\"1970-01-01T01:00:10+01:00\""),
                                  V1, V1 "beta1")));
    struct kubeconfig config;
    load(&config, NULL);

    assert_string_equal(read_file("given"), "[a b][$(touch ran)][][inner]");
    assert_int_equal(config.credential.expires, 10 * SECOND);
    json_t *info = parsed(read_file("info"));
    assert_string_equal(json_text(info, "apiVersion"), V1 "beta1");
    assert_true(json_is_false(json_find(info, "spec.interactive")));
    assert_string_equal(json_text(info, "spec.cluster.server"), "https://127.0.0.1:1");
    assert_string_equal(json_text(info, "spec.cluster.certificate-authority-data"),
                        base64_of("cert.pem"));
    assert_string_equal(json_text(info, "spec.cluster.config.audience"), "a");
    kubeconfig_free(&config);
}

TEST(a_plugin_that_fails_is_not_quoted)
{
    const struct {
        const char *script;
        const char *message;
    } cases[] = {
        {"echo CANARY; echo CANARY >&2; exit 1", "failed"},
        {"echo CANARY", "did not write an ExecCredential"},
        {"yes CANARY", "wrote more than 1 MiB"},
        {answer(""), "neither a token nor a certificate"},
        {answer("\"token\": \"CANARY\\r\\nX: y\""), "control character"},
        {answer("\"clientKeyData\": \"CANARY\""), "both a certificate and"},
        {answer("\"token\": \"CANARY\", \"expirationTimestamp\": \"CANARY\""), "not a date"},
        {replaced(answer("\"token\": \"CANARY\""), V1, "CANARY"), "did not answer in " V1},
    };
    write_config(SERVER, PLUGIN("args: [CANARY]"));
    for (size_t index = 0; index < LENGTH(cases); index++) {
        write_plugin(cases[index].script);
        const char *message = refusal(NULL);
        assert_contains(message, "kube/config:5: the exec plugin kube/./plugin ");
        assert_contains(message, cases[index].message);
    }
}

TEST(a_plugin_that_hangs_is_ended)
{
    write_config(SERVER, PLUGIN(""));
    write_plugin("exec sleep 60");
    struct kubeconfig config = {0};
    struct exec_plugin plugin;
    struct error error;
    const struct doc *root;
    assert_true(kubeconfig_read_tree("kube/config", &config.arena, &root, &error));
    assert_true(
        exec_plugin_read(&plugin, doc_at(root, "users.0.user.exec"), NULL, &config, &error));

    plugin.timeout = SECOND / 10;
    assert_false(exec_plugin_run(&plugin, &config.arena, &config.credential, &error));

    assert_contains(error.text, "was ended after 100ms");
    kubeconfig_free(&config);
}

TEST(a_dry_run_starts_no_plugin)
{
    write_config(SERVER, PLUGIN(""));
    write_plugin("touch ran");

    shell(0, "headroom stress %s" WITH_CONFIG "--dry-run", brief_load(1));

    assert_false(file_exists("ran"));
}

TEST(the_current_context_never_chooses)
{
    shell(0, "mkdir kube");
    write_file("kube/config", "current-context: production\n"
                              "contexts:\n"
                              "- {name: production, context: {cluster: a, namespace: load}}\n"
                              "- {name: lab, context: {cluster: b, namespace: load}}\n"
                              "clusters:\n"
                              "- {name: a, cluster: {server: 'http://127.0.0.1:1', proxy-url: x}}\n"
                              "- {name: b, cluster: {server: 'http://127.0.0.1:2'}}\n");

    assert_contains(refusal(NULL), "give --context one of: production, lab");
    assert_contains(refusal("test"), "no context 'test'");
    struct kubeconfig config;
    load(&config, "lab");
    assert_string_equal(config.server, "http://127.0.0.1:2");
    kubeconfig_free(&config);

    const char *dry_run = "headroom stress head-burst --dry-run --api kubernetes";
    assert_contains(shell(2, "%s --kubeconfig kube/config --context lab", dry_run).err,
                    "--namespace");
}

TEST(what_is_wrong_or_not_supported_is_named_and_not_quoted)
{
    const struct {
        const char *cluster;
        const char *user;
        const char *message;
    } cases[] = {
        {SERVER ", proxy-url: 'http://a:CANARY@b'", "{token: t}", ":3: proxy-url is not supported"},
        {SERVER ", insecure-skip-tls-verify: true", "{token: t}", ":3: insecure-skip-tls-verify"},
        {SERVER ", tls-server-name: a", "{token: t}", ":3: tls-server-name"},
        {SERVER ", certificate-authority-data: DATA+OMITTED", "{token: t}", "--raw"},
        {"server: 'https://a:CANARY@127.0.0.1'", "{token: t}", ":3: server must be a URL"},
        {SERVER, "{auth-provider: {config: {id-token: CANARY}}}", ":5: auth-provider is not"},
        {SERVER, "{token: CANARY, as: admin}", ":5: as is not supported; impersonation"},
        {SERVER, "{token: CANARY, as-groups: [a]}", ":5: as-groups is not"},
        {SERVER, "{username: a, password: CANARY}", ":5: username is not"},
        {SERVER, "CANARY", ":5: user must be a map"},
        {SERVER, "{token: [CANARY]}", ":5: token must be a single value"},
        {SERVER, "{token: Bearer CANARY}", ":5: the token has a space"},
        {SERVER, "{token: *CANARY}", ":5: not a valid kubeconfig"},
        {SERVER, "{token: 'CANARY}", "not valid YAML"},
        {SERVER, "{token:CANARY}", ":5: "},
        {SERVER, "{tokenFile: CANARY}", ":5: the file that tokenFile names cannot be read"},
        {SERVER, "{client-key: CANARY}", ":5: the file that client-key names cannot be read"},
        {SERVER, "{client-key-data: CANARY}", ":5: client-key-data must be the base64"},
        {SERVER, PLUGIN("installHint: apt install it"), "The kubeconfig says: apt install it"},
        {SERVER, replaced(PLUGIN(""), "plugin", "plugin CANARY"), "belong under args"},
        {SERVER, PLUGIN("interactiveMode: Always"), ":5: interactiveMode: Always is not"},
        {SERVER, PLUGIN("env: [KEY=CANARY]"), ":5: each of env must be"},
        {SERVER, replaced(PLUGIN(""), V1, V1 "alpha1"), ":5: the apiVersion of exec"},
    };
    for (size_t index = 0; index < LENGTH(cases); index++) {
        write_config(cases[index].cluster, cases[index].user);
        assert_contains(refusal(NULL), cases[index].message);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FAKED(each_kind_of_token_gets_in_and_is_written_nowhere),
        FAKED(a_refused_token_is_not_shown),
        FAKED(a_plugins_token_is_renewed_before_it_expires),
        FAKED(a_renewal_that_has_begun_does_not_hold_up_the_caller),
        SANDBOXED(a_renewal_that_has_only_just_begun_is_ended),
        FAKED(a_plugin_that_has_failed_does_not_hold_up_the_test),
        FAKED(a_failed_renewal_keeps_the_old_credential),
        FAKED(certificates_come_from_files_from_data_and_from_plugins),
        FAKED(a_plugin_gets_its_arguments_and_the_cluster_without_a_shell),
        FAKED(a_plugin_that_fails_is_not_quoted),
        FAKED(a_plugin_that_hangs_is_ended),
        FAKED(a_dry_run_starts_no_plugin),
        FAKED(the_current_context_never_chooses),
        FAKED(what_is_wrong_or_not_supported_is_named_and_not_quoted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
