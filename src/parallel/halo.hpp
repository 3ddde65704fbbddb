#pragma once

#include "parallel/distributor.hpp"

namespace aitch {

/// Copies of other ranks' entries of a sharded array, kept after this rank's own. The exchange is planned once.
class Halo {
 public:
  /// Collective. `ghosts` are the ascending numbers of the entries to copy.
  Halo(Communicator& comm, const Partition& owners, std::span<const int64_t> ghosts)
      : routes_(Distributor::to_owners(comm, owners, ghosts)),
        mine_(owners.of(comm.rank())),
        ghosts_(ghosts.size()),
        asked_(routes_.send<int64_t>(ghosts)) {}

  /// This rank's entries and its ghosts.
  size_t size() const { return mine_.size() + ghosts_; }

  /// Collective. Brings the ghosts up to date in `values`, which has `width` for each of size() entries.
  template <class T>
  void refresh(std::span<T> values, size_t width = 1) const {
    Buffer<T> answers(asked_.size() * width);
    for (size_t i = 0; i < asked_.size(); ++i) {
      std::copy_n(&values[(asked_[i] - mine_.first) * width], width, &answers[i * width]);
    }
    routes_.reply<T>(answers, values.subspan(mine_.size() * width), width);
  }

 private:
  Distributor routes_;
  Range mine_;
  size_t ghosts_;
  Buffer<int64_t> asked_;
};

}  // namespace aitch
