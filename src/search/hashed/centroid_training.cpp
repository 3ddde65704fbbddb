#include "search/hashed/centroid_training.hpp"

#include "kernels/elementwise.hpp"
#include "kernels/random.hpp"
#include "parallel/records.hpp"
#include "parallel/shard.hpp"
#include "search/hashed/cell_router.hpp"

namespace aitch {
namespace {

constexpr size_t sampled_rows_per_centroid = 96;  // a mean of sparse rows is noisy
constexpr int centroid_steps = 6;
constexpr size_t centroid_bins_per_entry = 6, fewest_centroid_bins = 256;

/// Sums codes, one group at a time.
class CentroidMaker {
 public:
  CentroidMaker(size_t bins, size_t most_bins) : sums_(bins), most_bins_(most_bins) {}

  /// Appends the unit vector along the heaviest bins of the members' sum.
  void append(std::span<const RowView<int16_t>> members, Points& centroids) {
    for (const RowView<int16_t> member : members) {
      for (size_t entry = 0; entry < member.size(); ++entry) sums_[member.indices[entry]] += member.values[entry];
    }
    std::vector<std::pair<int64_t, int32_t>> entries;
    for (const RowView<int16_t> member : members) {
      for (const int32_t bin : member.indices) {
        if (sums_[bin] != 0) entries.emplace_back(std::exchange(sums_[bin], 0), bin);
      }
    }
    if (entries.size() > most_bins_) {
      std::ranges::nth_element(entries, entries.begin() + static_cast<int64_t>(most_bins_), {},
                               [](const auto& entry) { return std::pair(-std::abs(entry.first), entry.second); });
      entries.resize(most_bins_);
    }
    std::ranges::sort(entries, {}, &std::pair<int64_t, int32_t>::second);
    for (const auto& [sum, bin] : entries) {
      centroids.values.push_back(static_cast<float>(sum));
      centroids.indices.push_back(bin);
    }
    centroids.offsets.push_back(std::ssize(centroids.values));
    kernels::scale_to_length(centroids.values_of(centroids.size() - 1));
  }

 private:
  std::vector<int64_t> sums_;
  size_t most_bins_;
};

}  // namespace

std::unique_ptr<Router> train_centroids(const Context& context, const EncodedRows& stored, size_t cells) {
  Communicator& comm = context.comm;
  const uint64_t key = random_key(context.seed, "knn.centroids");
  const double share =
      static_cast<double>(sampled_rows_per_centroid * cells) / static_cast<double>(comm.sum(std::ssize(stored.order)));
  std::vector<uint32_t> chosen;
  std::ranges::copy_if(stored.order, std::back_inserter(chosen),
                       [&](uint32_t row) { return row_lottery(key, stored.positions[row]) < share; });
  const Codes sample = quantize(stored.points, chosen);
  const Partition holders = comm.partition(sample.size());
  const size_t per_row = comm.sum(std::ssize(sample.rows.values)) / holders.total();
  CentroidMaker maker(sample.rows.bins, std::max(fewest_centroid_bins, centroid_bins_per_entry * per_row));

  Codes centroids = quantize(replicate_made_rows(comm, holders.of(comm.rank()),
                                                 sample_without_replacement(holders.total(), cells, key),
                                                 [&](std::vector<uint32_t> rows) {
                                                   for (uint32_t& row : rows) row = chosen[row];
                                                   return stored.points.take(rows);
                                                 }));
  const Partition owners = Partition::even(std::ssize(centroids), comm.size());
  const Range mine = owners.of(comm.rank());
  for (int step = 0; step < centroid_steps; ++step) {
    const std::vector<uint32_t> homes = CellRouter(centroids).route(sample, 1);
    Records<uint32_t, RowView<int16_t>> rows(comm);
    for (size_t row = 0; row < homes.size(); ++row) rows.post(owners.owner(homes[row]), homes[row], sample.rows[row]);
    rows = rows.deliver();
    std::vector<std::vector<RowView<int16_t>>> members(mine.size());
    rows.for_each([&](int, uint32_t home, RowView<int16_t> row) { members[home - mine.first].push_back(row); });
    Points moved(sample.rows.bins, true);
    for (size_t i = 0; i < mine.size(); ++i) {
      if (members[i].empty()) members[i].push_back(centroids.rows[mine.first + i]);
      maker.append(members[i], moved);
    }
    centroids = quantize(comm.concatenate_rows(moved));
    context.checkpoint.stop_if_signalled();
  }
  return std::make_unique<CellRouter>(centroids);
}

}  // namespace aitch
