#include "runtime/communicator.hpp"

#include <numeric>

#include "runtime/native.hpp"

// MPI's default error handler aborts the job, so return codes are not checked.
namespace aitch {

Communicator::Communicator(std::shared_ptr<const NativeCommunicator> native) : native_(std::move(native)) {
  MPI_Comm_rank(native_->handle, &rank_);
  MPI_Comm_size(native_->handle, &size_);
}

Communicator Communicator::world() {
  return Communicator(std::make_shared<NativeCommunicator>(NativeCommunicator{MPI_COMM_WORLD}));
}

Communicator Communicator::self() {
  return Communicator(std::make_shared<NativeCommunicator>(NativeCommunicator{MPI_COMM_SELF}));
}

template <class T, class Call>
void Communicator::in_rounds(std::span<T> values, Call call) {
  if (size_ == 1) return;
  const size_t step = round_bytes_ / sizeof(T);
  for (size_t first = 0; first < values.size(); first += step) {
    call(values.data() + first, checked_cast<int>(std::min(step, values.size() - first)));
  }
  bytes_sent_ += values.size_bytes();
}

void Communicator::barrier() { MPI_Barrier(native_->handle); }

void Communicator::sum_in_place(std::span<int64_t> values) {
  in_rounds(values, [&](int64_t* part, int count) {
    MPI_Allreduce(MPI_IN_PLACE, part, count, MPI_INT64_T, MPI_SUM, native_->handle);
  });
}

void Communicator::min_in_place(std::span<int64_t> values) {
  in_rounds(values, [&](int64_t* part, int count) {
    MPI_Allreduce(MPI_IN_PLACE, part, count, MPI_INT64_T, MPI_MIN, native_->handle);
  });
}

void Communicator::max_in_place(std::span<double> values) {
  in_rounds(values, [&](double* part, int count) {
    MPI_Allreduce(MPI_IN_PLACE, part, count, MPI_DOUBLE, MPI_MAX, native_->handle);
  });
}

void Communicator::sum_lower_ranks(std::span<int64_t> values) {
  // By recursive doubling, since OpenMPI's MPI_Exscan passes through the ranks one after another.
  std::vector<int64_t> running(values.begin(), values.end()), received(values.size());
  std::ranges::fill(values, 0);
  for (int reach = 1; reach < size_; reach *= 2) {
    const int to = rank_ + reach < size_ ? rank_ + reach : MPI_PROC_NULL;
    const int from = rank_ >= reach ? rank_ - reach : MPI_PROC_NULL;
    in_rounds(std::span(running), [&](int64_t* part, int count) {
      MPI_Sendrecv(part, count, MPI_INT64_T, to, 0, received.data() + (part - running.data()), count, MPI_INT64_T, from,
                   0, native_->handle, MPI_STATUS_IGNORE);
    });
    if (from == MPI_PROC_NULL) continue;
    for (size_t i = 0; i < values.size(); ++i) {
      values[i] += received[i];
      running[i] += received[i];
    }
  }
}

int64_t Communicator::sum(int64_t value) {
  sum_in_place({&value, 1});
  return value;
}

int64_t Communicator::min(int64_t value) {
  min_in_place({&value, 1});
  return value;
}

double Communicator::max_real(double value) {
  max_in_place({&value, 1});
  return value;
}

uint64_t Communicator::wrapping_sum(uint64_t value) {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_UINT64_T, MPI_SUM, native_->handle);
  return value;
}

int Communicator::ranks_on_node() {
  MPI_Comm node;
  int ranks = 1;
  MPI_Comm_split_type(native_->handle, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &node);
  MPI_Comm_size(node, &ranks);
  MPI_Comm_free(&node);
  return ranks;
}

Partition Communicator::partition(size_t count) {
  std::vector<int64_t> cuts(size_ + 1);
  auto mine = checked_cast<int64_t>(count);
  MPI_Allgather(&mine, 1, MPI_INT64_T, &cuts[1], 1, MPI_INT64_T, native_->handle);
  std::partial_sum(cuts.begin(), cuts.end(), cuts.begin());
  return Partition(std::move(cuts));
}

void Communicator::broadcast_bytes(std::span<std::byte> bytes, int root) {
  in_rounds(bytes, [&](std::byte* part, int count) { MPI_Bcast(part, count, MPI_BYTE, root, native_->handle); });
  if (rank_ != root) bytes_sent_ -= bytes.size();
}

