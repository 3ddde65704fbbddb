#include "atlas/study.hpp"

#include <cmath>
#include <numeric>

#include <nlohmann/json.hpp>

#include "atlas/association.hpp"
#include "index/row_tree.hpp"
#include "kernels/random.hpp"
#include "store/bundle.hpp"
#include "table/quality.hpp"

namespace aitch {
namespace {

constexpr double neighbors_follow = 0.3;  // of the way from chance to always

/// Collective. Adds to each column of categories how often neighbours share its value.
void follow_neighbors(const Context& context, Input& input, const Bundle& graph, Json& columns) {
  constexpr double rows_looked_at = 3000;
  Communicator& comm = context.comm;
  Corpus& corpus = input.corpus();
  std::vector<int64_t> rows, neighbors;
  comm.agree([&] {
    if (columns.empty()) return;
    const std::vector<int64_t> indices = graph.read<int64_t>("indices", corpus.my_rows());
    const size_t k = graph.shape("indices").back();
    const double chance = rows_looked_at / static_cast<double>(corpus.survey().positions.total());
    const uint64_t key = random_key(context.seed, "atlas.followed");
    for (size_t entry = 0; entry < indices.size(); ++entry) {
      const int64_t row = corpus.my_rows().first + static_cast<int64_t>(entry / k);
      if (indices[entry] < 0 || row_lottery(key, row) > chance) continue;
      require_whole(indices[entry] < corpus.source().rows(), graph);
      rows.push_back(row - corpus.my_rows().first);
      neighbors.push_back(indices[entry]);
    }
  });
  for (Json& finding : columns) {
    const RowColumn& column = column_named(input.dataset().columns, finding["name"], "");
    if (column.kind != RowColumn::Kind::categories) continue;
    std::vector<int32_t> theirs(neighbors.size());
    fetch<int32_t>(comm, corpus.row_owners(), column.codes, neighbors, theirs);
    std::vector<int64_t> tally(column.categories.size() +
                               1);  // the pairs from each category, and those that stay in it
    for (size_t i = 0; i < rows.size(); ++i) {
      if (column.codes[rows[i]] < 0 || theirs[i] < 0) continue;
      ++tally[column.codes[rows[i]]];
      tally.back() += column.codes[rows[i]] == theirs[i] ? 1 : 0;
    }
    comm.sum_in_place(tally);
    const double pairs = std::max(1.0, std::reduce(tally.begin(), tally.end() - 1, 0.0));
    const double same = static_cast<double>(tally.back()) / pairs;
    const double chance = std::inner_product(tally.begin(), tally.end() - 1, tally.begin(), 0.0) / (pairs * pairs);
    const double strength = chance < 1 ? std::max(0.0, (same - chance) / (1 - chance)) : 0;
    finding["neighbors"] = {
        {"same", same}, {"chance", chance}, {"strength", strength}, {"followed", strength >= neighbors_follow}};
  }
}

/// Counts are taken by their logarithms.
bool is_count(const RowColumn& quality) { return quality.name != "mito_percent"; }

/// Collective.
Trend trend_of(Communicator& comm, std::span<const int32_t> groups, size_t count, const RowColumn& quality) {
  std::vector<double> values = quality.numbers;
  for (double& value : values) value = is_count(quality) ? std::log(value) : value;
  return trend_over_clusters(comm, groups, count, values);
}

/// Collective. The samples are the files, or else the batches.
Json describe_samples(Communicator& comm, Input& input, const Batches* batches) {
  const Screening& screening = input.screening();
  const std::string key = input.dataset().files > 1 ? source_heading : batches != nullptr ? batches->key : "";
  std::vector<bool> chosen;
  for (const LeftOut verdict : screening.verdicts) chosen.push_back(verdict != LeftOut::unchosen);
  const std::vector<const RowColumn*> columns = columns_named(input.dataset().columns, key, "");
  std::optional<Factor> samples =
      factor_of(comm, columns, input.dataset().files > 1 ? std::vector(chosen.size(), true) : chosen, max_categories);
  if (!samples) return nullptr;
  std::vector<int64_t> kept(samples->levels.size());
  for (size_t row = 0; row < chosen.size(); ++row) {
    int32_t& code = samples->codes[row];
    if (screening.verdicts[row] != LeftOut::no) code = -1;
    if (code >= 0) ++kept[code];
  }
  comm.sum_in_place(kept);
  Json each = Json::array();
  for (size_t sample = 0; sample < kept.size(); ++sample)
    each.push_back({{"name", samples->levels[sample]},
                    {"kept", kept[sample]},
                    {"left_out", samples->sizes[sample] - kept[sample]}});
  for (const RowColumn& quality : screening.quality) {
    for (size_t sample = 0; const double mean : trend_of(comm, samples->codes, kept.size(), quality).means)
      each[sample++][quality.name] = is_count(quality) ? std::exp(mean) : mean;
  }
  return {{"key", key}, {"samples", each}};
}

/// Collective. Marks each cluster that some measure of quality sets apart from the other rows, and better than any of
/// its markers does. Mitochondrial genes are such a measure, and no markers.
void mark_quality(Communicator& comm, Input& input, std::span<const int32_t> clusters, Json& summary) {
  constexpr double least_effect = 1.5, least_ratio = 1.5;
  const std::vector<int32_t> mitochondrial = mitochondrial_bins(input.dataset().bins);
  Json& listed = summary["clusters"]["clusters"];
  const auto rows = static_cast<double>(input.corpus().survey().positions.total());
  std::vector<double> to_beat(listed.size(), least_effect);
  for (size_t cluster = 0; cluster < listed.size(); ++cluster) {
    for (const Json& marker : summary["markers"]["clusters"][cluster]) {
      if (!std::ranges::binary_search(mitochondrial, marker["bin"].get<int32_t>()))
        to_beat[cluster] = std::max<double>(to_beat[cluster], marker["effect"]);
    }
  }
  for (const RowColumn& quality : input.screening().quality) {
    const Trend trend = trend_of(comm, clusters, listed.size(), quality);
    double sum = 0;
    for (size_t cluster = 0; cluster < listed.size(); ++cluster)
      sum += listed[cluster]["size"].get<double>() * trend.means[cluster];
    const double spread = trend.deviation * std::sqrt(1 - trend.strength) + 1e-9;
    for (size_t cluster = 0; cluster < listed.size() && listed.size() > 1; ++cluster) {
      const double size = listed[cluster]["size"], own = trend.means[cluster],
                   others = (sum - size * own) / (rows - size);
      const double ratio = is_count(quality) ? std::exp(own - others) : own / (others + 1e-9);
      // Only what is poor counts: few counts or bins, and many mitochondrial reads.
      const double effect = (is_count(quality) ? others - own : own - others) / spread;
      if (effect <= to_beat[cluster] || std::max(ratio, 1 / ratio) < least_ratio) continue;
      to_beat[cluster] = effect;
      listed[cluster]["follows"] = {{"name", quality.name}, {"ratio", ratio}};
    }
  }
}

/// Collective.
void add_make_up(Communicator& comm, std::span<const int32_t> clusters, const Batches& batches, Json& listed) {
  constexpr size_t most_listed = 4;
  constexpr double least_share = 0.9, scarcity = 5;
  const CrossTable table(comm, clusters, listed.size(), {.categories = batches.levels, .codes = batches.codes});
  const double all = std::reduce(batches.sizes.begin(), batches.sizes.end(), 0.0);
  for (size_t cluster = 0; cluster < listed.size(); ++cluster) {
    const std::span<const int64_t> rows = table.of_cluster(cluster);
    std::vector<uint32_t> order = numbers_in({0, std::ssize(rows)});
    std::ranges::stable_sort(order, std::greater(), [&](uint32_t batch) { return rows[batch]; });
    for (const uint32_t batch : std::span(order).first(std::min(most_listed, order.size()))) {
      if (rows[batch] > 0) listed[cluster]["batches"].push_back({batch, rows[batch]});
    }
    const double share = static_cast<double>(rows[order[0]]) / listed[cluster]["size"].get<double>();
    listed[cluster]["of_one_batch"] =
        share >= least_share && scarcity * (1 - share) < 1 - static_cast<double>(batches.sizes[order[0]]) / all;
  }
}

}  // namespace

void describe_study(const Context& context, Input& input, const Bundle& graph, std::span<const int32_t> clusters,
                    const Batches* batches, Json& summary) {
  const auto phase = context.monitor.phase("describe");
  Json& columns = summary["metadata"]["columns"];
  follow_neighbors(context, input, graph, columns);
  summary["quality"] = describe_samples(context.comm, input, batches);
  mark_quality(context.comm, input, clusters, summary);
  if (batches == nullptr) return;
  add_make_up(context.comm, clusters, *batches, summary["clusters"]["clusters"]);
  for (const RowColumn* column : columns_named(input.dataset().columns, batches->key, "")) {
    for (Json& finding : columns) {
      if (finding["name"] == column->name) finding["corrected"] = true;
    }
  }
}

}  // namespace aitch
