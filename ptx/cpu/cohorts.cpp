// One round of a cycle is a graph without cycles, once each inner cycle is a single node and every way out of
// the round leads to one last node. The function's top level is such a graph too.
#include "ptx/cpu/cohorts.h"

#include "ptx/passes/schedule.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/CFG.h>

namespace heddle::ptx::cpu {

using namespace llvm;

struct Cohorts::Node {
    Step step{};
    bool splits = false; ///< its lanes may leave by different edges, or at different times
    SmallVector<size_t, 2> before;
    size_t join = 0;                    ///< the first node that every path from this one comes to
    const BasicBlock* leader = nullptr; ///< null for a cycle whose entering lanes no block runs with
};

Cohorts::Cohorts(Function& function, Divergence& divergence, Filter matters)
    : cycles_(divergence.cycles()), dominators_(function) {
    analyse(nullptr, divergence, matters);
}

std::vector<Cohorts::Node> Cohorts::graphOf(const Cycle* level, Divergence& divergence, Filter matters) {
    SmallVector<Step> steps = scheduleOf(cycles_, level);
    const size_t last = steps.size();
    DenseMap<const BasicBlock*, size_t> places;
    for (size_t i = 1; i < last; ++i) {
        places[steps[i].block] = i;
        if (steps[i].cycle)
            for (const BasicBlock* entry : steps[i].cycle->getEntries())
                places[entry] = i;
    }

    std::vector<Node> nodes(last + 1);
    auto commonJoin = [&](size_t a, size_t b) {
        while (a != b)
            std::tie(a, b) = std::pair(nodes[std::min(a, b)].join, std::max(a, b));
        return a;
    };
    for (size_t i = last; i-- > 0;) {
        Node& node = nodes[i];
        node.step = steps[i];
        SmallSetVector<const BasicBlock*, 4> targets(from_range, successorsOf(node.step));
        targets.remove_if([&](const BasicBlock* target) { return matters && !matters(target); });
        if (node.step.cycle)
            analyse(node.step.cycle, divergence, matters);
        node.splits = node.step.cycle ? !staysTogether(*node.step.cycle)
                                      : targets.size() > 1 && divergence.branchVaries(*node.step.block);

        node.join = targets.empty() ? last : places.lookup_or(targets.front(), last);
        for (const BasicBlock* target : targets) {
            size_t place = places.lookup_or(target, last);
            nodes[place].before.push_back(i);
            node.join = commonJoin(node.join, place);
        }
    }
    return nodes;
}

void Cohorts::analyse(const Cycle* level, Divergence& divergence, Filter matters) {
    std::vector<Node> nodes = graphOf(level, divergence, matters);
    if (level && !level->isReducible())
        return;
    auto soleCohortAt = [&](const Node& node) -> const BasicBlock* {
        const BasicBlock* leader = node.before.empty() ? nullptr : nodes[node.before.front()].leader;
        return all_of(node.before, [&](size_t i) { return !nodes[i].splits && nodes[i].leader == leader; })
                   ? leader
                   : nullptr;
    };

    for (Node& node : drop_end(nodes)) {
        const auto [block, cycle] = node.step;
        if (const BasicBlock* leader = soleCohortAt(node)) {
            node.leader = leader;
            oneEdge_.insert(block);
        }
        if (!cycle || !node.splits)
            leaders_[block] = node.leader = node.leader ? node.leader : block;

        Node& join = nodes[node.join];
        if (&join != &nodes.back() && dominators_.dominates(block, join.step.block) &&
            (!cycle || cycle->isReducible())) {
            join.leader = node.leader;
            sources_[join.step.block] = block;
        }
    }
    if (level && (nodes.back().before.empty() || soleCohortAt(nodes.back()) == level->getHeader()))
        together_.insert(level);
}

const BasicBlock& Cohorts::leaderOf(const BasicBlock& block) const {
    const BasicBlock* leader = leaders_.lookup_or(&block, &block);
    return leader == &block ? *leader : leaderOf(*leader);
}

bool Cohorts::arrivesAlone(const BasicBlock& from, const BasicBlock& to) const {
    const Cycle* cycle = cycles_.getCycle(&to);
    if (cycle && cycle->getHeader() == &to && cycle->contains(&from))
        return staysTogether(*cycle);
    return oneEdge_.contains(&to) && (!cycle || cycle->isReducible());
}

bool Cohorts::lanesWaitBetween(const BasicBlock& from, const BasicBlock& to) const {
    for (const Cycle* cycle = cycles_.getCycle(&from); cycle && !cycle->contains(&to);
         cycle = cycle->getParentCycle())
        if (!staysTogether(*cycle))
            return true;
    return false;
}

} // namespace heddle::ptx::cpu
