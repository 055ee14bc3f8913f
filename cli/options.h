#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tensift {

// The command line, checked for form. An option that was not given is empty.
struct Options {
  // The command's FILE or ID; and all of them, for one that takes several.
  std::string operand{};
  std::vector<std::string> operands{};
  std::string workdir = "tensift-out";
  bool json = false;
  bool help = false;
  std::optional<uint64_t> jobs{};
  std::optional<uint64_t> seed{};

  std::string target{};
  std::string torch{};
  std::string python{};
  std::string patch{};
  std::string backend{};
  std::string backendOptions{};
  std::string device{};
  std::vector<std::string> imports{};
  std::vector<std::string> faults{};
  std::vector<std::string> without{};
  std::optional<double> timeoutSeconds{};

  std::optional<double> seconds{};
  std::optional<uint64_t> runs{};
  bool noSeeds = false;
  bool noGuidance = false;
  bool failOnNew = false;
  std::vector<std::string> generators{};
  std::vector<std::string> priorities{};
  std::vector<std::string> operators{};
  std::vector<std::string> excludedOperators{};
  std::vector<std::string> dtypes{};
  std::vector<std::string> config{};
  std::vector<std::string> focus{};
  std::string baseline{};
  std::string from{};
  std::string around{};
  std::optional<uint64_t> memoryCap{};
  std::optional<uint64_t> corpusCap{};
  std::string junit{};
  uint64_t slurmTasks = 0;
  std::string exchange{};
  std::string task{};

  std::string html{};
  std::string pytest{};
  bool inPyTorchStyle = false;
  // Each with its address or id.
  std::vector<std::pair<std::string_view, std::string>> marks{};
  std::string host = "127.0.0.1";
  std::optional<uint16_t> port{};

  bool dumpsIr = false;

  uint64_t count = 10;
  uint64_t size = 8;
  std::string out{};

  bool reach = false;

  // What follows "--".
  std::vector<std::string> scriptArguments{};
  bool noSandbox = false;
  std::vector<std::string> readablePaths{};
  std::vector<std::string> passedVariables{};
  bool keepsWeights = false;
  std::vector<std::string> versions{};
};

struct Command {
  std::string_view name;
  // Such as "FILE.graph"; "[ID]" if it may be left out, and "DIR..." for several.
  std::string_view operand;
  std::string_view summary;
  std::string_view details;
  // The options that mean something to it. It accepts the other shared ones too, so that a script can pass one set.
  std::vector<std::string_view> options;
  // Returns the exit status.
  int (*run)(const Options&);
  // Then what follows "--" is for the script.
  bool runsScripts = false;
};

// Throws InputError.
Options parseOptions(const Command& command, const std::vector<std::string>& arguments);

std::string helpFor(const Command& command);

// "90", "90s", "2m", "1h30m", "0.5d".
double parseDuration(std::string_view text);

}  // namespace tensift
