#include "capture/python_values.h"

#include <boost/regex.hpp>
#include <cmath>
#include "oracle/judge/tolerances.h"

namespace tensift {
namespace {

// Such as the lines of a log.
std::optional<double> betweenTexts(const std::string& eager, const std::string& compiled, DType precision) {
  static const boost::regex kDecimal(R"(-?\d+\.(\d+)(?:e([-+]?\d{1,3}))?)");
  if (boost::regex_replace(eager, kDecimal, "0.0") != boost::regex_replace(compiled, kDecimal, "0.0")) return {};
  const auto numberIn = [](const boost::ssub_match& digits) { return std::strtod(digits.str().c_str(), nullptr); };
  double largest = 0;
  boost::sregex_iterator got(compiled.begin(), compiled.end(), kDecimal);
  for (boost::sregex_iterator want(eager.begin(), eager.end(), kDecimal), end; want != end; ++want, ++got) {
    const double lastDigit = std::pow(10, numberIn((*want)[2]) - static_cast<double>((*want)[1].length()));
    const auto share = roundingBetweenNumbers(numberIn((*want)[0]), numberIn((*got)[0]), precision, 1.5 * lastDigit);
    if (!share) return {};
    largest = std::max(largest, *share);
  }
  return largest;
}

}  // namespace

std::optional<double> roundingBetween(const Json& eager, const Json& compiled, DType precision) {
  if (eager.is_number() && compiled.is_number()) return roundingBetweenNumbers(eager, compiled, precision);
  const auto isText = [](const Json& value) { return value.is_string() && value.get<std::string>().starts_with('\''); };
  return isText(eager) && isText(compiled) ? betweenTexts(eager, compiled, precision) : std::nullopt;
}

}  // namespace tensift
