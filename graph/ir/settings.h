#pragma once

#include <span>
#include "graph/ir/graph.h"
#include "support/random.h"

namespace tensift {

// One way in which a program is called. Parsing, printing, sampling, features, packing and reduction all go through
// this table. The compiler's options are an open list, and are handled by name.
struct Setting {
  std::string_view name;
  // As a graph's text has it. Empty if the graph has the default.
  std::string (*spelling)(const Graph&);
  void (*copy)(const Graph& from, Graph& to);
  void (*sample)(Random&, Graph&) = nullptr;
  // These two are for a context, which is written `with NAME` or `with NAME=VALUE`. False if the words are another's.
  bool (*read)(std::string_view name, std::string_view value, Graph&) = nullptr;
  std::string (*inPython)(const Graph&, const std::string& quotedDevice) = nullptr;
  // Its name is a part of a bug's signature.
  bool tellsBugsApart = false;

  bool isSet(const Graph& graph) const { return !spelling(graph).empty(); }
  bool isContext() const { return read != nullptr; }
};

std::span<const Setting> allSettings();

inline constexpr std::string_view kContextSpellings = "no_grad, inference_mode, autocast=bf16 or autocast=f16";

// A graph with nothing but the options and settings of this one. Its further calls are empty.
Graph settingsOf(const Graph& graph);

bool hasContext(const Graph& graph);

// Some later call differs from the first in more than its values.
bool isCompiledAgain(const Graph& graph);

// Dynamo does more for it than to write its operators down.
bool needsDynamo(const Graph& graph);

}  // namespace tensift
