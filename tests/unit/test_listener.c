#include "net/listener.h"

#include <event2/event.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cmocka.h>

typedef struct {
    struct event_base *loop;
    kt_listener *listener;
    kt_logger logger;
    kt_listener_options options;
    int accepted;
    int warnings;
    kt_endpoint peer;
} rig;

static void on_accepted(void *context, int fd, const kt_endpoint *peer)
{
    rig *used = context;
    used->accepted++;
    used->peer = *peer;
    (void)close(fd);
}

static void on_log(void *context, kt_log_level level, const char *message)
{
    (void)level;
    assert_non_null(strstr(message, "ulimit -n"));
    ((rig *)context)->warnings++;
}

static int open_rig(void **state)
{
    static rig made;
    made = (rig){
        .loop = event_base_new(),
        .logger = {.write = on_log, .context = &made, .level = KT_LOG_WARNING},
        .options = {.host = "localhost",
                    .accepted = on_accepted,
                    .context = &made,
                    .logger = &made.logger},
    };
    *state = &made;
    return kt_listener_open(made.loop, &made.options, &made.listener, NULL) == KT_OK ? 0 : -1;
}

static int close_rig(void **state)
{
    rig *used = *state;
    kt_listener_close(used->listener);
    event_base_free(used->loop);
    return 0;
}

static int connect_to(const rig *used)
{
    struct sockaddr_in address = {
        .sin_family = AF_INET,
        .sin_port = htons((uint16_t)kt_listener_endpoint(used->listener)->port),
        .sin_addr = {htonl(INADDR_LOOPBACK)},
    };
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(connect(fd, (struct sockaddr *)&address, sizeof address), 0);
    return fd;
}

static void a_client_is_handed_over_with_its_address(void **state)
{
    rig *used = *state;
    assert_string_equal(kt_listener_endpoint(used->listener)->host, "127.0.0.1");
    int client = connect_to(used);
    kt_endpoint own;
    assert_true(kt_local_endpoint(client, &own));
    (void)event_base_loop(used->loop, EVLOOP_ONCE);
    assert_int_equal(used->accepted, 1);
    assert_string_equal(used->peer.host, own.host);
    assert_int_equal(used->peer.port, own.port);
    (void)close(client);
}

static void a_busy_port_is_named(void **state)
{
    rig *used = *state;
    used->options.port = kt_listener_endpoint(used->listener)->port;
    kt_listener *second;
    kt_error err;
    assert_int_equal(kt_listener_open(used->loop, &used->options, &second, &err), KT_EEXIST);
    assert_non_null(strstr(err.message, kt_format_address("localhost", used->options.port).text));
}

static int is_socket_watched(const struct event_base *loop, const struct event *event, void *arg)
{
    (void)loop;
    (void)arg;
    return (event_get_events(event) & EV_READ) != 0;
}

static void without_descriptors_a_client_waits_and_the_loop_rests(void **state)
{
    rig *used = *state;
    int client = connect_to(used);
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &usual), 0);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){1, usual.rlim_max}), 0);
    (void)event_base_loop(used->loop, EVLOOP_ONCE);
    bool resting = event_base_foreach_event(used->loop, is_socket_watched, NULL) == 0;
    for (int i = 0; i < 2; i++)
        (void)event_base_loop(used->loop, EVLOOP_ONCE); /* the end of the rest, and another try */
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &usual), 0);
    assert_true(resting);
    assert_int_equal(used->accepted, 0);
    assert_int_equal(used->warnings, 1);

    while (used->accepted == 0)
        (void)event_base_loop(used->loop, EVLOOP_ONCE);
    (void)close(client);
}

static void an_ipv6_address_gets_brackets(void **state)
{
    (void)state;
    assert_string_equal(kt_format_address("::1", 9092).text, "[::1]:9092");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_client_is_handed_over_with_its_address, open_rig,
                                        close_rig),
        cmocka_unit_test_setup_teardown(a_busy_port_is_named, open_rig, close_rig),
        cmocka_unit_test_setup_teardown(without_descriptors_a_client_waits_and_the_loop_rests,
                                        open_rig, close_rig),
        cmocka_unit_test(an_ipv6_address_gets_brackets),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
