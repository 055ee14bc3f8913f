#include "graph/ops/catalogue.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/unordered/unordered_flat_map.hpp>

#include "graph/ops/catalogue_rows.h"

namespace tensift {
namespace {

constexpr auto kTraitNames = std::to_array<std::pair<Trait, std::string_view>>({
    {kRounds, "rounds"},
    {kComposite, "composite"},
    {kJumps, "jumps"},
    {kPole, "pole"},
    {kEitherZero, "either-zero"},
    {kCasts, "casts"},
    {kUnspecified, "unspecified"},
    {kFiniteOnly, "finite-only"},
    {kTies, "ties"},
    {kRandom, "random"},
    {kScatters, "scatters"},
    {kSearches, "searches"},
    {kReadsBits, "reads-bits"},
    {kReadsStorage, "reads-storage"},
    {kHidesAlias, "hides-alias"},
    {kProportional, "proportional"},
    {kNormalizes, "normalizes"},
    {kWraps, "wraps"},
    {kIndicesOnly, "indices-only"},
    {kNanLowest, "nan-lowest"},
    {kNanUnranked, "nan-unranked"},
    {kCountsTies, "counts-ties"},
    {kMultiplies, "multiplies"},
    {kLapack, "lapack"},
    {kPairsKeys, "pairs-keys"},
    {kWholeExponent, "whole-exponent"},
    {kOverflowsEarly, "overflows-early"},
});

// Arguments that give an operator more to do, whichever it is.
constexpr auto kTraitsByKeyword = std::to_array<std::pair<std::string_view, unsigned>>({
    // A product inside, which may or may not be rounded on its own.
    {"alpha", kComposite | kProportional},
    {"decimals", kComposite},
    {"rounding_mode", kJumps | kWraps},
    {"dtype", kCasts},
    {"out", kCasts},
});

// The same for the reductions that are chosen by name.
constexpr auto kTraitsByString = std::to_array<std::pair<std::string_view, unsigned>>({
    {"prod", kMultiplies},
    {"multiply", kMultiplies},
});

}  // namespace

const Param* Operator::primaryOperand() const {
  const auto found = std::ranges::find_if(params, &Param::takesTensors);
  return found == params.end() ? nullptr : &*found;
}

std::string Operator::python() const {
  if (!pythonNamespace.ends_with('.')) return std::string(pythonNamespace);
  std::string spelling = fmt::format("{}{}", pythonNamespace, name);
  for (const std::string_view module : {"torch.special_", "torch.linalg_", "torch.fft_"}) {
    if (spelling.starts_with(module)) spelling[module.size() - 1] = '.';
  }
  return spelling;
}

bool Operator::accumulates() const { return family == "reduction" || family == "scan"; }

bool Operator::isPointwise() const {
  static const std::vector<Family> kFamilies = pointwiseFamilies();
  return std::ranges::count(kFamilies, family, &Family::name) > 0;
}

std::span<const Operator> catalogue() {
  static const auto kRows = [] {
    std::vector<Operator> rows;
    for (const auto families :
         {pointwiseFamilies, reductionFamilies, movementFamilies, networkFamilies, algebraFamilies}) {
      for (Family& family : families()) {
        for (Operator& row : family.rows) rows.emplace_back(std::move(row)).family = family.name;
      }
    }
    return rows;
  }();
  return kRows;
}

const Operator* findOperator(std::string_view name) {
  static const auto kByName = [] {
    boost::unordered_flat_map<std::string_view, const Operator*> index;
    for (const Operator& row : catalogue()) index[row.name] = &row;
    return index;
  }();
  name = name.substr(0, name.find('.'));
  if (name.ends_with('_')) name.remove_suffix(1);
  const auto found = kByName.find(name);
  return found == kByName.end() ? nullptr : found->second;
}

bool onlyViews(const Node& node) {
  const Operator* row = findOperator(node.op);
  return row != nullptr && row->family == "view";
}

const Param* paramOf(const Node& node, const NamedArg& argument) {
  const Operator* row = findOperator(node.op);
  if (row == nullptr) return nullptr;
  const auto position = std::min(&argument - node.args.data(), std::ssize(row->params));
  const auto found = argument.keyword.empty() ? row->params.begin() + position
                                              : std::ranges::find(row->params, argument.keyword, &Param::keyword);
  return found != row->params.end() && found->keyword == argument.keyword ? &*found : nullptr;
}

unsigned traitsOf(const Node& node) {
  const Operator* row = findOperator(node.op);
  unsigned traits = row != nullptr ? row->traits : kComposite | kPole | kCasts | kPairsKeys;
  // ATen names all that hands out uninitialised memory this way.
  for (const std::string_view prefix : {"empty", "new_empty", "resize"}) {
    if (row == nullptr && node.op.starts_with(prefix)) traits = kUnspecified;
  }
  for (const NamedArg& named : node.args) {
    if (named.arg.is<DType>() && node.baseName() == "view") traits |= findOperator("view_copy")->traits;
    const auto* word = named.arg.as<std::string>();
    for (const auto& [text, more] : kTraitsByString) traits |= word != nullptr && *word == text ? more : kExact;
  }
  if (node.args.empty() || node.args.back().keyword.empty()) return traits;
  for (const auto& [keyword, more] : kTraitsByKeyword) {
    if (const Arg* arg = node.keyword(keyword); arg != nullptr && !arg->is<None>()) traits |= more;
  }
  return traits;
}

std::vector<std::string> traitNames(unsigned traits) {
  std::vector<std::string> names;
  for (const auto& [trait, name] : kTraitNames) {
    if ((traits & trait) != 0) names.emplace_back(name);
  }
  return names;
}

bool admits(Domain domain, DType dtype) {
  switch (domain) {
    case Domain::Any: return true;
    case Domain::Numeric: return dtype != DType::Bool;
    case Domain::Float: return isFloat(dtype);
    case Domain::Integral: return !isFloat(dtype);
    case Domain::Complex: return isComplex(dtype);
  }
  return false;
}

}  // namespace tensift
