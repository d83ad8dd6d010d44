#include "head/http/connections.h"

#include <sys/epoll.h>

#include "base/util/limits.h"

enum {
    OTHER_FILES = 32,         // those that the process needs for anything but connections
    HUNG_UP_IDLE_SECONDS = 1, // the shortest time that libmicrohttpd takes
};

int64_t connections_make_room(int64_t wanted)
{
    int64_t max_files = file_limit_raise();
    int64_t spare_files = max_files - MAX_SURPLUS_CONNECTIONS - OTHER_FILES;

    // However low the limit is, half of it goes to connections that are served.
    return min_i64(wanted, max_i64(spare_files, max_files / 2));
}

static void watch_for_hang_up(const struct server *server, struct MHD_Connection *connection)
{
    int socket = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    struct epoll_event event = {.events = EPOLLRDHUP | EPOLLONESHOT, .data.ptr = connection};
    epoll_ctl(server->hang_up_fd, EPOLL_CTL_ADD, socket, &event);
}

// The socket context serves as a flag: it is NULL for a connection that is counted, and points to
// the server for a surplus one.
void connections_track(void *context, struct MHD_Connection *connection, void **socket_context,
                       enum MHD_ConnectionNotificationCode event)
{
    struct server *server = context;
    if (event != MHD_CONNECTION_NOTIFY_STARTED) {
        bool was_counted = *socket_context == NULL;
        if (was_counted)
            server->connections--;
        return;
    }

    watch_for_hang_up(server, connection);
    if (server->connections < server->max_connections) {
        server->connections++;
        *socket_context = NULL;
    } else {
        *socket_context = server;
    }
}

bool connection_is_surplus(struct MHD_Connection *connection)
{
    const union MHD_ConnectionInfo *info =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT);
    return info->socket_context != NULL;
}

void connections_expire_hung_up(const struct server *server)
{
    struct epoll_event events[MAX_EVENTS_PER_WAIT];
    int count = epoll_wait(server->hang_up_fd, events, MAX_EVENTS_PER_WAIT, 0);
    for (int index = 0; index < count; index++)
        MHD_set_connection_option(events[index].data.ptr, MHD_CONNECTION_OPTION_TIMEOUT,
                                  (unsigned)HUNG_UP_IDLE_SECONDS);
}
