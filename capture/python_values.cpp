#include "capture/python_values.h"

#include <boost/regex.hpp>
#include <cmath>

namespace tensift {
namespace {

// A float that was taken out of a tensor has the errors of the whole computation behind it.
double toleranceFor(DType precision) { return 3 * std::sqrt(lastPlace(precision, 1)); }

std::optional<double> betweenNumbers(double eager, double compiled, DType precision, double lastDigit = 0) {
  const double distance = std::abs(eager - compiled);
  const double floor = precision == DType::F64 ? toleranceFor(precision) : 1;
  const double scale = std::max(floor, std::abs(eager));
  return distance <= (toleranceFor(precision) * scale) + lastDigit ? std::optional(distance / scale) : std::nullopt;
}

// Such as the lines of a log.
std::optional<double> betweenTexts(const std::string& eager, const std::string& compiled, DType precision) {
  static const boost::regex kDecimal(R"(-?\d+\.(\d+)(?:e([-+]?\d{1,3}))?)");
  if (boost::regex_replace(eager, kDecimal, "0.0") != boost::regex_replace(compiled, kDecimal, "0.0")) return {};
  const auto numberIn = [](const boost::ssub_match& digits) { return std::strtod(digits.str().c_str(), nullptr); };
  double largest = 0;
  boost::sregex_iterator got(compiled.begin(), compiled.end(), kDecimal);
  for (boost::sregex_iterator want(eager.begin(), eager.end(), kDecimal), end; want != end; ++want, ++got) {
    const double lastDigit = std::pow(10, numberIn((*want)[2]) - static_cast<double>((*want)[1].length()));
    const auto share = betweenNumbers(numberIn((*want)[0]), numberIn((*got)[0]), precision, 1.5 * lastDigit);
    if (!share) return {};
    largest = std::max(largest, *share);
  }
  return largest;
}

}  // namespace

std::optional<double> roundingBetween(const Json& eager, const Json& compiled, DType precision) {
  if (eager.is_number() && compiled.is_number()) return betweenNumbers(eager, compiled, precision);
  const auto isText = [](const Json& value) { return value.is_string() && value.get<std::string>().starts_with('\''); };
  return isText(eager) && isText(compiled) ? betweenTexts(eager, compiled, precision) : std::nullopt;
}

}  // namespace tensift
