#pragma once

#include "table/input.hpp"

/// The bins that the report can colour its map by.
namespace aitch {

/// All the `plotted` and the `wished`; then as many of the `ranked` markers as most of a size budget allows; and then
/// the others that take least room. Negative ones are passed over.
std::vector<int64_t> choose_shown_bins(Corpus& corpus, std::vector<int64_t> plotted, std::span<const int64_t> wished,
                                       std::span<const int64_t> ranked, size_t sampled_rows);

/// Collective. `levels` has a row for each of this rank's even share of the `bins`. The first go to the `markers`, and
/// the others to the view's "bins". A level becomes a byte: 0 if the row lacks the bin, and 255 from the top percent of
/// those that hold it. A marker has one for each row. Any other bin has that, or if it is shorter pairs of bytes: how
/// many rows to step on, and the level there.
void add_shown_bins(Communicator& comm, Input& input, std::span<const int64_t> bins, const Points& levels,
                    Json& markers, Json& view);

}  // namespace aitch
