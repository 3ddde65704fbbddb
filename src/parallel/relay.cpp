#include "parallel/relay.hpp"

#include <array>
#include <cmath>

#include "parallel/records.hpp"

namespace aitch {
namespace {

constexpr int64_t fewest_partners = 96;
constexpr int64_t most_message_bytes = 8192;  // copying more takes as long as a message's latency

}  // namespace

bool relay_pays(Communicator& comm, std::span<const int64_t> bytes) {
  if (comm.size() <= fewest_partners || comm.ranks_in_process() == comm.size()) return false;
  std::array<int64_t, 2> totals{};
  for (int rank = 0; rank < comm.size(); ++rank) {
    if (rank == comm.rank() || bytes[rank] == 0) continue;
    ++totals[0];
    totals[1] += bytes[rank];
  }
  comm.sum_in_place(totals);
  // A bundle's own partners are too few to be bundled again.
  const auto least = std::max(fewest_partners, static_cast<int64_t>(4 * std::sqrt(comm.size())));
  return totals[0] >= least * comm.size() && totals[1] <= most_message_bytes * totals[0];
}

void relay(Communicator& comm, std::span<const std::span<const std::byte>> outgoing,
           const std::function<void(int, std::span<const std::byte>)>& receive) {
  const auto columns = static_cast<int>(std::ceil(std::sqrt(comm.size())));
  Records<int, std::span<const std::byte>> along_row(comm), down_column(comm);
  for (int to = 0; to < comm.size(); ++to) {
    const int corner = comm.rank() / columns * columns + to % columns;
    // The last row may be short.
    if (!outgoing[to].empty()) along_row.post(corner < comm.size() ? corner : corner - columns, to, outgoing[to]);
  }
  along_row.deliver().for_each([&](int from, int to, auto bytes) { down_column.post(to, from, bytes); });
  down_column.deliver().for_each([&](int /*corner*/, int from, auto bytes) { receive(from, bytes); });
}

}  // namespace aitch
