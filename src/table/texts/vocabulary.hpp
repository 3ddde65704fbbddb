#pragma once

#include "parallel/communicator.hpp"
#include "table/texts/words.hpp"

namespace aitch {

inline constexpr size_t max_vocabulary = size_t{1} << 16;

/// Collective. The words that two texts or more have, up to the commonest max_vocabulary; in the order of their bytes.
/// The bins of this rank's `rows` are the numbers of its `words`.
std::vector<std::string> choose_vocabulary(Communicator& comm, const StringNumbers& words, const Points& rows);

/// Gives the rows the bins of the `vocabulary`, in order, and drops their other words.
void renumber_words(const StringNumbers& words, std::span<const std::string> vocabulary, Points& rows);

}  // namespace aitch
