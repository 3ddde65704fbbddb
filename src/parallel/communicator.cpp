#include "parallel/communicator.hpp"

#include <bit>
#include <numeric>

#include "aitch/transport.hpp"
#include "core/stop_check.hpp"
#include "parallel/profile.hpp"
#include "parallel/relay.hpp"

namespace aitch {
namespace {

/// One rank has nobody to talk to.
class SerialTransport : public Transport {
 public:
  SerialTransport() : Transport(0, 1) {}
  void all_reduce(std::span<int64_t>, Reduction) override {}
  void broadcast(std::span<std::byte>, int) override {}
  void all_gather(std::span<std::byte>, std::span<const int64_t>) override {}
  void all_to_all(std::span<const int64_t> sent, std::span<int64_t> received) override { received[0] = sent[0]; }
  void transfer(std::span<const std::span<const std::byte>>, std::span<const std::span<std::byte>>, size_t) override {}
  int ranks_on_node() override { return 1; }
};

/// Its own inverse, and makes the bits of doubles sort as they do.
int64_t flip_if_negative(int64_t bits) { return bits < 0 ? bits ^ INT64_MAX : bits; }

}  // namespace

Communicator::Communicator(std::shared_ptr<Transport> transport)
    : transport_(std::move(transport)), rank_(transport_->rank), size_(transport_->size) {}

Communicator Communicator::self() { return Communicator(std::make_shared<SerialTransport>()); }

int Communicator::ranks_in_process() const { return transport_->ranks_in_process(); }

double Communicator::seconds() const { return transport_->seconds(); }

template <class Call>
void Communicator::timed(Call call) {
  stop_if_asked();
  if (profile_ == nullptr || size_ == 1) return call();
  profile_->enter_call();
  call();
  profile_->leave_call();
}

template <class T, class Call>
void Communicator::in_rounds(std::span<T> values, Call call) {
  if (size_ == 1) return;
  const size_t step = round_bytes_ / sizeof(T);
  for (size_t first = 0; first < values.size(); first += step) {
    timed([&] { call(values.subspan(first, std::min(step, values.size() - first))); });
  }
  bytes_sent_ += values.size_bytes();
}

void Communicator::sum_in_place(std::span<int64_t> values) {
  in_rounds(values, [&](std::span<int64_t> part) { transport_->all_reduce(part, Transport::Reduction::wrapping_sum); });
}

void Communicator::min_in_place(std::span<int64_t> values) {
  in_rounds(values, [&](std::span<int64_t> part) { transport_->all_reduce(part, Transport::Reduction::minimum); });
}

void Communicator::max_in_place(std::span<double> values) {
  std::vector<int64_t> keys(values.size());
  for (size_t i = 0; i < keys.size(); ++i) keys[i] = flip_if_negative(std::bit_cast<int64_t>(-values[i]));
  min_in_place(keys);
  for (size_t i = 0; i < keys.size(); ++i) values[i] = -std::bit_cast<double>(flip_if_negative(keys[i]));
}

void Communicator::sum_lower_ranks(std::span<int64_t> values) {
  // By recursive doubling, since OpenMPI's MPI_Exscan passes through the ranks one after another.
  std::vector<int64_t> running(values.begin(), values.end()), received(values.size());
  std::ranges::fill(values, 0);
  for (int reach = 1; reach < size_; reach *= 2) {
    std::vector<std::span<const std::byte>> outgoing(size_);
    std::vector<std::span<std::byte>> incoming(size_);
    if (rank_ + reach < size_) outgoing[rank_ + reach] = std::as_bytes(std::span(running));
    if (rank_ >= reach) incoming[rank_ - reach] = std::as_writable_bytes(std::span(received));
    transfer(outgoing, incoming);
    for (size_t i = 0; i < values.size() && rank_ >= reach; ++i) {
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

int Communicator::ranks_on_node() { return transport_->ranks_on_node(); }

Partition Communicator::partition(size_t count) {
  std::vector<int64_t> cuts(size_ + 1);
  cuts[rank_ + 1] = checked_cast<int64_t>(count);
  const std::span<std::byte> counts = std::as_writable_bytes(std::span(cuts).subspan(1));
  if (size_ > 1) timed([&] { transport_->all_gather(counts, Partition::even(std::ssize(counts), size_).cuts()); });
  std::partial_sum(cuts.begin(), cuts.end(), cuts.begin());
  return Partition(std::move(cuts));
}

void Communicator::broadcast(Message& message, int root) {
  if (size_ == 1) return;
  uint64_t length = message.bytes().size();
  timed([&] { transport_->broadcast(std::as_writable_bytes(std::span(&length, 1)), root); });
  message.resize(length);
  in_rounds(message.bytes(), [&](std::span<std::byte> part) { transport_->broadcast(part, root); });
  if (rank_ != root) bytes_sent_ -= length;
}

void Communicator::broadcast(std::string& text, int root) {
  Message message;
  message.put_array(text);
  broadcast(message, root);
  text = message.take_text();
}

void Communicator::gather_bytes(std::span<const std::byte> mine, const Partition& partition, std::span<std::byte> all) {
  std::copy_n(mine.data(), mine.size(), all.data() + partition.of(rank_).first);  // ranges::copy would go byte by byte
  if (size_ == 1) return;
  for (size_t first = 0; first < all.size(); first += round_bytes_) {
    const Range window = batch_at(first, round_bytes_, all.size());
    std::vector<int64_t> cuts{0};
    for (int rank = 0; rank < size_; ++rank) {
      cuts.push_back(std::clamp(partition.of(rank).end, window.first, window.end) - window.first);
    }
    timed([&] { transport_->all_gather(all.subspan(first, window.size()), cuts); });
  }
  bytes_sent_ += mine.size() * (size_ - 1);
}

std::vector<Message> Communicator::all_gather(Message mine) {
  const Partition parts = partition(mine.bytes().size());
  Buffer<std::byte> all(parts.total());
  gather_bytes(mine.bytes(), parts, all);
  std::vector<Message> messages(size_);
  for (int rank = 0; rank < size_; ++rank) {
    messages[rank].resize(parts.of(rank).size());
    std::copy_n(all.begin() + parts.of(rank).first, parts.of(rank).size(), messages[rank].bytes().begin());
  }
  return messages;
}

std::vector<int64_t> Communicator::exchange_counts(std::span<const int64_t> counts) {
  std::vector<int64_t> received(size_);
  timed([&] { transport_->all_to_all(counts, received); });
  return received;
}

void Communicator::transfer(std::span<const std::span<const std::byte>> outgoing,
                            std::span<const std::span<std::byte>> incoming) {
  if (size_ == 1) return;
  for (const std::span<const std::byte> part : outgoing) bytes_sent_ += part.size();
  timed([&] { transport_->transfer(outgoing, incoming, round_bytes_); });
}

std::vector<Message> Communicator::exchange(std::vector<Message> messages) {
  if (size_ == 1) return messages;
  std::vector<int64_t> sizes(size_);
  for (int rank = 0; rank < size_; ++rank) sizes[rank] = rank == rank_ ? 0 : std::ssize(messages[rank].bytes());
  if (ranks_in_process() == size_) {
    timed([&] { transport_->swap_messages(messages); });
    bytes_sent_ += std::reduce(sizes.begin(), sizes.end());
    return messages;
  }
  std::vector<Message> arrived(size_);
  std::swap(arrived[rank_], messages[rank_]);
  std::vector<std::span<const std::byte>> outgoing(size_);
  for (int rank = 0; rank < size_; ++rank) outgoing[rank] = messages[rank].bytes();
  if (relay_pays(*this, sizes)) {
    relay(*this, outgoing, [&](int from, std::span<const std::byte> bytes) {
      arrived[from].resize(bytes.size());
      std::copy_n(bytes.data(), bytes.size(), arrived[from].bytes().data());
    });
    return arrived;
  }
  sizes = exchange_counts(sizes);
  std::vector<std::span<std::byte>> incoming(size_);
  for (int rank = 0; rank < size_; ++rank) {
    if (rank == rank_) continue;
    arrived[rank].resize(sizes[rank]);
    incoming[rank] = arrived[rank].bytes();
  }
  transfer(outgoing, incoming);
  return arrived;
}

void Communicator::agree(const std::function<void()>& local_work) {
  Message failure;
  try {
    local_work();
  } catch (...) {
    const Error error = current_error();
    failure.put(error.cause());
    failure.put_array(std::string_view(error.what()));
  }
  const int64_t first_failed = min(failure.has_more() ? rank_ : size_);
  if (first_failed == size_) return;
  broadcast(failure, static_cast<int>(first_failed));
  const auto cause = failure.take<Cause>();
  const std::string message = failure.take_text();
  if (cause == Cause::input) throw InputError(message);
  if (cause == Cause::machine) throw RunError(message);
  throw Error(cause, message);
}

}  // namespace aitch
