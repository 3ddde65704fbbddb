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

  void post(int rank, const Fields&... fields) { (put(messages_[rank], fields), ...); }

  /// Collective. The records that were posted for this rank; this object is then empty.
  Records deliver() {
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
};

}  // namespace aitch
