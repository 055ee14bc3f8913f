#include "outcome/bisection.h"

#include <ranges>

namespace tensift {

std::string Variant::result() const {
  if (failsAlike) return "fails";
  if (Outcome{verdict}.isBug()) return "another " + std::string(nameOf(verdict));
  return verdict == Verdict::Ok ? "passes" : std::string(nameOf(verdict));
}

std::string Bisection::spelledWorkaround() const {
  const bool standsAlone = workaround.empty() || workaround.starts_with("--") || workaround.starts_with("torch.");
  return standsAlone ? workaround : "torch.compile(..., " + workaround + ")";
}

std::string Bisection::firstBad() const {
  const auto bad = std::ranges::find_if(releases, &Variant::failsAlike);
  return bad == releases.end() ? "" : bad->name;
}

std::string Bisection::firstFixed() const {
  std::string fixed;
  for (const Variant& release : releases | std::views::reverse) {
    if (release.failsAlike) return fixed;
    if (!Outcome{release.verdict}.isBug()) fixed = release.name;
  }
  return "";
}

}  // namespace tensift
