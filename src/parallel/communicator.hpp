#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "core/error.hpp"
#include "parallel/message.hpp"
#include "parallel/partition.hpp"

namespace aitch {

class Profile;
class Transport;

/// All of aitch's communication, on any back end. Every function below "Collective" must be called by every rank, in
/// the same order, also by a rank with no rows. No single MPI call moves more than round_bytes() between two ranks.
class Communicator {
 public:
  explicit Communicator(std::shared_ptr<Transport> transport);
  /// This rank alone, to run a stage on a replicated sample or as a test's reference.
  static Communicator self();

  int rank() const { return rank_; }
  int size() const { return size_; }
  bool is_root() const { return rank_ == 0; }
  /// More than 1 if the ranks are threads.
  int ranks_in_process() const;
  /// The ranks' clock.
  double seconds() const;
  const Transport& transport() const { return *transport_; }

  /// This rank's even share of `total` things.
  Range share(int64_t total) const { return Partition::even(total, size_).of(rank_); }

  size_t round_bytes() const { return round_bytes_; }
  void set_round_bytes(size_t bytes) { round_bytes_ = std::clamp<size_t>(bytes, 64, size_t{1} << 30); }
  /// What this rank has sent to other ranks.
  uint64_t bytes_sent() const { return bytes_sent_; }
  /// What times the collective calls, if anything does.
  Profile* profile() const { return profile_; }
  void set_profile(Profile* profile) { profile_ = profile; }

  // Collective. Sums of floating-point values go through ExactSums instead.

  void barrier() { sum(0); }
  void sum_in_place(std::span<int64_t> values);
  void min_in_place(std::span<int64_t> values);
  void max_in_place(std::span<double> values);
  /// Replaces each value by its sum over the lower ranks.
  void sum_lower_ranks(std::span<int64_t> values);
  int64_t sum(int64_t value);
  int64_t min(int64_t value);
  int64_t max(int64_t value) { return -min(-value); }
  double max_real(double value);
  bool any(bool value) { return max(value ? 1 : 0) > 0; }
  /// The sum modulo 2^64, for checksums.
  uint64_t wrapping_sum(uint64_t value) { return static_cast<uint64_t>(sum(static_cast<int64_t>(value))); }

  /// How many ranks share this rank's memory.
  int ranks_on_node();

  /// The partition in which each rank holds its `count`.
  Partition partition(size_t count);

  void broadcast(Message& message, int root = 0);
  void broadcast(std::string& text, int root = 0);

  /// The all-to-all beneath Records: `messages[r]` goes to rank r, and the result holds what came from each rank.
  std::vector<Message> exchange(std::vector<Message> messages);
  /// The two steps beneath Distributor: one number for each rank; and bytes whose sizes both ends know.
  std::vector<int64_t> exchange_counts(std::span<const int64_t> counts);
  void transfer(std::span<const std::span<const std::byte>> outgoing, std::span<const std::span<std::byte>> incoming);

  /// Every rank's message, in rank order. For bounded data only.
  std::vector<Message> all_gather(Message mine);

  /// Every rank's values, joined in rank order. For bounded data only. The first form saves a call, where all ranks
  /// know who holds how many.
  template <class Values>
  auto concatenate(const Values& mine, const Partition& holders) {
    using T = typename Values::value_type;
    const Partition bytes = holders.times(sizeof(T));
    std::conditional_t<std::is_same_v<Values, Buffer<T>>, Buffer<T>, std::vector<T>> all(bytes.total() / sizeof(T));
    gather_bytes(std::as_bytes(std::span(mine)), bytes, std::as_writable_bytes(std::span(all)));
    return all;
  }
  template <class Values>
  auto concatenate(const Values& mine) {
    return concatenate(mine, partition(mine.size()));
  }

  template <class T>
  Rows<T> concatenate_rows(const Rows<T>& mine) {
    Rows<T> all(mine.bins, mine.sparse);
    all.values = concatenate(mine.values);
    if (!mine.sparse) return all;
    all.indices = concatenate(mine.indices);
    std::vector<int64_t> lengths(mine.size());
    for (size_t row = 0; row < mine.size(); ++row) lengths[row] = mine.offsets[row + 1] - mine.offsets[row];
    for (const int64_t length : concatenate(lengths)) all.offsets.push_back(all.offsets.back() + length);
    return all;
  }

  /// Runs `local_work`, which makes no collective call. If it throws on any rank, all ranks throw the Error of the
  /// lowest such rank. Wrap whatever can fail on some ranks only.
  void agree(const std::function<void()>& local_work);

 private:
  void gather_bytes(std::span<const std::byte> mine, const Partition& partition, std::span<std::byte> all);
  template <class Call>
  void timed(Call call);
  template <class T, class Call>
  void in_rounds(std::span<T> values, Call call);

  std::shared_ptr<Transport> transport_;
  int rank_ = 0;
  int size_ = 1;
  size_t round_bytes_ = size_t{64} << 20;
  uint64_t bytes_sent_ = 0;
  Profile* profile_ = nullptr;
};

}  // namespace aitch
