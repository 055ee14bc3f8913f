#include "graph/ir/ordinary.h"

#include <algorithm>
#include <cmath>
#include "graph/ir/edit.h"

namespace tensift {
namespace {

constexpr double kSmallestOrdinary = 1e-20;

bool isCommon(DType dtype) {
  using enum DType;
  return std::ranges::count(std::array{Bool, U8, I8, I32, I64, F16, BF16, F32, F64}, dtype) > 0;
}

DType commonKinOf(DType dtype) { return isCommon(dtype) ? dtype : isFloat(dtype) ? DType::F32 : DType::I64; }

std::string_view edgeCaseIn(double value) {
  if (!std::isfinite(value)) return "a NaN or an infinity";
  const double size = std::abs(value);
  return size > kLargestOrdinary || (size > 0 && size < kSmallestOrdinary) ? "an extreme value" : "";
}

std::string edgeCaseIn(const Input& input) {
  const DType dtype = input.type.dtype;
  if (!isCommon(dtype)) return "the dtype " + std::string(info(dtype).torchName);
  if (elementCount(input.type.shape) == 0) return "an empty tensor";
  std::vector<double> values;
  for (const Cell cell : input.values ? *input.values : input.specials) values.push_back(toNumber(dtype, cell));
  if (input.range && !input.values) values.insert(values.end(), {input.range->first, input.range->second});
  const auto edge = std::ranges::find_if(values, [](double value) { return !edgeCaseIn(value).empty(); });
  return edge == values.end() ? "" : std::string(edgeCaseIn(*edge));
}

// An integer may well be a large size, and a mask is often filled with -inf.
std::string edgeCaseIn(const Arg& leaf) {
  if (const auto* dtype = leaf.as<DType>())
    return isCommon(*dtype) ? "" : "the dtype " + std::string(info(*dtype).torchName);
  if (const auto* real = leaf.as<double>()) return *real == -INFINITY ? "" : std::string(edgeCaseIn(*real));
  const auto* integer = leaf.as<int64_t>();
  return integer != nullptr && *integer != INT64_MAX && (*integer >= INT32_MAX || *integer <= INT32_MIN)
             ? "an extreme value"
             : "";
}

template <typename GraphType, typename Visit>
void forEachArgument(GraphType& graph, const Visit& visit) {
  for (auto& node : graph.nodes) {
    for (auto& named : node.args) forEachLeaf(named.arg, visit);
  }
}

}  // namespace

std::string edgeCaseIn(const Graph& graph) {
  std::string found;
  const auto look = [&](const auto& part) {
    if (found.empty()) found = edgeCaseIn(part);
  };
  forEachInput(graph, look);
  forEachArgument(graph, look);
  return found;
}

Graph withOrdinaryInputs(Graph graph) {
  forEachInput(graph, [](Input& input) {
    if (edgeCaseIn(input).empty()) return;
    if (input.isNumber) {
      input = numberInput(input.name, isFloat(input.type.dtype) ? Arg{2.0} : Arg{int64_t{2}});
      return;
    }
    Input plain{input.name, {commonKinOf(input.type.dtype), input.type.shape}, input.seed};
    std::ranges::replace(plain.type.shape, 0, 2);
    if (plain.type.shape == input.type.shape) plain.strides = input.strides;
    for (const InputFlag& flag : kInputFlags) plain.*flag.isSet = input.*flag.isSet;
    plain.dynamicDims = input.dynamicDims;
    input = std::move(plain);
  });
  forEachArgument(graph, [](Arg& leaf) {
    if (edgeCaseIn(leaf).empty()) return;
    leaf = leaf.is<DType>() ? Arg{commonKinOf(*leaf.as<DType>())} : leaf.is<double>() ? Arg{2.0} : Arg{int64_t{2}};
  });
  return graph;
}

}  // namespace tensift
