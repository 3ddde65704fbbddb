#include "parallel/halo.hpp"

#include "parallel/records.hpp"
#include "parallel/relay.hpp"

namespace aitch {
namespace {

// A rank that wants more of another's entries takes them all, since those can be sent from where they lie.
constexpr size_t all_from_one_in = 2;
constexpr size_t usual_entry_bytes = 64;

/// Ascending, and each once.
std::vector<int64_t> ghosts_among(Range run, std::vector<int64_t> wanted) {
  if (wanted.size() * all_from_one_in < run.size()) {
    std::ranges::sort(wanted);
    wanted.erase(std::unique(wanted.begin(), wanted.end()), wanted.end());
    return wanted;
  }
  std::vector<bool> marked(run.size());
  for (const int64_t number : wanted) marked[number - run.first] = true;
  const bool all = std::count(marked.begin(), marked.end(), true) * all_from_one_in >= run.size();
  wanted.clear();
  for (int64_t number = run.first; number < run.end; ++number) {
    if (all || marked[number - run.first]) wanted.push_back(number);
  }
  return wanted;
}

}  // namespace

Halo::Halo(Communicator& comm, const Partition& owners, std::span<const int64_t> wanted)
    : comm_(&comm), owners_(owners), mine_(owners.of(comm.rank())), takes_all_(comm.size()) {
  std::vector<std::vector<int64_t>> by_owner(comm.size());
  for (const int64_t number : wanted) by_owner[owners.owner(number)].push_back(number);
  Records<std::span<const int64_t>> requests(comm);
  std::vector<int64_t> cuts{0}, bytes;
  for (int rank = 0; rank < comm.size(); ++rank) {
    const std::vector<int64_t> ghosts = ghosts_among(owners.of(rank), std::move(by_owner[rank]));
    if (!ghosts.empty()) requests.post(rank, ghosts);
    ghosts_.insert(ghosts_.end(), ghosts.begin(), ghosts.end());
    cuts.push_back(std::ssize(ghosts_));
    bytes.push_back(static_cast<int64_t>(ghosts.size() * usual_entry_bytes));
  }
  ghost_runs_ = Partition(cuts);
  relayed_ = relay_pays(comm, bytes);

  std::ranges::fill(cuts, 0);
  requests.deliver().for_each([&](int from, std::span<const int64_t> numbers) {
    takes_all_[from] = numbers.size() == mine_.size();
    for (const int64_t number : takes_all_[from] ? numbers.first(0) : numbers) {
      picked_.push_back(checked_cast<uint32_t>(number - mine_.first));
    }
    cuts[from + 1] = std::ssize(picked_);
  });
  for (int rank = 0; rank < comm.size(); ++rank) cuts[rank + 1] = std::max(cuts[rank], cuts[rank + 1]);
  picked_runs_ = Partition(std::move(cuts));
}

size_t Halo::place_of(int64_t number) const {
  if (mine_.contains(number)) return number - mine_.first;
  const int owner = owners_.owner(number);
  const Range theirs = owners_.of(owner), run = ghost_runs_.of(owner);
  if (run.size() == theirs.size()) return mine_.size() + run.first + (number - theirs.first);
  return mine_.size() +
         (std::lower_bound(ghosts_.begin() + run.first, ghosts_.begin() + run.end, number) - ghosts_.begin());
}

void Halo::carry(std::span<const std::byte> packed, std::span<std::byte> values, size_t entry_bytes) const {
  const auto part = [&](auto bytes, Range run) {
    return bytes.subspan(run.first * entry_bytes, run.size() * entry_bytes);
  };
  const std::span<std::byte> own = values.first(mine_.size() * entry_bytes), ghosts = values.subspan(own.size());
  std::vector<std::span<const std::byte>> outgoing(comm_->size());
  std::vector<std::span<std::byte>> incoming(comm_->size());
  for (int rank = 0; rank < comm_->size(); ++rank) {
    outgoing[rank] = takes_all_[rank] ? own : part(packed, picked_runs_.of(rank));
    incoming[rank] = part(ghosts, ghost_runs_.of(rank));
  }
  if (!relayed_) return comm_->transfer(outgoing, incoming);
  relay(*comm_, outgoing,
        [&](int rank, auto bytes) { std::copy_n(bytes.data(), bytes.size(), incoming[rank].data()); });
}

}  // namespace aitch
