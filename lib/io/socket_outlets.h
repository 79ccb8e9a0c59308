// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "io/outlet.h"

namespace gr::sparseais::io {

/// Sends a datagram per line to HOST:PORT.
std::unique_ptr<Outlet> open_udp(const std::string& target);

/// Serves [HOST:]PORT, on loopback if there is no host. A client that falls far behind is cut off.
std::unique_ptr<Outlet> open_tcp_server(const std::string& address);

} // namespace gr::sparseais::io