void Communicator::broadcast(Message& message, int root) {
  uint64_t length = message.bytes().size();
  MPI_Bcast(&length, 1, MPI_UINT64_T, root, native_->handle);
  message.bytes().resize(length);
  broadcast_bytes(message.bytes(), root);
}

void Communicator::broadcast(std::string& text, int root) {
  Message message;
  message.put_array(text);
  broadcast(message, root);
  text = message.take_text();
}

void Communicator::gather_bytes(std::span<const std::byte> mine, const Partition& partition, std::span<std::byte> all) {
  std::ranges::copy(mine, all.begin() + partition.of(rank_).first);
  if (size_ == 1) return;
  std::vector<int> counts(size_), starts(size_);
  for (size_t first = 0; first < all.size(); first += round_bytes_) {
    const Range window = batch_at(first, round_bytes_, all.size());
    for (int rank = 0; rank < size_; ++rank) {
      const int64_t start = std::clamp(partition.of(rank).first, window.first, window.end);
      starts[rank] = checked_cast<int>(start - window.first);
      counts[rank] = checked_cast<int>(std::clamp(partition.of(rank).end, window.first, window.end) - start);
    }
    MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_BYTE, all.data() + first, counts.data(), starts.data(), MPI_BYTE,
                   native_->handle);
  }
  bytes_sent_ += mine.size() * (size_ - 1);
}

std::vector<Message> Communicator::all_gather(Message mine) {
  const Partition parts = partition(mine.bytes().size());
  Buffer<std::byte> all(parts.total());
  gather_bytes(mine.bytes(), parts, all);
  std::vector<Message> messages(size_);
  for (int rank = 0; rank < size_; ++rank) {
    messages[rank].bytes().resize(parts.of(rank).size());
    std::copy_n(all.begin() + parts.of(rank).first, parts.of(rank).size(), messages[rank].bytes().begin());
  }
  return messages;
}

std::vector<Message> Communicator::exchange(std::vector<Message> outgoing) {
  if (size_ == 1) return outgoing;
  std::vector<uint64_t> sending(size_), receiving(size_);
  for (int rank = 0; rank < size_; ++rank) sending[rank] = rank == rank_ ? 0 : outgoing[rank].bytes().size();
  MPI_Alltoall(sending.data(), 1, MPI_UINT64_T, receiving.data(), 1, MPI_UINT64_T, native_->handle);
  std::vector<Message> incoming(size_);
  for (int rank = 0; rank < size_; ++rank) incoming[rank].bytes().resize(receiving[rank]);
  incoming[rank_] = std::move(outgoing[rank_]);

  // Both ends of a pair know its size, so they count the same rounds. Pairs with nothing to say cost nothing.
  std::vector<MPI_Request> requests;
  for (size_t first = 0; first == 0 || !requests.empty(); first += round_bytes_) {
    requests.clear();
    for (int step = 1; step < size_; ++step) {
      const int from = (rank_ + size_ - step) % size_, to = (rank_ + step) % size_;
      if (const size_t count = batch_at(first, round_bytes_, receiving[from]).size()) {
        MPI_Irecv(incoming[from].bytes().data() + first, checked_cast<int>(count), MPI_BYTE, from, 1, native_->handle,
                  &requests.emplace_back());
      }
      if (const size_t count = batch_at(first, round_bytes_, sending[to]).size()) {
        MPI_Isend(outgoing[to].bytes().data() + first, checked_cast<int>(count), MPI_BYTE, to, 1, native_->handle,
                  &requests.emplace_back());
        bytes_sent_ += count;
      }
    }
    MPI_Waitall(checked_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
  }
  return incoming;
}

void Communicator::agree(const std::function<void()>& local_work) {
  Message failure;
  try {
    local_work();
  } catch (const Error& error) {
    failure.put(error.code());
    failure.put_array(std::string_view(error.what()));
  }
  const int64_t first_failed = min(failure.has_more() ? rank_ : size_);
  if (first_failed == size_) return;
  broadcast(failure, static_cast<int>(first_failed));
  const auto code = failure.take<ExitCode>();
  const std::string message = failure.take_text();
  if (code == ExitCode::bad_input) throw InputError(message);
  if (code == ExitCode::failed) throw RunError(message);
  throw Error(code, message);
}

}  // namespace aitch
