#pragma once

#include <tuple>

#include "parallel/communicator.hpp"

namespace aitch {

/// Typed records for other ranks, where sizes vary or the routes serve only once and no Distributor would pay. A field
/// is a plain value, a std::span of constant ones, or a RowView; the last two are read in place where they arrive.
///
///     Records<int64_t, PointView> rows(comm);
///     rows.post(owner, position, point);
///     rows.deliver().for_each([&](int from, int64_t position, PointView point) { ... });
template <class... Fields>
class Records {
 public:
  explicit Records(Communicator& comm) : comm_(&comm), messages_(comm.size()) {}

  void post(int rank, const Fields&... fields) {
    Message& message = messages_[rank];
    if (!last_sizes_.empty()) message.reserve(last_sizes_[rank] + last_sizes_[rank] / 4);
    (put(message, fields), ...);
  }

  /// Collective. The records that were posted for this rank. This object is then empty, and expects about as many
  /// again: one that is kept from batch to batch spares its messages the copying that growth takes.
  Records deliver() {
    last_sizes_.resize(messages_.size());
    std::ranges::transform(messages_, last_sizes_.begin(), [](Message& one) { return one.bytes().size(); });
    Records arrived(*comm_);
    arrived.messages_ = comm_->exchange(std::exchange(messages_, std::move(arrived.messages_)));
    return arrived;
  }

  /// Reads delivered records, once: by rank of origin, and then in the order of posting. Views last as long as this.
  template <class Visit>
  void for_each(Visit visit) {
    for (int from = 0; from < std::ssize(messages_); ++from) {
      while (messages_[from].has_more()) {
        std::apply(visit, std::tuple<int, Fields...>{from, take(messages_[from], std::type_identity<Fields>())...});
      }
    }
  }

 private:
  template <class T>
  static void put(Message& message, const T& value) {
    message.put(value);
  }
  template <class T>
  static void put(Message& message, std::span<const T> values) {
    message.put_array(values);
  }
  template <class T>
  static void put(Message& message, RowView<T> row) {
    message.put_row(row);
  }
  template <class T>
  static T take(Message& message, std::type_identity<T>) {
    return message.take<T>();
  }
  template <class T>
  static std::span<const T> take(Message& message, std::type_identity<std::span<const T>>) {
    return message.take_array<T>();
  }
  template <class T>
  static RowView<T> take(Message& message, std::type_identity<RowView<T>>) {
    return message.take_row<T>();
  }

  Communicator* comm_;
  std::vector<Message> messages_;
  std::vector<size_t> last_sizes_;
};

}  // namespace aitch
