#include "reports/dashboard/picture.h"

#include <fmt/ranges.h>

#include <set>

#include "graph/text/text.h"
#include "support/text.h"

namespace tensift {
namespace {

// In pixels. The font is monospaced.
constexpr int kCharacter = 8;
constexpr int kPadding = 12;
constexpr int kBoxHeight = 46;
constexpr int kRow = 72;
constexpr int kGap = 64;
constexpr int kArcPerRow = 14;
constexpr int kWidestArc = 160;
constexpr size_t kLongestLine = 46;

struct Box {
  std::string kind;
  std::string title;
  std::string detail;
  int y = 0;

  bool isInput() const { return kind == "input"; }
};

std::string detailOf(const Input& input) {
  std::string text = input.isNumber ? "a Python number" : formatType(input.type);
  if (input.strides) text += fmt::format(" strides {}", *input.strides);
  if (!input.shares.empty()) text += " in " + input.shares;
  if (!input.dynamicDims.empty()) text += " dynamic";
  for (const InputFlag& flag : kInputFlags) text += input.*flag.isSet ? fmt::format(" {}", flag.name) : "";
  return text;
}

// As the graph's text has them.
std::string argumentsOf(const Node& node) {
  Graph alone;
  alone.nodes = {node};
  const std::string text = printGraph(alone);
  const size_t start = text.find('(') + 1;
  return text.substr(start, text.rfind(')') - start);
}

class Layout {
 public:
  explicit Layout(const Graph& graph) : graph_(graph) {
    for (const Node& node : graph.nodes) {
      add({"operator", fmt::format("{} = {}", fmt::join(node.results, ", "), node.op), argumentsOf(node)},
          node.operands());
      for (const std::string& result : node.results) boxOf_[result] = boxes_.size() - 1;
    }
    add({"output", graph.backward ? "return, then backward" : "return", fmt::to_string(fmt::join(graph.outputs, ", "))},
        graph.outputs);
  }

  Json picture() const {
    const int left = widthOf(true);
    const int x = left == 0 ? 0 : left + kGap;
    const int width = widthOf(false);
    Json boxes = Json::array();
    for (const Box& box : boxes_) {
      boxes.push_back({{"kind", box.kind},
                       {"title", abbreviate(box.title, kLongestLine)},
                       {"detail", abbreviate(box.detail, kLongestLine)},
                       {"x", box.isInput() ? 0 : x},
                       {"y", box.y},
                       {"width", box.isInput() ? left : width}});
    }
    Json arrows = Json::array();
    int widestArc = 0;
    for (const auto& [from, to] : arrows_) {
      const int start = boxes_[from].y + (kBoxHeight / 2);
      const int end = boxes_[to].y + (kBoxHeight / 2);
      if (boxes_[from].isInput()) {
        arrows.push_back(fmt::format("M{0},{1} C{2},{1} {2},{3} {4},{3}", left, start, left + (kGap / 2), end, x));
      } else if (std::all_of(boxes_.begin() + from + 1, boxes_.begin() + to, std::mem_fn(&Box::isInput))) {
        arrows.push_back(fmt::format("M{},{} V{}", x + (width / 2), boxes_[from].y + kBoxHeight, boxes_[to].y));
      } else {
        const int arc = std::min((2 * kPadding) + (kArcPerRow * (end - start) / kRow), kWidestArc);
        widestArc = std::max(widestArc, arc);
        arrows.push_back(fmt::format("M{0},{1} C{2},{1} {2},{3} {0},{3}", x + width, start, x + width + arc, end));
      }
    }
    return {{"boxes", boxes},
            {"arrows", arrows},
            {"box_height", kBoxHeight},
            {"width", x + width + widestArc},
            {"height", bottom_ - kRow + kBoxHeight}};
  }

 private:
  void add(Box box, const std::vector<std::string>& operands) {
    const int top = bottom_;
    for (const std::string& name : operands) {
      const auto input = std::ranges::find(graph_.inputs, name, &Input::name);
      if (input == graph_.inputs.end() || !boxOf_.emplace(name, boxes_.size()).second) continue;
      boxes_.push_back({"input", name, detailOf(*input), bottom_});
      bottom_ += kRow;
    }
    bottom_ = std::max(bottom_, top + kRow);
    box.y = (top + bottom_ - kRow) / 2;
    for (const std::string& name : operands) {
      if (boxOf_.contains(name)) arrows_.emplace(boxOf_[name], boxes_.size());
    }
    boxes_.push_back(std::move(box));
  }

  int widthOf(bool ofInputs) const {
    int width = 0;
    for (const Box& box : boxes_) {
      const size_t length = std::min(std::max(box.title.size(), box.detail.size()), kLongestLine);
      if (box.isInput() == ofInputs) width = std::max<int>(width, (kCharacter * length) + (2L * kPadding));
    }
    return width;
  }

  const Graph& graph_;
  std::vector<Box> boxes_;
  std::map<std::string, size_t> boxOf_;
  std::set<std::pair<size_t, size_t>> arrows_;
  int bottom_ = 0;
};

}  // namespace

Json pictureOf(const Graph& graph) { return Layout(graph).picture(); }

}  // namespace tensift
