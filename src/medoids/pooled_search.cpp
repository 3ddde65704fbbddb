#include "medoids/pooled_search.hpp"

#include <map>
#include <set>

#include "kernels/random.hpp"
#include "kernels/select.hpp"
#include "medoids/candidates.hpp"
#include "medoids/cluster_means.hpp"
#include "medoids/cost_table.hpp"
#include "parallel/profile.hpp"

namespace aitch {
namespace {

using MedoidList = CostTable::Medoids;

constexpr size_t exploring_members = 5000;  // enough to find good optima, though not to tell the best
constexpr size_t survivors = 4;             // of a generation

/// The work of a generation follows the number of medoids in all its sets.
size_t searches_for(size_t clusters) { return std::clamp<size_t>(80 / clusters, 4, 8); }

/// Each brings fresh random starts. They take about an allreduce for each cluster, and more clusters gain less by them.
size_t generations_for(size_t clusters) { return std::clamp<size_t>(48 / clusters, 2, 4); }

/// How many rows near each mean become candidates. Rows of few bins are cheap to try.
size_t breadth_for(size_t bins) { return std::clamp<size_t>(1200 / bins, 2, 6); }

/// Sets of medoids that improve side by side, judged by one sample. Everything is collective.
class Population {
 public:
  /// `first_medoids` show how large the costs are.
  Population(Communicator& comm, const Shard& shard, const CostScale& scale, const std::vector<uint32_t>& members,
             std::span<const int64_t> first_medoids)
      : comm_(comm), shard_(shard), scale_(scale), table_(scale, members, ceiling_for(members, first_medoids)) {}

  /// Enters rows in the pool, and returns their numbers there. Equal rows get one number.
  MedoidList enter(std::span<const int64_t> positions) {
    std::vector<int64_t> unknown;
    for (const int64_t position : positions) {
      if (number_at_.emplace(position, 0).second) unknown.push_back(position);
    }
    const Points points = replicate_candidates(comm_, shard_, unknown);
    std::vector<uint32_t> fresh;
    for (uint32_t i = 0; i < unknown.size(); ++i) {
      const auto [entry, is_new] = number_of_content_.emplace(digest(points[i]).low, positions_.size());
      number_at_[unknown[i]] = entry->second;
      if (!is_new) continue;
      fresh.push_back(i);
      positions_.push_back(unknown[i]);
    }
    table_.append(points.take(fresh));
    MedoidList numbers;
    for (const int64_t position : positions) numbers.push_back(number_at_[position]);
    return numbers;
  }

  void add(MedoidList medoids) { sets_.push_back(std::move(medoids)); }

  /// Adds sets drawn from the pool until there are `count`.
  void fill_at_random(size_t count, size_t clusters, uint64_t key) {
    while (sets_.size() < count) {
      const auto drawn = sample_without_replacement(std::ssize(positions_), clusters, mix(key, sets_.size()));
      sets_.emplace_back(drawn.begin(), drawn.end());
    }
  }

  /// Enters the `per_cluster` rows among `eligible` that are nearest to each cluster's mean, in every new set.
  void enter_central_rows(std::span<const uint32_t> eligible, size_t per_cluster) {
    std::vector<MedoidList> unseen;
    std::ranges::copy_if(sets_, std::back_inserter(unseen),
                         [&](const MedoidList& set) { return seen_.insert(set).second; });
    if (unseen.empty()) return;
    const size_t clusters = sets_[0].size(), members = table_.rows().size(), count = unseen.size();
    std::vector<uint32_t> rows(members * count);
    std::vector<int32_t> groups(members * count);
    for (size_t set = 0; set < count; ++set) {
      const std::vector<int32_t> slots = table_.nearest_slots(unseen[set]);
      for (size_t member = 0; member < members; ++member) {  // a row's turns are together, while it is in cache
        rows[member * count + set] = table_.rows()[member];
        groups[member * count + set] = static_cast<int32_t>(set * clusters) + slots[member];
      }
    }
    const Points means = cluster_means(comm_, shard_.points, rows, groups, {0, static_cast<int64_t>(count * clusters)},
                                       shard_.points.bins);
    enter(rows_nearest_to(comm_, shard_, scale_, eligible, means.with_layout(shard_.points.sparse), per_cluster));
  }

