#include "mpi/transport.hpp"

#include <hdf5.h>

#include <array>
#include "aitch/transport.hpp"

namespace aitch {
namespace {

/// The caller may have told MPI to return its errors, and not to abort.
void check(int status) {
  if (status == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(status, text.data(), &length);
  throw RunError("a call of MPI failed: " + std::string(text.data(), length));
}

int ask(int (*question)(MPI_Comm, int*), MPI_Comm handle) {
  int answer = 0;
  check(question(handle, &answer));
  return answer;
}

class MpiTransport : public Transport {
 public:
  explicit MpiTransport(MPI_Comm handle) : Transport(ask(MPI_Comm_rank, handle), ask(MPI_Comm_size, handle)) {
    check(MPI_Comm_dup(handle, &handle_));
    check(MPI_Comm_dup(handle, &spare_));
  }

  ~MpiTransport() override {
    int finalized = 0;
    MPI_Finalized(&finalized);
    if (finalized != 0 || abandoned_) return;
    MPI_Comm_free(&handle_);
    MPI_Comm_free(&spare_);
  }

  bool all_have_failed() const override {
    constexpr double patience_seconds = 10;
    MPI_Request request = MPI_REQUEST_NULL;
    int arrived = 0, status = abandoned_ ? MPI_ERR_OTHER : MPI_Ibarrier(spare_, &request);
    const double deadline = MPI_Wtime() + patience_seconds;
    while (status == MPI_SUCCESS && arrived == 0 && MPI_Wtime() < deadline)
      status = MPI_Test(&request, &arrived, MPI_STATUS_IGNORE);
    abandoned_ = status != MPI_SUCCESS || arrived == 0;
    return !abandoned_;
  }

  void all_reduce(std::span<int64_t> values, Reduction reduction) override {
    const bool least = reduction == Reduction::minimum;
    check(MPI_Allreduce(MPI_IN_PLACE, values.data(), checked_cast<int>(values.size()),
                        least ? MPI_INT64_T : MPI_UINT64_T, least ? MPI_MIN : MPI_SUM, handle_));
  }

  void broadcast(std::span<std::byte> bytes, int root) override {
    check(MPI_Bcast(bytes.data(), checked_cast<int>(bytes.size()), MPI_BYTE, root, handle_));
  }

  void all_gather(std::span<std::byte> all, std::span<const int64_t> cuts) override {
    std::vector<int> counts(size), starts(size);
    for (int other = 0; other < size; ++other) {
      starts[other] = checked_cast<int>(cuts[other]);
      counts[other] = checked_cast<int>(cuts[other + 1] - cuts[other]);
    }
    if (std::ranges::count(counts, counts[0]) == size) {  // for which libraries have quicker algorithms
      check(MPI_Allgather(MPI_IN_PLACE, 0, MPI_BYTE, all.data(), counts[0], MPI_BYTE, handle_));
    } else {
      check(MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_BYTE, all.data(), counts.data(), starts.data(), MPI_BYTE, handle_));
    }
  }

  void all_to_all(std::span<const int64_t> sent, std::span<int64_t> received) override {
    check(MPI_Alltoall(sent.data(), 1, MPI_INT64_T, received.data(), 1, MPI_INT64_T, handle_));
  }

  void transfer(std::span<const std::span<const std::byte>> outgoing, std::span<const std::span<std::byte>> incoming,
                size_t round_bytes) override {
    // Posting for all ranks at once would have them all compete for each link, and MPI search a long queue.
    constexpr int partners_at_once = 32;
    for (int step = 1; step < size; step += partners_at_once) {
      transfer_with(step, std::min(step + partners_at_once, size), outgoing, incoming, round_bytes);
    }
  }

  int ranks_on_node() override {
    MPI_Comm node;
    check(MPI_Comm_split_type(handle_, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &node));
    const int ranks = ask(MPI_Comm_size, node);
    MPI_Comm_free(&node);
    return ranks;
  }

#ifdef H5_HAVE_PARALLEL  // without it, the ranks are simulated ones that take turns in one process
  bool share_hdf5_access(int64_t property_list) const override {
    return size > 1 && H5Pset_fapl_mpio(property_list, handle_, MPI_INFO_NULL) >= 0;
  }
#endif

  double seconds() const override { return MPI_Wtime(); }

 private:
  /// With the ranks from `nearest` places away up to `end`. Both ends of a pair know its size, so they count the same
  /// rounds. Pairs with nothing to say cost nothing.
  void transfer_with(int nearest, int end, std::span<const std::span<const std::byte>> outgoing,
                     std::span<const std::span<std::byte>> incoming, size_t round_bytes) {
    std::vector<MPI_Request> requests;
    for (size_t first = 0;; first += round_bytes) {
      requests.clear();
      for (int step = nearest; step < end; ++step) {
        const int from = (rank + size - step) % size, to = (rank + step) % size;
        if (const size_t count = batch_at(first, round_bytes, incoming[from].size()).size()) {
          check(MPI_Irecv(incoming[from].data() + first, checked_cast<int>(count), MPI_BYTE, from, 0, handle_,
                          &requests.emplace_back()));
        }
        if (const size_t count = batch_at(first, round_bytes, outgoing[to].size()).size()) {
          check(MPI_Isend(outgoing[to].data() + first, checked_cast<int>(count), MPI_BYTE, to, 0, handle_,
                          &requests.emplace_back()));
        }
      }
      if (requests.empty()) return;
      check(MPI_Waitall(checked_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE));
    }
  }

  MPI_Comm handle_ = MPI_COMM_NULL;
  MPI_Comm spare_ = MPI_COMM_NULL;  // on which no other call can be under way
  mutable bool abandoned_ = false;
};

}  // namespace

std::shared_ptr<Transport> mpi_transport(MPI_Comm handle) { return std::make_shared<MpiTransport>(handle); }

}  // namespace aitch
