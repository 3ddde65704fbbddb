#pragma once

#include "parallel/communicator.hpp"

namespace aitch {

/// An exchange that is planned once, and then carries any values along its routes, there and back (after ArborX). Each
/// of this rank's *items* has one destination. Items arrive by rank of origin, and then in their order there.
/// Everything is collective. Callers bound their memory by planning a batch at a time.
class Distributor {
 public:
  /// Item i goes to rank `destinations[i]`, or nowhere if that is negative.
  Distributor(Communicator& comm, std::span<const int> destinations);

  /// Key i goes to its owner; negative keys go nowhere.
  static Distributor to_owners(Communicator& comm, const Partition& owners, std::span<const int64_t> keys);

  size_t arrivals() const { return arriving_.total(); }

  /// Sends `width` values for each item, and returns those of the arrivals.
  template <class T>
  Buffer<T> send(std::span<const T> values, size_t width = 1) const {
    Buffer<T> packed(order_.size() * width), arrived(arrivals() * width);
    for (size_t i = 0; i < order_.size(); ++i) std::copy_n(&values[order_[i] * width], width, &packed[i * width]);
    carry(packed, leaving_, std::span(arrived), arriving_, width);
    return arrived;
  }

  /// The way back: `answers` has `width` values for each arrival, which land at their item's place in `out`.
  template <class T>
  void reply(std::span<const T> answers, std::span<T> out, size_t width = 1) const {
    if (in_order_) return carry(answers, arriving_, out, leaving_, width);
    Buffer<T> packed(order_.size() * width);
    carry(answers, arriving_, std::span(packed), leaving_, width);
    for (size_t i = 0; i < order_.size(); ++i) std::copy_n(&packed[i * width], width, &out[order_[i] * width]);
  }

 private:
  template <class Values, class T>
  void carry(const Values& from, const Partition& from_parts, std::span<T> to, const Partition& to_parts,
             size_t width) const {
    carry_bytes(std::as_bytes(std::span(from)), from_parts, std::as_writable_bytes(to), to_parts, width * sizeof(T));
  }
  void carry_bytes(std::span<const std::byte> from, const Partition& from_parts, std::span<std::byte> to,
                   const Partition& to_parts, size_t item_bytes) const;

  Communicator* comm_;
  std::vector<uint32_t> order_;  // the items that travel, by destination
  bool in_order_;                // whether that is all of them, as they stand
  bool relayed_;
  Partition leaving_, arriving_;
};

}  // namespace aitch