  /// Makes the best swap of every set until none helps. Then keeps the best `count` distinct sets, the best first.
  void descend(size_t count) {
    std::set<std::pair<uint32_t, MedoidList>> settled;
    const size_t pool = table_.size(), clusters = sets_[0].size();
    while (!sets_.empty()) {
      std::vector<uint32_t> totals = table_.price_swaps(sets_);
      sum_halves<uint32_t>(comm_, totals);
      const WorkScope scope(comm_, Work::repeated);
      std::set<MedoidList> moving;  // searches that meet go on as one
      for (size_t set = 0; set < sets_.size(); ++set) {
        MedoidList& medoids = sets_[set];
        const std::span own(&totals[set * clusters * pool], clusters * pool);
        const size_t best = kernels::place_of_minimum({reinterpret_cast<const int32_t*>(own.data()), own.size()});
        const bool helps = own[best] < own[medoids[0]];
        if (helps) medoids[best / pool] = best % pool;
        std::ranges::sort(medoids);
        helps ? void(moving.insert(medoids)) : void(settled.emplace(own[best], medoids));
      }
      sets_.assign(moving.begin(), moving.end());
    }
    for (const auto& [cost, medoids] : settled) {
      if (sets_.size() < count) sets_.push_back(medoids);
    }
  }

  /// The medoids of all the sets, one set after another.
  std::vector<int64_t> medoids() const {
    std::vector<int64_t> all;
    for (const MedoidList& set : sets_) {
      for (const uint32_t number : set) all.push_back(positions_[number]);
    }
    return all;
  }

 private:
  double ceiling_for(const std::vector<uint32_t>& members, std::span<const int64_t> medoids) const {
    constexpr double mean_costs = 16;  // rows beyond that are left to the rounds that follow this search
    constexpr int64_t one_in = 8;      // of the members is enough to tell
    std::vector<uint32_t> some;
    std::ranges::copy_if(members, std::back_inserter(some),
                         [&](uint32_t row) { return mix(shard_.mine.first + row) % one_in == 0; });
    const AssignedSample sample(scale_, some, replicate_candidates(comm_, shard_, medoids));
    std::array<int64_t, 2> sums{sample.total_cost(), std::ssize(some)};
    comm_.sum_in_place(sums);
    return mean_costs * static_cast<double>(sums[0]) / static_cast<double>(sums[1] + 1);
  }

  Communicator& comm_;
  const Shard& shard_;
  const CostScale& scale_;
  CostTable table_;
  std::vector<int64_t> positions_;  // of the pool's candidates
  std::map<int64_t, uint32_t> number_at_;
  std::map<uint64_t, uint32_t> number_of_content_;
  std::vector<MedoidList> sets_;
  std::set<MedoidList> seen_;  // whose central rows are in the pool
};

}  // namespace

size_t pooled_starting_rows(size_t clusters) { return searches_for(clusters) * clusters; }

std::vector<int64_t> pooled_search(Communicator& comm, const Shard& shard, const CostScale& scale,
                                   std::span<const int64_t> starting_rows, size_t clusters, uint64_t key) {
  const std::vector<uint32_t> few = sampled_rows(shard, exploring_members, key);
  const std::vector<uint32_t> many = sampled_rows(shard, pooled_members, key);
  const size_t searches = searches_for(clusters), generations = generations_for(clusters);
  const size_t breadth = breadth_for(shard.points.bins);

  Population explorers(comm, shard, scale, few, starting_rows.first(clusters));
  explorers.enter(starting_rows);
  for (size_t generation = 0; generation < generations; ++generation) {
    explorers.fill_at_random(searches, clusters, mix(key, generation));
    explorers.enter_central_rows(many, breadth);
    explorers.descend(generation + 1 < generations ? std::min(survivors, searches / 2) : breadth + 3);
  }

  const std::vector<int64_t> found = explorers.medoids();
  Population finalists(comm, shard, scale, many, std::span(found).first(clusters));
  const MedoidList numbers = finalists.enter(found);
  for (auto set = numbers.begin(); set != numbers.end(); set += clusters) finalists.add({set, set + clusters});
  finalists.enter_central_rows(many, 2 * breadth);
  finalists.descend(1);
  return finalists.medoids();
}

}  // namespace aitch
