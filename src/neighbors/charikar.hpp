#pragma once

#include "search/task.hpp"

namespace aitch {

/// Collective. Leaves every query with k neighbours, by Charikar's sorted orders of permuted bits.
SearchReport search_by_bit_orders(SearchTask& task);

}  // namespace aitch
