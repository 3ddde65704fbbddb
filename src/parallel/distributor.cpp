#include "parallel/distributor.hpp"

#include <numeric>

#include "parallel/relay.hpp"

namespace aitch {
namespace {

Partition partition_of(std::span<const int64_t> counts) {
  std::vector<int64_t> cuts(counts.size() + 1);
  std::partial_sum(counts.begin(), counts.end(), cuts.begin() + 1);
  return Partition(std::move(cuts));
}

}  // namespace

Distributor::Distributor(Communicator& comm, std::span<const int> destinations) : comm_(&comm) {
  std::vector<int64_t> counts(comm.size());
  for (const int rank : destinations) {
    if (rank >= 0) ++counts[rank];
  }
  leaving_ = partition_of(counts);
  arriving_ = partition_of(comm.exchange_counts(counts));
  for (int64_t& count : counts) count *= sizeof(int64_t);  // the usual item; the routes may carry any
  relayed_ = relay_pays(comm, counts);
  order_.resize(leaving_.total());
  for (int rank = 0; rank < comm.size(); ++rank) counts[rank] = leaving_.of(rank).first;
  for (uint32_t item = 0, end = checked_cast<uint32_t>(destinations.size()); item < end; ++item) {
    if (destinations[item] >= 0) order_[counts[destinations[item]]++] = item;
  }
  in_order_ = order_.size() == destinations.size() && std::ranges::is_sorted(destinations);
}

Distributor Distributor::to_owners(Communicator& comm, const Partition& owners, std::span<const int64_t> keys) {
  std::vector<int> destinations(keys.size());
  for (size_t i = 0; i < keys.size(); ++i) destinations[i] = keys[i] < 0 ? -1 : owners.owner(keys[i]);
  return {comm, destinations};
}

void Distributor::carry_bytes(std::span<const std::byte> from, const Partition& from_parts, std::span<std::byte> to,
                              const Partition& to_parts, size_t item_bytes) const {
  std::vector<std::span<const std::byte>> outgoing(comm_->size());
  std::vector<std::span<std::byte>> incoming(comm_->size());
  for (int rank = 0; rank < comm_->size(); ++rank) {
    outgoing[rank] = from.subspan(from_parts.of(rank).first * item_bytes, from_parts.of(rank).size() * item_bytes);
    incoming[rank] = to.subspan(to_parts.of(rank).first * item_bytes, to_parts.of(rank).size() * item_bytes);
  }
  const std::span<const std::byte> own = std::exchange(outgoing[comm_->rank()], {});
  std::copy_n(own.data(), own.size(), std::exchange(incoming[comm_->rank()], {}).data());
  if (!relayed_) return comm_->transfer(outgoing, incoming);
  relay(*comm_, outgoing,
        [&](int rank, auto bytes) { std::copy_n(bytes.data(), bytes.size(), incoming[rank].data()); });
}

}  // namespace aitch
