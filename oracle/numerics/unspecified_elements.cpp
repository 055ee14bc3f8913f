#include "oracle/numerics/unspecified_elements.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "graph/ops/catalogue.h"

namespace tensift {
namespace {

// Of a value's size. No rounding moves it this far, except across a jump or beside a pole.
constexpr double kLeap = 0.125;

// The traits of a factorization. One other pivot moves whole rows, and sampling would not reach them all.
constexpr unsigned kPivots = kJumps | kComposite | kPole | kFiniteOnly;

bool leaps(double from, double to) {
  const bool areWhole = from == std::trunc(from) && to == std::trunc(to) && std::abs(from) < 256;
  return areWhole || std::abs(to - from) > kLeap * std::abs(from);
}

bool isAllNoise(double from, double to) {
  return std::isfinite(to - from) && std::abs(to - from) >= std::abs(from) / 2;
}

Cell anyCell(DType dtype, uint64_t choice, Random& random) {
  const DTypeInfo& type = info(dtype);
  if (isFloat(dtype)) {
    const double some = (8 * random.unit()) - 4;
    const std::array<double, 6> options{NAN, 0, INFINITY, -INFINITY, 1, some};
    return realCell(roundTo(dtype, options[choice % options.size()]));
  }
  const double high = std::min(type.highest, 0x1p62);
  const std::array options{0.0, 1.0, type.lowest, high, std::min(high, 2.0), std::min(high, 127 * random.unit())};
  return static_cast<Cell>(options[choice % options.size()]);
}

}  // namespace

bool UnspecifiedElements::Entry::isUnspecified() const {
  return std::ranges::any_of(states, [](State state) { return state != State::Firm; });
}

void UnspecifiedElements::record(const std::string& key, const Node& node, unsigned traits,
                                 std::vector<Tensor> operands, Tensor value, const std::vector<bool>& undefined) {
  Entry entry{&node,       traits,     std::move(operands), {}, std::vector(value.cells.size(), State::Firm),
              value.cells, value.cells};
  for (size_t i = 0; i < undefined.size(); ++i) entry.states[i] = undefined[i] ? State::Undefined : State::Firm;
  entry.baseline = std::move(value);
  entries_.insert_or_assign(key, std::move(entry));
}

void UnspecifiedElements::compare(const std::string& key, const Tensor& value) {
  const auto found = entries_.find(key);
  if (found == entries_.end()) return;
  Entry& entry = found->second;
  if (value.type != entry.baseline.type) {
    std::ranges::fill(entry.states, State::Undefined);
    return;
  }
  const DType dtype = value.type.dtype;
  for (size_t i = 0; i < value.cells.size(); ++i) {
    const double from = entry.baseline.number(i);
    const double to = value.number(i);
    if (isFloat(dtype) && from != 0 && isAllNoise(from, to)) {
      entry.cancels.resize(value.cells.size());
      entry.cancels[i] = true;
    }
    // Large integers can differ although their doubles do not.
    const bool isSame = isFloat(dtype) ? from == to : value.cells[i] == entry.baseline.cells[i];
    // NaN and the infinities sort to opposite ends, so one that changes sides shifts all that lies between.
    const bool isHarmless = (entry.traits & (kTies | kJumps)) != (kTies | kJumps) || isSameNumber(from, to);
    if (entry.states[i] == State::Undefined || isSame || (!std::isfinite(from) && !std::isfinite(to) && isHarmless))
      continue;
    const bool staysFinite = std::isfinite(from) && std::isfinite(to);
    const bool blowsUp = (entry.traits & kPole) != 0 && std::abs(to - from) > std::abs(from) / 2 && std::abs(from) > 1;
    if (staysFinite && (!isFloat(dtype) || ((entry.traits & kJumps) != 0 && leaps(from, to)))) {
      entry.states[i] = State::Unstable;
      if (to <= toNumber(dtype, entry.lowest[i])) entry.lowest[i] = value.cells[i];
      if (to > toNumber(dtype, entry.highest[i])) entry.highest[i] = value.cells[i];
    } else if (!staysFinite || blowsUp) {
      entry.states[i] = State::Undefined;
    }
  }
  if ((entry.traits & kPivots) == kPivots && isFloat(dtype) && std::ranges::count(entry.states, State::Unstable) > 0)
    std::ranges::fill(entry.states, State::Undefined);
}

void UnspecifiedElements::markUndefined(const std::string& key, const std::vector<bool>& undefined) {
  const auto found = entries_.find(key);
  if (found == entries_.end() || undefined.size() != found->second.states.size()) return;
  for (size_t i = 0; i < undefined.size(); ++i) {
    if (undefined[i]) found->second.states[i] = State::Undefined;
  }
}

bool UnspecifiedElements::zeroWhatCancels(const std::string& key, Tensor& value) const {
  const auto found = entries_.find(key);
  if (found == entries_.end() || value.type != found->second.baseline.type) return false;
  const std::vector<bool>& cancels = found->second.cancels;
  bool hasChanged = false;
  for (size_t i = 0; i < value.cells.size(); ++i) {
    const double from = found->second.baseline.number(i);
    if (!isAllNoise(from, value.number(i)) && (cancels.empty() || !cancels[i])) continue;
    value.cells[i] = realCell(0);
    hasChanged |= from != 0;
  }
  return hasChanged;
}

void UnspecifiedElements::noteWhatCancels(const std::string& key, const Tensor& wide) {
  const auto found = entries_.find(key);
  if (found == entries_.end() || wide.cells.size() != found->second.baseline.cells.size()) return;
  Entry& entry = found->second;
  if (isFloat(wide.type.dtype)) entry.wide = wide.cells;
  entry.cancels.resize(wide.cells.size());
  for (size_t i = 0; i < wide.cells.size(); ++i) {
    const double from = entry.baseline.number(i);
    if (from != 0 && std::abs(wide.number(i)) < std::abs(from) / 2) entry.cancels[i] = true;
  }
}

void UnspecifiedElements::takeFloat64(const std::string& key, Tensor& value) const {
  const auto found = entries_.find(key);
  if (found == entries_.end() || found->second.wide.size() != value.cells.size()) return;
  for (size_t i = 0; i < value.cells.size(); ++i)
    value.cells[i] = realCell(roundTo(value.type.dtype, asReal(found->second.wide[i])));
}

void UnspecifiedElements::repeatBaseline(const std::string& key, Tensor& value) const {
  const auto found = entries_.find(key);
  if (found == entries_.end() || value.cells.size() != found->second.baseline.cells.size()) return;
  if (isFloat(value.type.dtype) == isFloat(found->second.baseline.type.dtype))
    value.cells = found->second.baseline.cells;
}

void UnspecifiedElements::spread(const std::string& key, const std::vector<Tensor>& operands, bool isPointwise) {
  const auto found = entries_.find(key);
  if (found == entries_.end()) return;
  Entry& entry = found->second;
  for (size_t k = 0; k < operands.size(); ++k) {
    const std::vector<Cell>& before = entry.operands[k].cells;
    const std::vector<Cell>& now = operands[k].cells;
    if (before == now) continue;
    const bool isAligned = isPointwise && before.size() == entry.states.size() && now.size() == before.size();
    for (size_t i = 0; i < entry.states.size(); ++i) {
      if (!isAligned || before[i] != now[i]) entry.states[i] = State::Undefined;
    }
  }
}

bool UnspecifiedElements::givesHalves(const Node& node) const {
  return std::ranges::any_of(
      entries_, [&](const auto& item) { return item.second.node == &node && isHalf(item.second.baseline.type.dtype); });
}

bool UnspecifiedElements::isUnspecified(const Node& node) const {
  return std::ranges::any_of(
      entries_, [&](const auto& item) { return item.second.node == &node && item.second.isUnspecified(); });
}

bool UnspecifiedElements::isUnspecified(const std::string& key) const {
  return entries_.contains(key) && entries_.at(key).isUnspecified();
}

bool UnspecifiedElements::hasUndefined(const std::string& key) const {
  return entries_.contains(key) && std::ranges::count(entries_.at(key).states, State::Undefined) > 0;
}

void UnspecifiedElements::scramble(const std::string& key, Tensor& value, uint64_t round, Random& random) const {
  constexpr uint64_t kRoundsInStep = 6;
  const Entry& entry = entries_.at(key);
  if (value.type != entry.baseline.type) return;
  for (size_t i = 0; i < value.cells.size(); ++i) {
    const uint64_t choice = round < kRoundsInStep ? round : random.bits();
    // What a scrambled operand has changed may lie beyond the extremes that were seen.
    if (entry.states[i] == State::Unstable && value.cells[i] == entry.baseline.cells[i]) {
      value.cells[i] = choice % 2 == 0 ? entry.lowest[i] : entry.highest[i];
    }
    if (entry.states[i] == State::Undefined) value.cells[i] = anyCell(value.type.dtype, choice, random);
  }
}

}  // namespace tensift
