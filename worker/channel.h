#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "support/json.h"

namespace tensift {

// The descriptor on which a worker finds its end of the channel.
constexpr int kChannelDescriptor = 3;

// One end of a socket that carries one JSON value a line.
class Channel {
 public:
  explicit Channel(int descriptor) : descriptor_(descriptor) {}
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel();

  // Sends nothing if the other end is gone; the next receive will tell.
  void send(const Json& message) const;
  // Nothing if no whole message has come in time, or if the other end is gone.
  std::optional<Json> receive(std::chrono::milliseconds patience);
  // Nothing only if the other end is gone.
  std::optional<Json> receive();
  bool isClosed() const { return closed_; }

 private:
  int descriptor_;
  std::string pending_;
  bool closed_ = false;
};

}  // namespace tensift
