#include "support/release.h"

#include <algorithm>
#include <array>
#include <boost/regex.hpp>

namespace tensift {
namespace {

std::array<int64_t, 5> keyOf(const std::string& release) {
  static const boost::regex kVersion(
      R"(^(\d{1,9})(?:\.(\d{1,9}))?(?:\.(\d{1,9}))?(?:[-.]?(dev|a|b|rc|post)(\d{0,18}))?)");
  constexpr auto kPhases = std::to_array<std::string_view>({"dev", "a", "b", "rc", "", "post"});
  boost::smatch parts;
  if (!boost::regex_search(release, parts, kVersion)) return {};
  const auto number = [&](int part) -> int64_t { return std::stoll("0" + parts[part].str()); };
  return {number(1), number(2), number(3), std::ranges::find(kPhases, parts[4].str()) - kPhases.begin(), number(5)};
}

}  // namespace

bool isOlderRelease(const std::string& a, const std::string& b) { return keyOf(a) < keyOf(b); }

}  // namespace tensift
