#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/faults.h"

namespace tensift::compiler {

// The passes that can be switched off, in their order. Without `decompose` every operator is an opaque call, without
// `functionalize` a program that writes is declined, and without `guards` every call is compiled anew.
std::span<const std::string_view> optionalPasses();

struct Settings {
  FaultSet faults{};
  std::vector<std::string> without{};
  // How many rewrites one compilation may make. With any number the program stays correct, so the least that breaks it
  // shows the rewrite at fault.
  size_t fuel = SIZE_MAX;
  // Asks for one more result after the gradients: how far from them another right backward pass may be.
  bool givesLeeway = false;
  // Hears the name of each pass as it starts.
  std::function<void(std::string_view pass)> onPass{};
  // Gets the IR after each pass.
  std::function<void(std::string_view pass, const std::string& ir)> onDump{};

  bool skips(std::string_view pass) const;
};

struct Rewrite {
  std::string_view pass;
  std::string_view name;
};

// What the passes of one compilation share.
class Context {
 public:
  explicit Context(const Settings& settings) : settings_(settings) {}

  void enter(std::string_view pass);
  bool isSwitchedOff(std::string_view pass) const { return settings_.skips(pass); }
  bool hasFuel() const { return !isSkipping_ && rewrites_.size() < settings_.fuel; }
  bool planted(Fault fault) const { return settings_.faults.has(fault); }

  // The last condition of every rewrite that a program can do without.
  bool rewrites(std::string_view name) {
    if (!hasFuel()) return false;
    rewrites_.push_back({pass_, name});
    return true;
  }
  const std::vector<Rewrite>& history() const { return rewrites_; }

 private:
  const Settings& settings_;
  std::string_view pass_;
  bool isSkipping_ = false;
  std::vector<Rewrite> rewrites_;
};

}  // namespace tensift::compiler
