#include "search/hashed/cell_training.hpp"

#include "kernels/random.hpp"
#include "parallel/records.hpp"
#include "parallel/shard.hpp"
#include "search/hashed/cell_router.hpp"
#include "search/hashed/locality_order.hpp"

namespace aitch {
namespace {

constexpr size_t sampled_rows_per_centre = 32;   // centres only have to cut space evenly, and tuning measures the rest
constexpr size_t most_cells_on_one_level = 600;  // beyond, routing through groups is less work
constexpr int lloyd_steps = 6;
constexpr double groups_per_root = 1.5;  // of the cells; a query opens several groups, so they are kept small

int32_t half_square(std::span<const int16_t> code) {
  int32_t squares = 0;
  for (const int16_t value : code) squares += value * value;
  return (squares + 1) / 2;
}

Codes as_codes(Rows<int16_t> rows) {
  Codes centres(rows.bins, false);
  for (size_t row = 0; row < rows.size(); ++row) centres.offsets.push_back(half_square(rows[row].values));
  centres.rows = std::move(rows);
  return centres;
}

/// A sharded sample of the codes.
class TrainingSet {
 public:
  TrainingSet(const Context& context, const EncodedRows& stored, size_t centres, const char* purpose)
      : comm_(context.comm), key_(random_key(context.seed, purpose)), narrow_(stored.routes_narrowly()) {
    const auto rows = static_cast<double>(comm_.sum(static_cast<int64_t>(stored.order.size())));
    const double share = static_cast<double>(sampled_rows_per_centre * centres) / rows;
    std::vector<uint32_t> chosen;
    for (const uint32_t row : stored.order) {
      if (row_lottery(key_, stored.positions[row]) < share) chosen.push_back(row);
    }
    codes_ = stored.routing_codes(chosen);
    owners_ = comm_.partition(chosen.size());
  }

  Codes random_centres(size_t count) const {
    const std::vector<int64_t> chosen = sample_without_replacement(owners_.total(), count, key_);
    return as_codes(replicate_rows(comm_, codes_.rows, owners_.of(comm_.rank()), chosen));
  }

  /// One step of Lloyd's. A centre that gets no rows stays where it is. Each rank has few rows for any one centre, so
  /// the rows go to the centres' owners, which costs far less than summing all centres over the ranks.
  Codes moved_to_means(const Codes& centres, const Router& router) const {
    const WorkScope own(comm_, Work::own);
    const size_t bins = centres.rows.bins;
    const Partition centre_owners = Partition::even(std::ssize(centres), comm_.size());
    const Range mine = centre_owners.of(comm_.rank());
    std::vector<int64_t> sums(mine.size() * (bins + 1));
    const auto add = [&](int /*from*/, uint32_t centre, std::span<const int16_t> code) {
      int64_t* sum = &sums[(centre - mine.first) * (bins + 1)];
      for (size_t bin = 0; bin < code.size(); ++bin) sum[bin] += code[bin];
      ++sum[code.size()];
    };
    Records<uint32_t, std::span<const int16_t>> elsewhere(comm_);
    const std::vector<uint32_t> homes = router.route(codes_, 1);
    for (size_t row = 0; row < homes.size(); ++row) {
      if (mine.contains(homes[row])) {
        add(0, homes[row], codes_.rows[row].values);
      } else {
        elsewhere.post(centre_owners.owner(homes[row]), homes[row], codes_.rows[row].values);
      }
    }
    elsewhere.deliver().for_each(add);
    Rows<int16_t> means = centres.rows.slice(mine);
    for (size_t centre = 0; centre < means.size(); ++centre) {
      const int64_t* sum = &sums[centre * (bins + 1)];
      if (sum[bins] == 0) continue;
      const double share = 1 / static_cast<double>(sum[bins]);
      int16_t* mean = means.values_of(centre).data();
      for (size_t bin = 0; bin < bins; ++bin) mean[bin] = static_cast<int16_t>(static_cast<double>(sum[bin]) * share);
    }
    Codes moved = as_codes(std::move(means));
    moved.offsets = comm_.concatenate(moved.offsets, centre_owners);
    moved.rows.values = comm_.concatenate(moved.rows.values, centre_owners.times(bins));
    return moved;
  }

  Codes k_means(size_t count) const {
    const WorkScope repeated(comm_, Work::repeated);
    Codes centres = random_centres(count);
    for (int step = 0; step < lloyd_steps; ++step) centres = moved_to_means(centres, CellRouter(centres, narrow_));
    return centres.take(locality_order(centres));
  }

 private:
  Communicator& comm_;
  uint64_t key_;
  bool narrow_;
  Codes codes_;
  Partition owners_;
};

/// Collective. A rank may hold only part of a group, which should then be cells that lie together.
std::vector<uint32_t> order_within_groups(Communicator& comm, const Codes& centres, std::span<const int64_t> starts) {
  const WorkScope own(comm, Work::own);
  std::vector<uint32_t> order;
  for (const uint32_t group : numbers_in(comm.share(std::ssize(starts) - 1))) {
    const std::vector<uint32_t> members = numbers_in({starts[group], starts[group + 1]});
    for (const uint32_t place : locality_order(centres.take(members))) order.push_back(members[place]);
  }
  return comm.concatenate(order);
}

}  // namespace

std::unique_ptr<Router> train_cells(const Context& context, const EncodedRows& stored, size_t cells) {
  const TrainingSet training(context, stored, cells, "knn.cells");
  const bool narrow = stored.routes_narrowly();
  if (cells <= most_cells_on_one_level) return std::make_unique<CellRouter>(training.k_means(cells), narrow);

  const auto wanted_groups = static_cast<size_t>(groups_per_root * std::sqrt(static_cast<double>(cells)));
  const Codes all_groups = TrainingSet(context, stored, 2 * wanted_groups, "knn.groups").k_means(wanted_groups);

  // Each centre starts at a random row and stays in that row's group, so a group gets cells in proportion to its rows.
  const WorkScope repeated(context.comm, Work::repeated);
  Codes centres = training.random_centres(cells);
  const std::vector<uint32_t> group_of = context.comm.concatenate(
      CellRouter(all_groups).route(centres.take(numbers_in(context.comm.share(std::ssize(centres)))), 1));
  std::vector<std::vector<uint32_t>> members(all_groups.size());
  for (uint32_t centre = 0; centre < group_of.size(); ++centre) members[group_of[centre]].push_back(centre);
  std::vector<uint32_t> order, used_groups;
  std::vector<int64_t> starts{0};
  for (uint32_t group = 0; group < members.size(); ++group) {
    if (members[group].empty()) continue;
    used_groups.push_back(group);
    order.insert(order.end(), members[group].begin(), members[group].end());
    starts.push_back(static_cast<int64_t>(order.size()));
  }
  const Codes groups = all_groups.take(used_groups);
  centres = centres.take(order);
  for (int step = 0; step < lloyd_steps - 1; ++step) {
    centres = training.moved_to_means(centres, CellRouter({centres, groups, starts, narrow}));
  }
  centres = centres.take(order_within_groups(context.comm, centres, starts));
  return std::make_unique<CellRouter>(CellCentres{centres, groups, starts, narrow});
}

}  // namespace aitch
