// The keys of a pool that give its racks, its sockets and its maintenance.
#include "tests/support/cluster_text.h"

#include "base/util/array.h"

TEST(racks_are_filled_in_order_under_one_switch)
{
    const char *pools = "{a: {nodes: 5, cpus: 4, nodes_per_rack: 2}, b: {nodes: 3, cpus: 4}}";

    assert_string_equal(cluster_racks(pools),
                        "a-rack1 a-rack1 a-rack2 a-rack2 a-rack3 b-rack1 b-rack1 b-rack1");
    assert_int_equal(occurrences(cluster_text(pools), " under top\n"), 4);
    assert_lacks(cluster_text("{a: {nodes: 2, cpus: 4}}"), "switch");
}

TEST(gpus_are_divided_evenly_among_sockets)
{
    assert_contains(cluster_text("{a: {cpus: 8, gpus: 4, sockets: 2}}"), "sockets=2 0 0 1 1\n");
    assert_contains(cluster_text("{a: {cpus: 8, gpus: 3, sockets: 2}}"), "sockets=2 0 0 1\n");
    assert_contains(cluster_text("{a: {cpus: 8, gpus: 2, sockets: 2, mig: [3g.40gb, 3g.40gb]}}"),
                    "sockets=2 0 0 1 1\n");
}

TEST(maintenance_is_reserved_once_for_a_pool_of_several_parts)
{
    write_file("slurm.conf", "NodeName=n1 CPUs=4 Weight=1\nNodeName=n2 CPUs=4 Weight=2\n");
    const char *read = cluster_text("{file: slurm.conf, "
                                    "n: {maintenance: [{at: 1m, for: 10s, every: 1h}]}, "
                                    "x: {cpus: 1, maintenance: [{at: 5s, for: 1s}]}}");

    assert_contains(read, "reservation: pool=n from=60 to=70 every=3600\n"
                          "reservation: pool=x from=5 to=6\n");
    assert_int_equal(occurrences(read, "reservation"), 2);
}

TEST(nonsense_is_refused_with_the_line)
{
    const struct {
        const char *key;
        const char *message;
    } cases[] = {
        {"maintenance: [{at: 1d, for: 8h, every: 7h}]", "`every` is shorter"},
        {"maintenance: [{at: 1d}]", "needs `for` or `until`"},
        {"maintenance: [{at: 1d, for: 0}]", "for"},
        {"maintenance: {at: 1d, for: 1h}", "[{at: 10d"},
        {"nodes_per_rack: 0", "nodes_per_rack"},
        {"sockets: 9", "at most 8"},
    };
    for (size_t index = 0; index < LENGTH(cases); index++) {
        write_file("s.yaml", text_of("cluster:\n  a: {cpus: 4, gpus: 2, %s}\n", cases[index].key));
        const char *said = shell(2, "headroom show s.yaml").err;
        assert_contains(said, "s.yaml:2: ");
        assert_contains(said, cases[index].message);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(racks_are_filled_in_order_under_one_switch),
        SANDBOXED(gpus_are_divided_evenly_among_sockets),
        SANDBOXED(maintenance_is_reserved_once_for_a_pool_of_several_parts),
        SANDBOXED(nonsense_is_refused_with_the_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
