#include "targets/builtin/compiled_calls.h"

#include <fmt/format.h>

#include <boost/algorithm/string/erase.hpp>
#include "oracle/eager/eager.h"
#include "support/error.h"
#include "support/text.h"

namespace tensift {
namespace {

// "compiler/passes/fuse.cpp:revisits".
std::string frameOf(const std::source_location& where) {
  const std::string_view file = where.file_name();
  std::string function = where.function_name();
  constexpr std::string_view kAnonymous = "(anonymous namespace)::";
  if (const size_t at = function.find(kAnonymous); at != std::string::npos) function.erase(at, kAnonymous.size());
  function.resize(std::min(function.find('('), function.size()));
  // Stored signatures name a pass without its folder.
  const std::string path = boost::erase_first_copy(std::string(file.substr(file.rfind("compiler/"))), "passes/");
  return fmt::format("{}:{}", path, function.substr(function.find_last_of(": ") + 1));
}

Failure assertionFailure(const compiler::InternalError& error, const std::string& pass) {
  const std::string frame = frameOf(error.location);
  // All passes share these checks, so the frame alone would make one bug of several.
  const bool isShared = frame.starts_with("compiler/ir/") || frame.starts_with("compiler/rebuild");
  return {"AssertionError", fmt::format("expected that {}{}", error.what(), isShared ? ", after " + pass : ""), frame,
          pass};
}

class EagerHost : public compiler::Host {
 public:
  EagerHost(const Graph& graph, const std::vector<Input>& inputs, const std::vector<compiler::NodeFacts>& facts,
            WorkerStatus& status)
      : graph_(graph), inputs_(inputs), facts_(facts), status_(status) {}

  const compiler::NodeFacts& factsOf(size_t node) const override { return facts_[node]; }
  void put(const std::string& name, const Tensor& value) override { session().setValue(name, value); }
  Tensor get(const std::string& name) override { return session().valueOf(name); }

  void run(const Node& node) override {
    const std::string stage = status_.stage();
    status_.enter(kEagerStage);
    session().run(node);
    status_.enter(stage);
  }

 private:
  EagerSession& session() {
    if (session_) return *session_;
    std::vector<Input> own;
    std::ranges::copy_if(inputs_, std::back_inserter(own),
                         [](const Input& input) { return input.isNumber || isComplex(input.type.dtype); });
    session_.emplace(graph_).addInputs(own);
    return *session_;
  }

  const Graph& graph_;
  const std::vector<Input>& inputs_;
  const std::vector<compiler::NodeFacts>& facts_;
  WorkerStatus& status_;
  std::optional<EagerSession> session_;
};

}  // namespace

EagerReference::EagerReference(const Graph& graph) : facts(graph.callCount()) {
  const bool writes = graph.mutates();
  result = watchEager(graph, [&](const EagerSession& session, size_t call, const Node& node) {
    compiler::NodeFacts& learnt = facts[call].emplace_back();
    for (const std::string& name : node.results) {
      learnt.results.push_back(session.typeOf(name));
      if (!writes) continue;
      forEachRef(node, [&](const Ref& ref) {
        if (learnt.aliased.empty() && session.shareStorage(name, ref.name)) learnt.aliased = ref.name;
      });
    }
  });
}

std::vector<Observation> CompiledCalls::observe(size_t call, compiler::Backend backend) {
  const std::vector<Input> changed = call == 0 ? std::vector<Input>() : graph_.inputsOfCall(call);
  const std::vector<Input>& inputs = call == 0 ? graph_.inputs : changed;
  EagerHost host(graph_, inputs, eager_.facts[call], status_);
  if (!compilation_ || !compilation_->covers(inputs, host)) compilation_.emplace(graph_, inputs, host, settings_);

  std::vector<Observation> observations;
  size_t input = 0;
  for (Tensor& tensor : compilation_->run(inputs, host, backend)) {
    Slot slot{Slot::Role::Output, call, observations.size()};
    if (observations.size() >= graph_.outputs.size()) {
      while (inputs[input].isNumber) ++input;
      slot = {Slot::Role::InputAfter, call, input++};
    }
    tensor.strides.clear();
    observations.push_back({slot, std::move(tensor)});
  }
  return observations;
}

RunResult CompiledCalls::run(size_t call, compiler::Backend backend) {
  RunResult result;
  try {
    result.observations = observe(call, backend);
    const std::vector<std::string>& opaque = compilation_->opaque();
    if (graph_.backward) result.fallback = "gradients";
    if (opaque.size() == 1) result.fallback = opaque.front();
    if (opaque.size() > 1) result.fallback = fmt::format("{} and {} more", opaque.front(), opaque.size() - 1);
  } catch (const compiler::Unsupported& error) {
    result.failure = {.type = "Unsupported", .message = error.what(), .traits = {std::string(kDeclinedByBuiltin)}};
  } catch (const EagerError& error) {
    result.failure = {.type = "Unsupported",
                      .message = fmt::format("an opaque call that eager rejects: {}", firstLine(error.what())),
                      .traits = {std::string(kDeclinedByBuiltin)}};
  } catch (const compiler::InternalError& error) {
    result.failure = assertionFailure(error, status_.stage());
  } catch (const InputError&) {
    throw;
  } catch (const std::exception& error) {
    result.failure = {"std::exception", error.what(), "", status_.stage()};
  }
  return result;
}

}  // namespace tensift
