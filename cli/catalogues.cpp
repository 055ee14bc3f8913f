// ops and faults: the commands that print a built-in table.

#include <fmt/ranges.h>

#include "cli/commands.h"
#include "cli/output.h"
#include "compiler/faults.h"
#include "graph/catalogue.h"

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

}  // namespace

int opsCommand(const Options& options) {
  Document records;
  for (const Operator& op : catalogue()) {
    records.push_back({{"name", op.name},
                       {"python", fmt::format("{}{}", op.home == kMethod ? "Tensor" : "", op.python())},
 {"family", op.family},
                       {"dtypes", kDomainNames[static_cast<size_t>(op.domain)]},
                       {"traits", traitNames(op.traits)}});
  }
  return printRecords(records, options.json);
}

int faultsCommand(const Options& options) {
  Document records;
  for (const compiler::FaultInfo& fault : compiler::kFaults) {
    records.push_back(
        {{"name", fault.name}, {"pass", fault.pass}, {"symptom", fault.symptom}, {"description", fault.description}});
  }
  return printRecords(records, options.json);
}

}  // namespace tensift
