#include "oracle/judge/unpromised.h"

#include <algorithm>

#include "support/json.h"

namespace tensift {

Unpromised withContract(Unpromised unpromised, const Json& contract) {
  constexpr auto kByName = std::to_array<std::pair<std::string_view, bool Unpromised::*>>({
      {"errors", &Unpromised::errors},
      {"strides", &Unpromised::strides},
      {"aliasing", &Unpromised::aliasing},
      {"writes", &Unpromised::writes},
      {"small_numbers", &Unpromised::smallNumbers},
  });
  const Json names = contract.value("unpromised", Json::array());
  for (const auto& [name, flag] : kByName) unpromised.*flag |= std::ranges::count(names, Json(name)) > 0;
  if (contract.contains("precision")) unpromised.precision = parseDType(contract["precision"].get<std::string>());
  return unpromised;
}

std::optional<DType> precisionShownBy(const Json& errors) {
  // In last places. The error of a sum of rounded terms is about a quarter of one, and the next type's an eighth of it.
  constexpr double kLeast = 1.0 / 12;
  constexpr double kMost = 2;
  for (const auto& [given, computed] :
       {std::pair{"float32", DType::BF16}, {"float32", DType::F16}, {"float64", DType::F32}}) {
    const auto fits = [place = lastPlace(computed, 1)](double error) {
      return error > kLeast * place && error < kMost * place;
    };
    const std::vector<double> seen = errors.value(given, std::vector<double>());
    if (!seen.empty() && std::ranges::all_of(seen, fits)) return computed;
  }
  return std::nullopt;
}

}  // namespace tensift
