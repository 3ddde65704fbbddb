#include "normals/frame.hpp"

#include <cfloat>
#include <cmath>

#include <fmt/core.h>

#include "parallel/exact_sums.hpp"

namespace aitch {
namespace {

constexpr double unequal_spreads = 30;

template <class Visit>
void for_each_dense_row(Corpus& corpus, Visit visit) {
  corpus.for_each_block([&](const Counts& block, int64_t) {
    for (size_t row = 0; row < block.size(); ++row) {
      if (!block.sparse) {
        visit(block[row].values);
      } else {
        visit(block.take(std::array{row}).with_layout(false)[0].values);
      }
    }
  });
}

/// The frame that takes each varying column to [-1, 1], where sums are exact whatever the data's units.
Frame bounding_box(Communicator& comm, Corpus& corpus) {
  const size_t bins = corpus.source().bins();
  std::vector<double> highest(bins, -DBL_MAX), minus_lowest(bins, -DBL_MAX);
  for_each_dense_row(corpus, [&](std::span<const double> row) {
    for (size_t column = 0; column < bins; ++column) {
      highest[column] = std::max(highest[column], row[column] + 0.0);
      minus_lowest[column] = std::max(minus_lowest[column], 0.0 - row[column]);
    }
  });
  comm.max_in_place(highest);
  comm.max_in_place(minus_lowest);
  Frame box;
  for (size_t column = 0; column < bins; ++column) {
    const double half_width = highest[column] / 2 + minus_lowest[column] / 2;
    if (half_width == 0) continue;
    box.columns.push_back(static_cast<int32_t>(column));
    box.centres.push_back(highest[column] / 2 - minus_lowest[column] / 2);
    box.scales.push_back(half_width);
  }
  return box;
}

void share_one_scale(const Context& context, const std::string& name, std::vector<double>& deviations) {
  // Against the median, since a few columns that hardly vary, such as an image's corners, do no harm.
  std::ranges::sort(deviations);
  const double widest = deviations.back(), median = deviations[(deviations.size() - 1) / 2];
  if (widest / unequal_spreads > median) {
    context.monitor.warn(
        fmt::format("{}: one column spreads {:.0f} times as widely as the median one, and wide columns decide the "
                    "result; if they are in "
                    "different units, give `standardize`",
                    name, widest / median));
  }
  double squares = 0;
  for (const double deviation : deviations) squares += (deviation / widest) * (deviation / widest);
  std::ranges::fill(deviations, widest * std::sqrt(squares / static_cast<double>(deviations.size())));
}

}  // namespace

Frame find_frame(const Context& context, Corpus& corpus, bool standardize) {
  const RowSource& source = corpus.source();
  if (source.bins() > max_point_columns) {
    throw InputError(
        fmt::format("{} has {} columns, and `embed` takes up to {}; reduce them first, such as to principal components",
                    source.name(), source.bins(), max_point_columns));
  }
  Frame frame = bounding_box(context.comm, corpus);
  const size_t dimensions = frame.columns.size();
  if (dimensions == 0) throw InputError(source.name() + ": all rows are the same point; there is nothing to embed");

  ExactSums sums(2 * dimensions);
  for_each_dense_row(corpus, [&](std::span<const double> row) {
    for (size_t axis = 0; axis < dimensions; ++axis) {
      const double value = (row[frame.columns[axis]] - frame.centres[axis]) / frame.scales[axis];
      sums.add(2 * axis, value);
      sums.add(2 * axis + 1, value * value);
    }
  });
  const std::vector<double> totals = sums.totals(context.comm);
  const auto rows = static_cast<double>(source.rows());
  for (size_t axis = 0; axis < dimensions; ++axis) {
    const double mean = totals[2 * axis] / rows;
    const double variance = std::max(totals[2 * axis + 1] / rows - mean * mean, 0.25 / rows);  // as the two ends give
    frame.centres[axis] += mean * frame.scales[axis];
    frame.scales[axis] = std::max(frame.scales[axis] * std::sqrt(variance), DBL_MIN);
  }
  if (!standardize) share_one_scale(context, source.name(), frame.scales);
  return frame;
}

Shard load_placed(Communicator& comm, Corpus& corpus, const Frame& frame) {
  constexpr size_t batch_rows = 256;  // a block of sparse rows may be large once it is dense
  Points points(frame.columns.size(), false);
  points.reserve(corpus.my_rows().size() * points.bins);
  corpus.for_each_block([&](const Counts& block, int64_t) {
    for (size_t first = 0; first < block.size(); first += batch_rows) {
      points.append(frame.place(block.slice(batch_at(first, batch_rows, block.size()))));
    }
  });
  return make_shard(comm, Distance::euclidean, std::move(points));
}

}  // namespace aitch
