#pragma once

#include "parallel/communicator.hpp"

namespace aitch {

/// Collective, for ranks that are all threads of one process. Gives each the object of the rank `owner`.
template <class T>
std::shared_ptr<T> shared_among_threads(Communicator& comm, const std::shared_ptr<T>& mine, int owner = 0) {
  Message message;
  message.put(std::span(&mine, 1));
  comm.broadcast(message, owner);
  std::shared_ptr<T> theirs = message.take<std::span<const std::shared_ptr<T>>>()[0];
  comm.barrier();
  return theirs;
}

}  // namespace aitch
