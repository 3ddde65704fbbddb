#include "present/export/same_counts.hpp"

#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "store/hdf5.hpp"
#include "table/bins.hpp"
#include "table/formats/logarithms.hpp"
#include "table/open_table.hpp"

namespace aitch {
namespace {

/// Whether `theirs` rises wherever `ours` does, and only there, as it does after scaling a row or taking logarithms.
bool keeps_order(std::span<const double> ours, std::span<const double> theirs) {
  std::vector<std::pair<double, double>> pairs;
  for (size_t bin = 0; bin < ours.size(); ++bin) pairs.emplace_back(ours[bin], theirs[bin]);
  std::ranges::sort(pairs);
  return std::ranges::adjacent_find(pairs, [](const auto& low, const auto& high) {
           const double slack = 1e-4 * high.second;
           return low.first == high.first ? high.second > low.second + slack
                                          : high.second < low.second - slack || high.second == 0;
         }) == pairs.end();
}

/// The roots of the rows' shares, or values that are already scaled; standardised within each bin.
Counts standardised(Counts rows, bool are_counts) {
  for (size_t row = 0; are_counts && row < rows.size(); ++row) {
    const double total = std::max(std::reduce(rows[row].values.begin(), rows[row].values.end()), 1e-300);
    for (double& value : rows.values_of(row)) value = std::sqrt(value / total);
  }
  rows = rows.transposed();
  for (size_t bin = 0; bin < rows.size(); ++bin) {
    const std::span<double> values = rows.values_of(bin);
    const double mean = std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
    for (double& value : values) value -= mean;
    const double length = std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 1e-12));
    for (double& value : values) value /= length;
  }
  return rows.transposed();
}

/// Both are dense, with the same bins. Scaling each bin breaks a row's order, so such rows need only be most like their
/// own.
bool agree(const Counts& ours, const Counts& theirs) {
  size_t agreeing = 0;
  if (std::ranges::min(theirs.values) >= 0) {
    for (size_t row = 0; row < ours.size(); ++row)
      agreeing += keeps_order(ours[row].values, theirs[row].values) ? 1 : 0;
    return agreeing == ours.size();
  }
  const Counts first = standardised(ours, true), second = standardised(theirs, false);
  for (size_t row = 0; row < ours.size(); ++row) {
    const auto similarity = [&](size_t other) {
      return std::inner_product(first[row].values.begin(), first[row].values.end(), second[other].values.begin(), 0.0);
    };
    agreeing += std::ranges::max(numbers_in({0, std::ssize(ours)}), {}, similarity) == row ? 1 : 0;
  }
  return 2 * agreeing > ours.size();
}

Counts rows_at(const RowSource& source, std::span<const int64_t> rows, std::span<const int32_t> places) {
  Counts counts(source.bins(), source.sparse());
  for (const int64_t row : rows) counts.append(source.read({places[row], places[row] + 1}));
  return counts;
}

bool has_witnesses(const AtlasTables& atlas, const InputTable& table, const Bins& bins,
                   std::span<const int32_t> places) {
  const Bundle& file = atlas.annotations;
  const auto stored = [&]<class T>(const char* name, Buffer<T>& into) {
    const std::vector<T> values = file.read<T>(std::string("witnesses/") + name);
    into.assign(values.begin(), values.end());
  };
  Counts ours(bins.count, true);
  stored("data", ours.values), stored("indices", ours.indices), stored("indptr", ours.offsets);
  const std::vector<int64_t> rows = file.read<int64_t>("witnesses/rows");

  BinMap matched{std::vector<int32_t>(table.bins.count)};
  std::iota(matched.targets.begin(), matched.targets.end(), 0);
  if (!bins.names.empty() && !table.bins.names.empty()) matched = match_bins(table.bins, bins);
  if (bins.names.empty() && bins.count != table.bins.count) return false;
  if (std::ranges::max(matched.targets) < 0 && bins.count == table.bins.count)
    std::iota(matched.targets.begin(), matched.targets.end(), 0);
  BinMap of_ours{std::vector<int32_t>(bins.count, -1)}, of_theirs{matched.targets};
  for (int32_t& target : of_theirs.targets) {
    if (target >= 0) target = of_ours.targets[target] = static_cast<int32_t>(of_ours.bins++);
  }
  of_theirs.bins = of_ours.bins;
  return of_ours.bins > 1 && agree(of_ours.apply(ours).with_layout(false),
                                   of_theirs.apply(rows_at(*table.source, rows, places)).with_layout(false));
}

/// An atlas from before release 0.3 has only the totals, which can speak against whole counts of the same bins.
bool allows_totals(const AtlasTables& atlas, const InputTable& table, const Bins& bins,
                   std::span<const int32_t> places) {
  const Range first = batch_at(0, 32, atlas.rows());
  std::vector<int64_t> rows(first.size());
  std::iota(rows.begin(), rows.end(), 0);
  const Counts counts = rows_at(*table.source, rows, places);
  if (counts.bins != bins.count || !are_counts(counts)) return true;
  return std::ranges::equal(rows, atlas.read<double>(atlas.annotations, "totals", first),
                            [&](int64_t row, double total) {
                              return std::reduce(counts[row].values.begin(), counts[row].values.end()) == total;
                            });
}

}  // namespace

void require_same_counts(const AtlasTables& atlas, const std::string& path, std::span<const int32_t> places,
                         size_t memory_bytes) {
  std::vector<std::string> matrices;
  {
    const hdf5::File file(path);
    for (const char* name : {"X", "raw/X"}) {
      if (file.has(name) && (file.is_group(name) || file.array(name).shape().size() == 2)) matrices.emplace_back(name);
    }
    for (const std::string& layer : file.children("layers")) matrices.push_back("layers/" + layer);
  }
  const Bins bins = read_bins(atlas.markers, atlas.name(), atlas.graph.shape("alpha")[0]);
  Communicator alone = Communicator::self();
  for (const std::string& matrix : matrices) {
    const InputTable table =
        open_table(QuietContext(alone, 0, memory_bytes), {{.dataset = matrix, .as_counts = true}, path});
    if ((atlas.annotations.has("witnesses") ? has_witnesses : allows_totals)(atlas, table, bins, places)) return;
  }
  if (matrices.empty()) return;
  throw InputError(
      fmt::format("{} has the atlas's rows, but other counts; give `into` the file that the atlas came from, or one "
                  "that was normalised from it",
                  path));
}

}  // namespace aitch
