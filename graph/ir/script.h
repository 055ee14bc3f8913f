#pragma once

#include <map>
#include <string>
#include <vector>

namespace tensift {

// A Python program that uses torch.compile, with what it needs of the place that it came from.
struct Script {
  std::string source;
  // The file that it was read from, beside which it finds its modules. Empty for standard input.
  std::string origin{};
  std::string directory{};
  std::vector<std::string> arguments{};
  // For one that a generator has written: the templates that its bug needs, in order of their names.
  std::vector<std::string> constructs{};
  // The operators of its failing call.
  std::vector<std::string> operators{};
  // Once it is minimal: its methods, library names and kinds of syntax, in order.
  std::vector<std::string> uses{};
  // The files that its failing run has read, each with a digest.
  std::map<std::string, std::string> data{};
  // It still has a user's own names and strings, so it stays out of reports and pages.
  bool isPrivate = false;
  // Once it has neutral ones: its source as it was before.
  std::string privateSource{};
};

}  // namespace tensift
