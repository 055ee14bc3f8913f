#include <fmt/format.h>
#include <httplib.h>
#include <boost/asio/ip/address.hpp>
#include <thread>
#include "cli/commands/commands.h"
#include "cli/commands/stored.h"
#include "cli/output.h"
#include "reports/dashboard/dashboard.h"
#include "support/error.h"
#include "support/interrupt.h"

namespace tensift {
namespace {

using httplib::Request;
using httplib::Response;
using Handled = httplib::Server::HandlerResponse;

constexpr uint16_t kDefaultPort = 8350;
constexpr const char* kText = "text/plain; charset=utf-8";

const std::map<fs::path, std::string> kTypes{{".html", "text/html; charset=utf-8"},
                                             {".css", "text/css"},
                                             {".js", "text/javascript"},
                                             {".bin", "application/octet-stream"}};

Handled refuse(Response& response, httplib::StatusCode status, const std::string& reason) {
  response.status = status;
  response.set_content(reason + "\n", kText);
  return Handled::Handled;
}

std::optional<boost::asio::ip::address> addressIn(const std::string& text) {
  boost::system::error_code error;
  const auto address = boost::asio::ip::make_address(text, error);
  return error ? std::nullopt : std::optional(address);
}

bool isLoopback(const std::string& host) {
  return host == "localhost" || (addressIn(host) && addressIn(host)->is_loopback());
}

// A web page elsewhere can have a name of its own resolve to loopback, and would then read the bugs.
Handled checkRequest(const Request& request, Response& response) {
  std::string host = request.get_header_value("Host");
  host = host.starts_with('[') ? host.substr(1, host.find(']') - 1) : host.substr(0, host.find(':'));
  if (isLoopback(request.local_addr) && !addressIn(host) && host != "localhost")
    return refuse(response, httplib::Forbidden_403, "Ask for this server as localhost, or by its address.");
  if (request.method != "GET" && request.method != "HEAD")
    return refuse(response, httplib::MethodNotAllowed_405, "These pages can only be read.");
  return Handled::Unhandled;
}

void sendFile(const Workdir& workdir, const Request& request, Response& response) {
  const fs::path path = request.path.substr(1) + (request.path.ends_with('/') ? "index.html" : "");
  try {
    if (const auto file = dashboardFile(Store(withStore(workdir)), path))
      return response.set_content(*file, kTypes.contains(path.extension()) ? kTypes.at(path.extension()) : kText);
    refuse(response, httplib::NotFound_404, "There is no such page.");
  } catch (const std::exception& error) {
    refuse(response, httplib::InternalServerError_500, error.what());
  }
}

int bind(httplib::Server& server, const Options& options) {
  // The library's own choice would let two servers share one port.
  server.set_socket_options([](socket_t socket) { httplib::set_socket_opt(socket, SOL_SOCKET, SO_REUSEADDR, 1); });
  const int wanted = options.port.value_or(kDefaultPort);
  errno = EADDRNOTAVAIL;
  const int port = wanted == 0                                 ? server.bind_to_any_port(options.host)
                   : server.bind_to_port(options.host, wanted) ? wanted
                                                               : -1;
  if (port > 0) return port;
  throw InputError(fmt::format("cannot listen on {}, port {}: {}; --port 0 takes any free one", options.host, wanted,
                               std::strerror(errno)));
}

}  // namespace

int serveCommand(const Options& options) {
  const Workdir workdir = Store(withStore(Workdir(options.workdir))).workdir();
  catchInterruptSignals();
  httplib::Server server;
  server.set_default_headers({{"X-Content-Type-Options", "nosniff"}, {"Cache-Control", "no-store"}})
      .set_keep_alive_max_count(1)
      .set_keep_alive_timeout(1)
      .set_pre_routing_handler(checkRequest)
      .Get("/.{0,200}", std::bind_front(sendFile, workdir));
  const bool isV6 = options.host.find(':') != std::string::npos;
  const std::string url =
      fmt::format("http://{}:{}/", isV6 ? "[" + options.host + "]" : options.host, bind(server, options));
  if (!isLoopback(options.host))
    fmt::print(stderr, "tensift: whoever reaches this address can read the bugs; there is no login\n");
  const std::jthread listener([&] { server.listen_after_bind(); });
  server.wait_until_ready();
  if (options.json) {
    printJson({{"url", url}});
  } else {
    fmt::print("Serving {} at {}\nCtrl-C stops it.\n", workdir.root().string(), url);
  }
  std::fflush(stdout);
  while (!interruptRequested()) std::this_thread::sleep_for(std::chrono::milliseconds(100));
  server.stop();
  return kDone;
}

}  // namespace tensift
