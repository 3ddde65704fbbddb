#pragma once

#include "store/collection.hpp"

namespace aitch {

/// A collection's report and, for an atlas, its pictures. `show` names more columns whose values they may hold.
Pages pages_of(const Collection& collection, std::span<const std::string> show = {});

}  // namespace aitch
