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
    if (std::from_chars(port.data(), port_end, number).ptr != port_end || !number || host.empty() ||
        host.find('/') != host.npos)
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
        : target_(target), address_(resolve(target)), socket_(open_socket(address_, SOCK_DGRAM))
    {
        // Boats often feed all their displays through the network's broadcast address.
        set_option(socket_, SOL_SOCKET, SO_BROADCAST);
    }

    void send(const std::string& lines) override
    {
        follow_name();
        for (std::size_t start = 0, end; start < lines.size(); start = end) {
            end = std::min(lines.find('\n', start), lines.size() - 1) + 1;
            if (!socket_.ready(POLLOUT, 10) || ::sendto(socket_, &lines[start], end - start, 0,
                                                        address_.get(), address_.size) < 0) {
                ++missed_;
                return;
            }
        }
    }

    bool flush(int) override { return true; }

private:
    /// Over months, a name's address changes.
    void follow_name()
    {
        if (Clock::now() - resolved_ < 10min)
            return;
        resolved_ = Clock::now();
        try {
            const Address address = resolve(target_);
            if (address.storage.ss_family == address_.storage.ss_family)
                address_ = address;
        } catch (const std::invalid_argument&) {
            // While the name server is away, the old address is the best there is.
        }
    }

    const std::string target_;
    Address address_;
    const Descriptor socket_;
    Clock::time_point resolved_ = Clock::now();
};

/// Needs no thread: the kernel completes connections, which are taken up when there is text.
class TcpServer : public Outlet {
public:
    TcpServer(const Address& address, const std::string& name)
        : listener_(open_socket(address, SOCK_STREAM))
    {
        set_option(listener_, SOL_SOCKET, SO_REUSEADDR);
        if (::bind(listener_, address.get(), address.size) || ::listen(listener_, SOMAXCONN))
            throw std::invalid_argument(with_errno("cannot serve TCP on " + name));
    }

    void send(const std::string& lines) override { fresh_ += lines; }

    bool flush(int) override
    {
        accept_clients();
        std::vector<pollfd> requests;
        for (const auto& client : clients_)
            requests.push_back({client.socket, POLLIN, 0});
        ::poll(requests.data(), requests.size(), 0);
        for (std::size_t k = clients_.size(); k-- > 0;) {
            if (requests[k].revents)
                discard_input(clients_[k]);
            if (!serve(clients_[k]))
                clients_.erase(clients_.begin() + k);
        }
        fresh_.clear();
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
        for (int number; (number = ::accept(listener_, nullptr, nullptr)) >= 0;) {
            Descriptor socket(number, "");
            ::fcntl(socket, F_SETFD, FD_CLOEXEC);
            set_option(socket, IPPROTO_TCP, TCP_NODELAY);
            if (clients_.size() < max_clients)
                clients_.push_back({std::move(socket), {}});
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
        client.waiting += fresh_;
        const ssize_t sent = ::send(client.socket, client.waiting.data(), client.waiting.size(),
                                    MSG_DONTWAIT | MSG_NOSIGNAL);
        if (sent < 0 && errno != EAGAIN && errno != EINTR)
            return false;
        client.waiting.erase(0, std::max<ssize_t>(sent, 0));
        return client.waiting.size() <= max_client_bytes;
    }

    const Descriptor listener_;
    std::vector<Client> clients_;
    std::string fresh_;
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
