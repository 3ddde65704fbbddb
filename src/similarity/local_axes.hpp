#pragma once

#include "metric/principal_axes.hpp"
#include "parallel/context.hpp"

namespace aitch {

/// Collective. What parts a rare kind of row from its close kin is lost in the noise of a whole table, and stands out
/// among those kin. So this groups the `sample` by its `axes`, looks at each group by itself, and appends the `count`
/// directions that stand highest above their group's noise. They are at right angles to the others, but longer.
void add_local_axes(const Context& context, const ShardedSample& sample, size_t count, PrincipalAxes& axes);

}  // namespace aitch
