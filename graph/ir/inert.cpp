#include "graph/ir/inert.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/regex.hpp>

namespace tensift {
namespace {

// All of ATen's that take the name of a file, or print.
constexpr auto kOperatorsWithEffects = std::to_array<std::string_view>({"from_file", "save", "_print", "warn"});

// Any other text may be a path, a command or code.
bool choosesAmongWords(const std::string& option) {
  static const boost::regex kChoice(
      R"((.*[._])?(mode|backends|search_space|choice|constraint|policy|timing|names|flag|mark_as|passes))"
      R"(|memory_pool|cpu_backend|cuda_backend|numerics|dynamo\.numpy_default_\w+)");
  return boost::regex_match(option, kChoice);
}

// These write files, start programs or call servers, also when they are only switched on.
bool reachesOutside(const std::string& option) {
  static const boost::regex kOutside(
      R"((^|[._])(debug$|debug_(dir|fusion)|trace\.|aot_inductor\.|dump|save_|repro_|remote|upload|c?profil|record_enabled|cxx))"
      R"(|[._](dir|path|file|file_name)$)");
  return boost::regex_search(option, kOutside);
}

}  // namespace

std::string harmIn(const Node& node) {
  if (std::ranges::count(kOperatorsWithEffects, node.baseName()) > 0)
    return fmt::format("a graph may only compute, and '{}' uses a file", node.baseName());
  // In Python, the name is a path of attributes.
  const std::string_view overload = std::string_view(node.op).substr(node.baseName().size());
  const bool leadsAway = std::ranges::count(overload, '.') > 1 || (overload.starts_with(".__") && !node.isCustom());
  return leadsAway ? fmt::format("unknown operator '{}'", node.op) : "";
}

std::string harmIn(const NamedArg& option) {
  static const boost::regex kWords(R"([\w,-]*)");
  bool isHarmful = reachesOutside(option.keyword);
  forEachLeaf(option.arg, [&](const Arg& leaf) {
    const auto* text = leaf.as<std::string>();
    isHarmful |= text != nullptr && !(choosesAmongWords(option.keyword) && boost::regex_match(*text, kWords));
  });
  if (!isHarmful) return "";
  return fmt::format(
      "a graph may only compute, and the option '{}' could write files or start programs; set it in the environment, "
      "or in a module for --import",
      option.keyword);
}

}  // namespace tensift
