#pragma once

#include "api/input.hpp"
#include "stages/atlas/copies.hpp"
#include "stages/saved/saved_index.hpp"

namespace aitch {

/// Collective. Commits an index of the `distinct` rows of `input`. The caller gives the `head` its two k, misfits, plan
/// and likeness; and `facts` for each of this rank's rows, unless there is no likeness.
void write_index(Job& job, Input& input, const Metric& metric, const Copies& copies, Shard distinct,
                 std::span<const EntryFacts> facts, IndexHead head, const Identity& identity, const std::string& path);

/// Collective. A bounded sample of each rank's `values`, which are those of the rows at `positions`; ascending.
std::vector<float> sample_misfits(const Context& context, const Partition& positions, std::span<const float> values);

/// Tells an index's metric, bins and classes from damaged ones.
std::string fingerprint_of(const Metric& metric, const ExpectedBins& bins, std::span<const std::string> class_names);

}  // namespace aitch
