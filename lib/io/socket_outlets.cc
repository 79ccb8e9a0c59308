// SPDX-License-Identifier: GPL-3.0-or-later
#include "io/socket_outlets.h"

#include "io/descriptor.h"

#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cstring>
#include <vector>

namespace gr::sparseais::io {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

struct Address {
    sockaddr_storage storage{};
    socklen_t size = 0;

    const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&storage); }
};

/// Prefers IPv4, which is all that some chart plotters listen on.
Address resolve(const std::string& text)
{
    const std::size_t colon = text.rfind(':');
    std::string host = text.substr(0, colon);
    const std::string port = colon == std::string::npos ? "" : text.substr(colon + 1);
    std::uint16_t number = 0;
    const char* port_end = port.data() + port.size();
    if (std::from_chars(port.data(), port_end, number).ptr != port_end || !number || host.empty())
        throw std::invalid_argument("'" + text + "' is not HOST:PORT with a port from 1 to 65535");
    if (host.front() == '[' && host.back() == ']')
        host = host.substr(1, host.size() - 2);

    addrinfo* list = nullptr;
    if (const int error = ::getaddrinfo(host.c_str(), port.c_str(), nullptr, &list))
        throw std::invalid_argument("cannot find host '" + host + "': " + ::gai_strerror(error));
    const addrinfo* best = list;
    for (const addrinfo* entry = list; entry && best->ai_family != AF_INET; entry = entry->ai_next)
        best = entry;
    Address address;
    address.size = best->ai_addrlen;
    std::memcpy(&address.storage, best->ai_addr, best->ai_addrlen);
    ::freeaddrinfo(list);
    return address;
}

void set_option(int socket, int level, int option, int value = 1)
{
    ::setsockopt(socket, level, option, &value, sizeof value);
}

Descriptor open_socket(const Address& address, int type)
{
    Descriptor socket(::socket(address.storage.ss_family, type, 0), "cannot open a socket");
    ::fcntl(socket, F_SETFD, FD_CLOEXEC);
    ::fcntl(socket, F_SETFL, O_NONBLOCK);
    return socket;
}

class UdpOutlet : public Outlet {
public:
    explicit UdpOutlet(const std::string& target)
        : d_target(target), d_address(resolve(target)), d_socket(open_socket(d_address, SOCK_DGRAM))
    {
        // Boats often feed all their displays through the network's broadcast address.
        set_option(d_socket, SOL_SOCKET, SO_BROADCAST);
    }

    void send(const std::string& lines) override
    {
        follow_name();
        for (std::size_t start = 0, end; start < lines.size(); start = end) {
            end = std::min(lines.find('\n', start), lines.size() - 1) + 1;
            if (!d_socket.ready(POLLOUT, 10) || ::sendto(d_socket, &lines[start], end - start, 0,
                                                         d_address.get(), d_address.size) < 0) {
                ++d_missed;
                return;
            }
        }
    }

    bool flush(int) override { return true; }

private:
    /// Over months, a name's address changes.
    void follow_name()
    {
        if (Clock::now() - d_resolved < 10min)
            return;
        d_resolved = Clock::now();
        try {
            const Address address = resolve(d_target);
            if (address.storage.ss_family == d_address.storage.ss_family)
                d_address = address;
        } catch (const std::invalid_argument&) {
            // While the name server is away, the old address is the best there is.
        }
    }

    const std::string d_target;
    Address d_address;
    const Descriptor d_socket;
    Clock::time_point d_resolved = Clock::now();
};

/// Needs no thread: the kernel completes connections, which are taken up when there is text.
class TcpServer : public Outlet {
public:
    TcpServer(const Address& address, const std::string& name)
        : d_listener(open_socket(address, SOCK_STREAM))
    {
        set_option(d_listener, SOL_SOCKET, SO_REUSEADDR);
        if (::bind(d_listener, address.get(), address.size) || ::listen(d_listener, SOMAXCONN))
            throw std::invalid_argument(with_errno("cannot serve TCP on " + name));
    }

    void send(const std::string& lines) override { d_fresh += lines; }

    bool flush(int) override
    {
        accept_clients();
        std::vector<pollfd> requests;
        for (const auto& client : d_clients)
            requests.push_back({client.socket, POLLIN, 0});
        ::poll(requests.data(), requests.size(), 0);
        for (std::size_t k = d_clients.size(); k-- > 0;) {
            if (requests[k].revents)
                discard_input(d_clients[k]);
            if (!serve(d_clients[k]))
                d_clients.erase(d_clients.begin() + k);
        }
        d_fresh.clear();
        return true;
    }

private:
    struct Client {
        Descriptor socket;
        std::string waiting;
    };

    static constexpr std::size_t max_clients = 500;
    // With the kernel's share, a client may be some minutes behind.
    static constexpr int max_client_bytes = 128 << 10;

    void accept_clients()
    {
        for (int number; (number = ::accept(d_listener, nullptr, nullptr)) >= 0;) {
            Descriptor socket(number, "");
            ::fcntl(socket, F_SETFD, FD_CLOEXEC);
            set_option(socket, IPPROTO_TCP, TCP_NODELAY);
            if (d_clients.size() < max_clients)
                d_clients.push_back({std::move(socket), {}});
        }
    }

    /// Unread input would block a client that talks, and turn our close into a reset.
    static void discard_input(const Client& client)
    {
        char ignored[1 << 16];
        ::recv(client.socket, ignored, sizeof ignored, MSG_DONTWAIT);
    }

    /// Returns false when the client has gone, or must go.
    bool serve(Client& client) const
    {
        client.waiting += d_fresh;
        const ssize_t sent = ::send(client.socket, client.waiting.data(), client.waiting.size(),
                                    MSG_DONTWAIT | MSG_NOSIGNAL);
        if (sent < 0 && errno != EAGAIN && errno != EINTR)
            return false;
        client.waiting.erase(0, std::max<ssize_t>(sent, 0));
        return client.waiting.size() <= max_client_bytes;
    }

    const Descriptor d_listener;
    std::vector<Client> d_clients;
    std::string d_fresh;
};

} // namespace

std::unique_ptr<Outlet> open_udp(const std::string& target)
{
    return std::make_unique<UdpOutlet>(target);
}

std::unique_ptr<Outlet> open_tcp_server(const std::string& address)
{
    const std::string full =
        address.find(':') == std::string::npos ? "127.0.0.1:" + address : address;
    return std::make_unique<TcpServer>(resolve(full), full);
}

} // namespace gr::sparseais::io
