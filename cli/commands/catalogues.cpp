// ops and faults: the commands that print a built-in table.

#include <fmt/ranges.h>

#include "cli/choose.h"
#include "cli/commands/commands.h"
#include "cli/output.h"
#include "compiler/compiler.h"
#include "graph/ops/catalogue.h"

namespace tensift {
namespace {

// In the order of Domain.
constexpr auto kDomainNames = std::to_array<std::string_view>({"any", "numeric", "float", "integral", "complex"});

// As JSON, or as a table with a column for each field.
int printRecords(const Document& records, bool asJson) {
  if (asJson) {
    printJson(records);
    return kDone;
  }
  std::vector<std::vector<std::string>> rows(1);
  for (const auto& field : records.front().items()) {
    std::string& heading = rows[0].emplace_back(field.key());
    std::ranges::transform(heading, heading.begin(), [](unsigned char c) { return std::toupper(c); });
  }
  for (const Document& record : records) {
    std::vector<std::string>& row = rows.emplace_back();
    for (const Document& value : record) {
      row.push_back(value.is_array() ? fmt::to_string(fmt::join(value.get<std::vector<std::string>>(), ", "))
                                     : value.get<std::string>());
    }
  }
  printTable(rows);
  return kDone;
}

// What share of Inductor's own tables the generated programs arrive at.
Document measureReach(Options options) {
  options.target = pythonTarget();
  SupervisedTarget target(chooseTargets(options, false).front());
  fmt::print(stderr, "tensift: asking Inductor what it lowers and decomposes\n");
  const OperatorTables tables = target.operatorTables();
  Document reach{{"operators", catalogue().size()}};
  for (const char* name : {"lowerings", "decompositions"}) {
    std::vector<std::string> missing;
    std::ranges::set_difference(tables.at(name), tables.at("reached"), std::back_inserter(missing));
    reach[name] = {
        {"count", tables.at(name).size()}, {"reached", tables.at(name).size() - missing.size()}, {"missing", missing}};
  }
  reach["reached"] = tables.at("reached");
  return reach;
}

void printReach(const Document& reach, bool namesTheMissing) {
  fmt::print("{} operators. With their expansions and gradients they reach\n", catalogue().size());
  for (const char* name : {"lowerings", "decompositions"}) {
    const int reached = reach[name]["reached"];
    const int count = reach[name]["count"];
    fmt::print("  {} of Inductor's {} {} ({:.0f}%)\n", reached, count, name, 100.0 * reached / std::max(count, 1));
    if (namesTheMissing)
      fmt::print("  but not: {}\n", fmt::join(reach[name]["missing"].get<std::vector<std::string>>(), " "));
  }
}

}  // namespace

int opsCommand(const Options& options) {
  if (options.reach) {
    const Document reach = measureReach(options);
    options.json ? printJson(reach) : printReach(reach, true);
    return kDone;
  }
  Document records;
  for (const Operator& op : catalogue()) {
    records.push_back({{"name", op.name},
                       {"python", fmt::format("{}{}", op.pythonNamespace == kMethod ? "Tensor" : "", op.python())},
                       {"family", op.family},
                       {"dtypes", kDomainNames[static_cast<size_t>(op.domain)]},
                       {"builtin", compiler::hasRuleFor(op.name) ? "compiled" : "opaque"},
                       {"traits", traitNames(op.traits)}});
  }
  printRecords(records, options.json);
  if (options.json) return kDone;
  fmt::print("\n");
  std::fflush(stdout);
  printReach(measureReach(options), false);
  return kDone;
}

int faultsCommand(const Options& options) {
  Document records;
  for (const compiler::FaultInfo& fault : compiler::allFaults()) {
    records.push_back(
        {{"name", fault.name}, {"pass", fault.pass}, {"symptom", fault.symptom}, {"description", fault.description}});
  }
  return printRecords(records, options.json);
}

}  // namespace tensift
