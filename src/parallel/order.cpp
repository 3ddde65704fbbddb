#include "parallel/order.hpp"

#include "parallel/distributor.hpp"

namespace aitch {

std::vector<int64_t> places_in_order(Communicator& comm, std::span<const uint64_t> keys) {
  constexpr int coarse_bits = 32;
  std::vector<int64_t> coarse(keys.size());
  std::ranges::transform(keys, coarse.begin(), [](uint64_t key) { return static_cast<int64_t>(key >> coarse_bits); });
  const Distributor routes =
      Distributor::to_owners(comm, Partition::even(int64_t{1} << coarse_bits, comm.size()), coarse);
  const Buffer<uint64_t> arrived = routes.send<uint64_t>(keys);
  std::vector<uint32_t> order = numbers_in({0, std::ssize(arrived)});
  std::ranges::stable_sort(order, {}, [&](uint32_t i) { return arrived[i]; });
  Buffer<int64_t> places(order.size());
  int64_t next = comm.partition(order.size()).of(comm.rank()).first;
  for (const uint32_t i : order) places[i] = next++;
  routes.reply<int64_t>(places, coarse);
  return coarse;
}

}  // namespace aitch
