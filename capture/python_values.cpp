#include "capture/python_values.h"

#include <boost/regex.hpp>
#include <cmath>

namespace tensift {
namespace {

// A float, or a text such as the lines of a log, taken apart into its numbers and the rest.
struct Numbers {
  std::string rest;
  std::vector<double> values{};
  std::vector<double> lastDigits{};
};

Numbers numbersIn(const Json& description) {
  static const boost::regex kDecimal(R"(-?\d+\.(\d+)(?:e([-+]?\d{1,3}))?)");
  if (description.is_number()) return {"", {description.get<double>()}, {0}};
  const std::string text = description;
  if (!text.starts_with('\'')) return {text};
  const auto parse = [](const boost::ssub_match& digits) { return std::strtod(digits.str().c_str(), nullptr); };
  Numbers numbers{boost::regex_replace(text, kDecimal, "0.0")};
  for (boost::sregex_iterator match(text.begin(), text.end(), kDecimal), end; match != end; ++match) {
    numbers.values.push_back(parse((*match)[0]));
    numbers.lastDigits.push_back(std::pow(10, parse((*match)[2]) - static_cast<double>((*match)[1].length())));
  }
  return numbers;
}

bool haveOneForm(const Numbers& a, const Numbers& b) { return a.rest == b.rest && a.values.size() == b.values.size(); }

}  // namespace

WeighedValue weighValue(const Json& told, DType precision) {
  const Numbers eager = numbersIn(told.at("eager"));
  const Numbers compiled = numbersIn(told.at("compiled"));
  if (!haveOneForm(eager, compiled)) return {};
  std::vector<Numbers> shaken;
  std::ranges::transform(told.value("shaken", Json::array()), std::back_inserter(shaken), numbersIn);
  WeighedValue weighed{.difference = Difference::Rounding, .isNumeric = true};
  for (size_t i = 0; i < eager.values.size(); ++i) {
    Number number{.eager = eager.values[i], .compiled = compiled.values[i], .lastDigit = 1.5 * eager.lastDigits[i]};
    for (const Numbers& run : shaken) {
      const double moved = haveOneForm(eager, run) ? std::abs(run.values[i] - number.eager) : 0;
      number.noise = std::max(number.noise.value_or(0), moved);
    }
    const double distance = std::abs(number.eager - number.compiled);
    weighed.difference = std::max(weighed.difference, weighDifference(number, precision));
    weighed.share = std::max(weighed.share, distance / std::max(std::abs(number.eager), 1.0));
  }
  return weighed;
}

}  // namespace tensift
