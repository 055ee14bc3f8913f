#include <fmt/format.h>
#include <poll.h>

#include <boost/asio/ip/tcp.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>
#include <future>
#include <list>

#include "cli/commands.h"
#include "cli/output.h"
#include "cli/stored.h"
#include "reports/dashboard.h"
#include "support/error.h"
#include "support/interrupt.h"

namespace tensift {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using Request = http::request<http::empty_body>;
using Response = http::response<http::string_body>;

constexpr uint16_t kDefaultPort = 8350;
constexpr std::chrono::seconds kPatience(30);
constexpr size_t kMostConnections = 64;

const std::map<fs::path, std::string_view> kTypes{{".html", "text/html; charset=utf-8"},
                                                  {".css", "text/css"},
                                                  {".js", "text/javascript"},
                                                  {".bin", "application/octet-stream"}};

Response responseOf(http::status status, std::string body, const fs::path& file = {}) {
  Response response(status, 11, std::move(body));
  const auto type = kTypes.find(file.extension());
  response.set(http::field::content_type, type == kTypes.end() ? "text/plain; charset=utf-8" : type->second);
  response.set("X-Content-Type-Options", "nosniff");
  response.set(http::field::cache_control, "no-store");
  response.keep_alive(false);
  response.prepare_payload();
  return response;
}

// A web page elsewhere can have a name of its own resolve to loopback, and would then read the bugs.
bool namesThisMachine(std::string host) {
  host = host.starts_with('[') ? host.substr(1, host.find(']') - 1) : host.substr(0, host.find(':'));
  boost::system::error_code error;
  asio::ip::make_address(host, error);
  return !error || host == "localhost";
}

Response answer(const Request& request, const Workdir& workdir, bool isPrivate) {
  if (isPrivate && !namesThisMachine(std::string(request[http::field::host])))
    return responseOf(http::status::forbidden, "Ask for this server as localhost, or by its address.\n");
  if (request.method() != http::verb::get && request.method() != http::verb::head)
    return responseOf(http::status::method_not_allowed, "These pages can only be read.\n");
  std::string path(request.target().substr(0, request.target().find('?')));
  if (path.ends_with('/')) path += "index.html";
  try {
    if (auto file = dashboardFile(Store(withStore(workdir)), path.erase(0, 1)))
      return responseOf(http::status::ok, std::move(*file), path);
  } catch (const std::exception& error) {
    return responseOf(http::status::internal_server_error, error.what());
  }
  return responseOf(http::status::not_found, "There is no such page.\n");
}

// One request, on a thread and an event loop of its own, so that a silent client holds up nobody.
void converse(tcp protocol, int descriptor, const Workdir& workdir, bool isPrivate) {
  asio::io_context events;
  tcp::socket socket(events, protocol, descriptor);
  boost::beast::flat_buffer buffer;
  Request request;
  Response response;
  http::async_read(socket, buffer, request, [&](boost::system::error_code error, size_t) {
    response = error ? responseOf(http::status::bad_request, error.message()) : answer(request, workdir, isPrivate);
    if (request.method() == http::verb::head) response.body().clear();
    http::async_write(socket, response, [](boost::system::error_code, size_t) {});
  });
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  while (!events.stopped() && !interruptRequested() && std::chrono::steady_clock::now() < deadline)
    events.run_for(std::chrono::milliseconds(100));
}

tcp::acceptor listenAt(asio::io_context& events, const Options& options) {
  const uint16_t port = options.port.value_or(kDefaultPort);
  try {
    const auto found = tcp::resolver(events).resolve(options.host, std::to_string(port));
    return {events, found.begin()->endpoint()};
  } catch (const boost::system::system_error& error) {
    throw InputError(fmt::format("cannot listen on {}, port {}: {}; --port 0 takes any free one", options.host, port,
                                 error.code().message()));
  }
}

}  // namespace

int serveCommand(const Options& options) {
  const Workdir workdir = Store(withStore(Workdir(options.workdir))).workdir();
  catchInterruptSignals();
  asio::io_context events;
  tcp::acceptor acceptor = listenAt(events, options);
  acceptor.non_blocking(true);
  const tcp::endpoint local = acceptor.local_endpoint();
  const std::string host = local.address().to_string();
  const std::string url = fmt::format("http://{}:{}/", local.address().is_v6() ? "[" + host + "]" : host, local.port());
  const bool isPrivate = local.address().is_loopback();
  if (!isPrivate) fmt::print(stderr, "tensift: whoever reaches this address can read the bugs; there is no login\n");
  if (options.json) {
    printJson({{"url", url}});
  } else {
    fmt::print("Serving {} at {}\nCtrl-C stops it.\n", workdir.root().string(), url);
  }
  std::fflush(stdout);

  std::list<std::future<void>> connections;
  while (!interruptRequested()) {
    connections.remove_if([](auto& one) { return one.wait_for(std::chrono::seconds(0)) == std::future_status::ready; });
    pollfd waiting{connections.size() < kMostConnections ? acceptor.native_handle() : -1, POLLIN, 0};
    if (poll(&waiting, 1, 100) <= 0) continue;
    boost::system::error_code error;
    tcp::socket socket = acceptor.accept(error);
    if (!error)
      connections.push_back(
          std::async(std::launch::async, converse, local.protocol(), socket.release(), workdir, isPrivate));
  }
  return kDone;
}

}  // namespace tensift
