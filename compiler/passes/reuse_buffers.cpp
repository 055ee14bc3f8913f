#include <algorithm>

#include "compiler/passes/passes.h"

namespace tensift::compiler {
namespace {

class Planner {
 public:
  Planner(LoopProgram& program, Context& context)
      : program_(program), context_(context), lastUses_(lastUses(program)) {}

  void run() {
    for (size_t position = 0; position < program_.loops.size(); ++position) {
      const Loop& loop = program_.loops[position];
      Ids dying;
      for (const Id id : readsOf(loop)) {
        if (lastUses_[id] == position && isOurs(id)) dying.push_back(id);
      }
      if (loop.kind != Loop::Kind::Scatter) {
        for (const Id id : writesOf(loop)) place(id, loop, dying);
      }
      free_.insert(free_.end(), dying.begin(), dying.end());
      if (context_.planted(Fault::LiveOperand))
        std::ranges::copy_if(readsOf(loop), std::back_inserter(free_),
                             [&](Id id) { return isOurs(id) && isLastReadByCall(id, position); });
    }
  }

 private:
  Buffer& buffer(Id id) { return program_.buffers[id]; }
  bool isOurs(Id id) { return !buffer(id).storage && buffer(id).form == Form::Real; }

  bool isLastReadByCall(Id id, size_t after) const {
    return lastUses_[id] > after && lastUses_[id] < program_.loops.size() &&
           program_.loops[lastUses_[id]].kind == Loop::Kind::Call;
  }

  bool fitsInto(Id id, Id other) {
    const Expr size = product(buffer(id).shape);
    const Expr room = product(buffer(buffer(other).slot).shape);
    return size == room || (size->isConstant() && room->isConstant() && size->payload <= room->payload);
  }

  // Each point has then read its own element, and no other, before it writes there.
  bool mayOverwrite(const Loop& loop, Id read) const {
    if (!loop.isNest() || loop.stores.size() > 1) return false;
    if (loop.kind == Loop::Kind::Reduce && context_.planted(Fault::LiveBuffer)) return loop.outer.size() > 1;
    const auto isElsewhere = [&](Expr load) { return load->payload == read && load[0] != loop.stores[0].place[0]; };
    return loop.kind == Loop::Kind::Map && std::ranges::none_of(loadsOf(loop), isElsewhere);
  }

  void place(Id id, const Loop& loop, Ids& dying) {
    if (!isOurs(id)) return;
    const auto takeFrom = [&](Ids& pool, const auto& suits, std::string_view rewrite) {
      const auto other = std::ranges::find_if(pool, [&](Id each) { return fitsInto(id, each) && suits(each); });
      if (other == pool.end() || !context_.rewrites(rewrite)) return false;
      buffer(id).slot = buffer(*other).slot;
      pool.erase(other);
      return true;
    };
    if (!takeFrom(dying, [&](Id read) { return mayOverwrite(loop, read); }, "overwrite")) {
      takeFrom(free_, [](Id) { return true; }, "recycle");
    }
  }

  LoopProgram& program_;
  Context& context_;
  std::vector<size_t> lastUses_;
  Ids free_;
};

}  // namespace

void reuseBuffers(LoopProgram& program, Context& context) { Planner(program, context).run(); }

}  // namespace tensift::compiler
