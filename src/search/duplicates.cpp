#include "search/duplicates.hpp"

#include "core/hash.hpp"
#include "parallel/records.hpp"

namespace aitch {
namespace {

struct Copy {
  Digest digest;
  int64_t position;
  auto operator<=>(const Copy&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
};

/// Calls `visit` with each run of equal digests.
template <class Visit>
void for_each_group(std::span<const Copy> sorted, Visit visit) {
  for (size_t first = 0, end = 0; first < sorted.size(); first = end) {
    while (end < sorted.size() && sorted[end].digest == sorted[first].digest) ++end;
    visit(sorted.subspan(first, end - first));
  }
}

}  // namespace

Duplicates find_duplicates(const Context& context, const Shard& corpus, size_t useful) {
  Communicator& comm = context.comm;
  const auto phase = context.monitor.phase("duplicates");
  std::vector<Copy> mine(corpus.mine.size());
  for (size_t row = 0; row < mine.size(); ++row) {
    mine[row] = {digest(corpus.points[row]), corpus.mine.first + static_cast<int64_t>(row)};
  }
  std::ranges::sort(mine);

  // A rank reports one copy more than can be useful, so a digest's owner sees every surplus but never a mass.
  Records<Copy> reports(comm);
  for_each_group(mine, [&](std::span<const Copy> group) {
    for (const Copy& copy : group.first(std::min(group.size(), useful + 1))) {
      reports.post(static_cast<int>(copy.digest.high % comm.size()), copy);
    }
  });
  std::vector<Copy> owned;
  reports.deliver().for_each([&](int, const Copy& copy) { owned.push_back(copy); });
  if (comm.size() > 1) std::ranges::stable_sort(owned);  // they come in sorted runs, which are hard on a quicksort
  Records<std::span<const Copy>> first_copies(comm);
  for_each_group(owned, [&](std::span<const Copy> group) {
    int told = -1;
    for (const Copy& copy : group.subspan(std::min(group.size(), useful))) {
      const int home = corpus.positions.owner(copy.position);
      if (std::exchange(told, home) != home) first_copies.post(home, group.first(useful));
    }
  });

  Duplicates duplicates{std::vector<bool>(mine.size())};
  first_copies.deliver().for_each([&](int, std::span<const Copy> kept) {
    Duplicates::Group& group = duplicates.groups.emplace_back();
    for (const Copy& copy : kept) group.kept.push_back(copy.position);
    for (auto copy = std::ranges::upper_bound(mine, kept.back()); copy != mine.end() && copy->digest == kept[0].digest;
         ++copy) {
      group.surplus.push_back(static_cast<uint32_t>(copy->position - corpus.mine.first));
      duplicates.surplus[group.surplus.back()] = true;
    }
  });
  duplicates.candidates = comm.sum(std::count(duplicates.surplus.begin(), duplicates.surplus.end(), false));
  return duplicates;
}

}  // namespace aitch
