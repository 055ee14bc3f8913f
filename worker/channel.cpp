#include "worker/channel.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>

namespace tensift {

Channel::~Channel() { close(descriptor_); }

void Channel::send(const Json& message) const {
  const std::string line = dumpJson(message) + "\n";
  for (std::string_view rest = line; !rest.empty();) {
    const ssize_t sent = ::send(descriptor_, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return;
    if (sent > 0) rest.remove_prefix(sent);
  }
}

std::optional<Json> Channel::receive(std::chrono::milliseconds patience) {
  size_t end = pending_.find('\n');
  while (end == std::string::npos) {
    pollfd readable{descriptor_, POLLIN, 0};
    if (closed_ || poll(&readable, 1, static_cast<int>(patience.count())) <= 0) return std::nullopt;
    std::array<char, 1 << 16> chunk;
    const ssize_t received = read(descriptor_, chunk.data(), chunk.size());
    closed_ = received == 0 || (received < 0 && errno != EINTR);
    if (received <= 0) continue;
    pending_.append(chunk.data(), received);
    end = pending_.find('\n', pending_.size() - received);
  }
  Json message = Json::parse(pending_.begin(), pending_.begin() + end);
  pending_.erase(0, end + 1);
  return message;
}

std::optional<Json> Channel::receive() {
  while (true) {
    if (auto message = receive(std::chrono::minutes(1)); message || closed_) return message;
  }
}

}  // namespace tensift
