#include "contrast/bin_tests.hpp"

#include "contrast/bin_model.hpp"
#include "contrast/distributions.hpp"

namespace aitch {
namespace {

constexpr size_t leaders_of_all = 12, leaders_of_groups = 6;

/// The whole rows, or one group, in the observations that have enough of it.
class Part {
 public:
  Part(int32_t group, const Design& design, const GroupPools& pools, const Pooling& pooling)
      : group(group), one_count_(pooling.one_count) {
    constexpr double least_part = 0.05;  // of the median total
    std::vector<double> all(design.size()), filled;
    for (size_t pool = 0; pool < pooling.count(); ++pool) {
      if (group < 0 || pools.groups[pool] == group) all[pools.observations[pool]] += pooling.totals[pool] / one_count_;
    }
    std::ranges::copy_if(all, std::back_inserter(filled), [](double total) { return total > 0; });
    const double least = group < 0 ? 0 : least_part * median_of(filled);
    std::vector<int32_t> places(all.size(), -1);
    for (uint32_t i = 0; i < all.size(); ++i) {
      if (all[i] <= least) continue;
      places[i] = static_cast<int32_t>(observations.size());
      observations.push_back(i);
      totals.push_back(all[i]);
    }
    for (size_t pool = 0; pool < pooling.count(); ++pool) {
      const int32_t place = places[pools.observations[pool]];
      if (place >= 0 && (group < 0 || pools.groups[pool] == group)) pools_.emplace_back(pool, place);
    }
  }

  /// From a bin's sums in all pools.
  void take_counts(std::span<const double> sums, std::span<double> counts) const {
    std::ranges::fill(counts, 0);
    for (const auto& [pool, place] : pools_) counts[place] += sums[pool] / one_count_;
  }

  int32_t group;
  std::vector<uint32_t> observations;
  std::vector<double> totals;
  std::optional<BinModel> model;
  std::vector<double> fits;

 private:
  double one_count_;
  std::vector<std::pair<uint32_t, uint32_t>> pools_;  // each with its place among the observations
};

/// Those that two rows hold, the commonest first.
std::vector<int32_t> bins_to_test(const std::vector<int64_t>& holders) {
  std::vector<int32_t> bins;
  for (int32_t bin = 0; bin < holders.size(); ++bin) {
    if (holders[bin] > 1) bins.push_back(bin);
  }
  std::ranges::stable_sort(bins, std::greater(), [&](int32_t bin) { return holders[bin]; });
  return bins;
}

void add_q_values(std::span<BinTest> family) {
  std::vector<double> p;
  std::ranges::transform(family, std::back_inserter(p), &BinTest::p);
  for (size_t i = 0; const double q : q_values(p)) family[i++].q = q;
}

std::vector<BinTest> leading(std::span<const BinTest> family, size_t count) {
  std::vector<BinTest> first(std::min(count, family.size()));
  std::ranges::partial_sort_copy(family, first, [](const BinTest& a, const BinTest& b) {
    return std::tie(a.p, a.group, a.bin) < std::tie(b.p, b.group, b.bin);
  });
  return first;
}

}  // namespace

BinTests test_bins(const Context& context, Corpus& corpus, const Design& design, const GroupPools& pools,
                   const Pooling& pooling) {
  const auto phase = context.monitor.phase("bins");
  Communicator& comm = context.comm;
  BinTests found;
  std::vector<Part> parts;
  for (int32_t group = -1; group < std::ssize(pools.names); ++group) {
    if (BinModel::is_testable(design.only(parts.emplace_back(group, design, pools, pooling).observations))) continue;
    found.untested.push_back(group);
    parts.pop_back();
  }
  const std::vector<int32_t> bins = bins_to_test(corpus.survey().statistics.rows_using_bin);
  const size_t common = std::min(bins.size(), std::clamp<size_t>((size_t{1} << 22) / pooling.count(), 30, 2000));
  const size_t together = std::max(common, divide_up(pooling.affordable(), pooling.count()));
  const Range all_pools{0, static_cast<int64_t>(pooling.count())};

  // If the sums of all bins do not fit at once, the rows are read again for each band of them.
  Rows<double> sums;
  for (size_t first = 0; first < bins.size(); first += together) {
    const std::span<const int32_t> band = std::span(bins).subspan(first, std::min(together, bins.size() - first));
    sums = {};
    sums = pooling.sums(band, all_pools);
    const Range mine = comm.share(std::ssize(band));
    for (Part& part : parts) {
      if (first == 0) {
        auto counts = Rows<double>::zeros(common, part.totals.size());
        for (size_t line = 0; line < common; ++line) part.take_counts(sums[line].values, counts.values_of(line));
        part.model.emplace(design.only(part.observations), part.totals, counts, pooling.are_counts,
                           random_key(context.seed, "contrast.matching", part.group + 1));
      }
      std::vector<double> counts(part.totals.size()), fits;
      for (int64_t line = mine.first; line < mine.end; ++line) {
        part.take_counts(sums[line].values, counts);
        part.model->fit(band[line], counts, fits);
      }
      std::ranges::copy(comm.concatenate(fits), std::back_inserter(part.fits));
    }
    context.checkpoint.stop_if_signalled();
  }

  const Range mine = comm.share(bins.empty() ? 0 : std::ssize(parts));
  for (const Part& part : std::span(parts).subspan(mine.first, mine.size())) {
    for (const auto& [bin, change, p] : part.model->test(part.fits))
      found.tests.push_back({part.group, bin, change, p, 1});
  }
  found.tests = comm.concatenate(found.tests);
  std::ranges::sort(found.tests, {}, [](const BinTest& test) { return std::tuple(test.group, test.p, test.bin); });
  const std::span<BinTest> of_all = std::span(found.tests).first(std::ranges::count(found.tests, -1, &BinTest::group)),
                           of_groups = std::span(found.tests).subspan(of_all.size());
  add_q_values(of_all);
  add_q_values(of_groups);

  std::vector<BinTest> drawn = leading(of_all, leaders_of_all);
  std::ranges::copy(leading(of_groups, leaders_of_groups), std::back_inserter(drawn));
  std::vector<int32_t> held = bins;
  if (bins.size() > together) {
    held.clear();
    for (const BinTest& test : drawn) {
      if (std::ranges::count(held, test.bin) == 0) held.push_back(test.bin);
    }
    sums = pooling.sums(held, all_pools);
  }
  for (const BinTest& test : drawn) {
    const Part& part = *std::ranges::find(parts, test.group, &Part::group);
    std::vector<double> counts(part.totals.size()), shares(design.size(), NAN);
    part.take_counts(sums[std::ranges::find(held, test.bin) - held.begin()].values, counts);
    for (size_t i = 0; i < counts.size(); ++i) shares[part.observations[i]] = counts[i] / part.totals[i];
    found.leaders.push_back({test, std::move(shares)});
  }
  return found;
}

}  // namespace aitch
