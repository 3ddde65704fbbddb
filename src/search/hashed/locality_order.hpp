#pragma once

#include "kernels/codes.hpp"

namespace aitch {

/// An order of codes in which every natural group is one run: the leaves of their average-linkage tree. A cut through
/// the order then parts few near codes, so a rank's queries mostly find their buckets at home. Many thousands of codes
/// are ordered one part at a time.
std::vector<uint32_t> locality_order(const Codes& codes);

}  // namespace aitch
