#include "atlas/batch_record.hpp"

#include <cmath>

#include <nlohmann/json.hpp>

#include "index/row_tree.hpp"
#include "kernels/elementwise.hpp"
#include "kernels/random.hpp"
#include "scores/cosines.hpp"
#include "store/bundle.hpp"

namespace aitch {
namespace {

constexpr size_t moved_bins_listed = 5, most_described = 100;

/// Each bin's mean share of a row.
std::vector<double> mean_shares(const Counts& rows) {
  std::vector<double> shares(rows.bins);
  for (size_t row = 0; row < rows.size(); ++row) {
    const double scale = 1 / kernels::sum(rows[row].values) / static_cast<double>(rows.size());
    for (size_t entry = 0; entry < rows[row].size(); ++entry)
      shares[rows[row].indices[entry]] += scale * rows[row].values[entry];
  }
  return shares;
}

/// The bins that a batch has too much of, or with a `sign` of 1 too little. A rare bin must have moved far to count.
Json most_moved(const Input& input, std::span<const float> factors, std::span<const double> shares, float sign) {
  std::vector<float> scores(factors.size());
  for (size_t bin = 0; bin < scores.size(); ++bin)
    scores[bin] = sign * std::log(factors[bin]) * static_cast<float>(std::pow(shares[bin], 0.25));
  Json listed = Json::array();
  for (const uint32_t bin : places_of_largest(scores, std::min(moved_bins_listed, scores.size()))) {
    if (scores[bin] > 0) listed.push_back({{"bin", bin}, {"name", input.bin_name(bin)}, {"factor", factors[bin]}});
  }
  return listed;
}

/// Keeps the row's total. Whole counts stay whole, since the tree thins them.
void correct_row(Counts& rows, size_t row, std::span<const float> factors, bool whole, RandomStream random) {
  const std::span<double> values = rows.values_of(row);
  const double total = kernels::sum(values);
  perturb(rows[row].indices, values, factors);
  kernels::divide(values, kernels::sum(values) / total, values);
  for (double passed = random.uniform(); double& value : whole ? values : std::span<double>()) {
    passed += value;
    passed -= value = std::floor(passed);
  }
  if (kernels::sum(values) == 0) values[0] = 1;
}

}  // namespace

Json record_correction(BundleWriter& writer, const Input& input, const Batches& batches, const Correction& correction) {
  writer.add_replicated_names("batch_names", batches.levels);
  writer.add_replicated<float>("batch_factors", correction.factors.values, correction.factors.bins);
  const std::vector<double> shares = mean_shares(correction.anchors.corrected());
  Json each = Json::array();
  for (size_t batch = 0; batch < batches.count(); ++batch) {
    constexpr std::array outcomes{"alike", "corrected", "apart"};
    each.push_back({{"name", batches.levels[batch]},
                    {"rows", batches.sizes[batch]},
                    {"outcome", outcomes.at(static_cast<size_t>(correction.fits[batch]))}});
    if (batch >= most_described) continue;
    each.back()["lowered"] = most_moved(input, correction.factors[batch].values, shares, -1);
    each.back()["raised"] = most_moved(input, correction.factors[batch].values, shares, 1);
  }
  return {{"key", batches.key},
          {"mixing_before", correction.mixing_before},
          {"mixing_after", correction.mixing_after},
          {"batches", each}};
}

void correct_counts(const Context& context, const Corpus& corpus, const Batches& batches, const Bundle& graph,
                    std::function<std::vector<int64_t>(std::span<const int64_t>)> rows_of, NodeCounts& counts) {
  std::vector<float> factors;
  const size_t bins = corpus.source().bins();
  context.comm.agree([&] {
    factors = graph.read<float>("batch_factors");
    require_whole(factors.size() == batches.count() * bins, graph);
  });
  if (std::ranges::count(factors, 1.0F) == std::ssize(factors)) return;
  counts.of = [&context, &corpus, &batches, bins, factors = std::move(factors), rows_of = std::move(rows_of),
               given = counts.of, whole = counts.whole](std::span<const int64_t> nodes) {
    std::vector<int32_t> codes(nodes.size());
    fetch<int32_t>(context.comm, corpus.row_owners(), batches.codes, rows_of(nodes), codes);
    Counts rows = given(nodes).with_layout(true);
    for (size_t row = 0; row < rows.size(); ++row) {
      correct_row(rows, row, std::span(factors).subspan(codes[row] * bins, bins), whole,
                  RandomStream(random_key(context.seed, "batches.rounding"), nodes[row]));
    }
    return canonical(rows);
  };
}

}  // namespace aitch
