#include "table/memory_needs.hpp"

#include <cmath>

#include <fmt/core.h>

#include "parallel/memory.hpp"

namespace aitch {
namespace {

constexpr double program_bytes = 32 << 20;
// Batches in flight take this share of the budget, up to a limit: see Context::batch_bytes.
constexpr double batch_share = 1.0 / 8;
constexpr double most_batch_bytes = 128 << 20;

double point_bytes(const RowSource& source, size_t components) {
  const auto rows = static_cast<double>(source.rows());
  if (components > 0) return 4 * rows * static_cast<double>(components);
  return static_cast<double>(source.entries()) * (source.sparse() ? 8 : 4) + (source.sparse() ? 8 * rows : 0);
}

/// The program, the metric, and a few copies of a replicated sample.
double fixed_bytes(const RowSource& source, size_t components, size_t sampled_rows) {
  const auto rows = static_cast<double>(std::max<int64_t>(source.rows(), 1));
  const double sample = point_bytes(source, components) * std::min(1.0, static_cast<double>(sampled_rows) / rows);
  return program_bytes + static_cast<double>(source.bins() * (48 + 24 * components)) + 3 * sample;
}

}  // namespace

double MemoryNeed::budget_on(int64_t ranks) const {
  const double held = fixed_bytes + sharded_bytes / static_cast<double>(ranks);
  return std::min(held / (1 - batch_share), held + most_batch_bytes);
}

int64_t MemoryNeed::ranks_within(size_t budget) const {
  const auto bytes = static_cast<double>(budget);
  const double room = bytes - std::min(bytes * batch_share, most_batch_bytes) - fixed_bytes;
  return room > 0 ? std::max<int64_t>(1, static_cast<int64_t>(std::ceil(sharded_bytes / room))) : 0;
}

MemoryNeed learning_memory(const RowSource& corpus) { return {0, fixed_bytes(corpus, 0, 0)}; }

MemoryNeed knn_memory(const RowSource& corpus, const RowSource* queries, size_t k, size_t components) {
  // The points, their codes at half the size, and room for a rank to hold more than its even share.
  const auto asked = static_cast<double>((queries == nullptr ? corpus : *queries).rows());
  double sharded =
      2 * point_bytes(corpus, components) + 100 * static_cast<double>(corpus.rows()) + asked * (32.0 * k + 32);
  if (queries == nullptr && corpus.sparse() && components == 0 && k <= most_neighbors_by_pairs)
    sharded += asked * 40.0 * static_cast<double>(k + 8);
  if (queries != nullptr) sharded += 2.3 * point_bytes(*queries, components);
  if (queries != nullptr && components == 0 && queries->sparse() != corpus.sparse()) {  // they take the corpus's layout
    sharded += 2 * asked * point_bytes(corpus, 0) / static_cast<double>(corpus.rows());
  }
  const double axes = corpus.sparse() && components == 0 ? 3 * 256 * static_cast<double>(corpus.bins()) : 0;
  return {sharded, fixed_bytes(corpus, components, 2000) + (corpus.rows() > 2000 ? axes : 0)};
}

MemoryNeed cluster_memory(const RowSource& corpus, size_t clusters, size_t components) {
  return {1.6 * point_bytes(corpus, components) + 240 * static_cast<double>(corpus.rows()),
          fixed_bytes(corpus, components, 512 + clusters) + 8192 * static_cast<double>(clusters)};
}

MemoryNeed similarity_memory(const RowSource& corpus, size_t k, size_t components) {
  // A point gains 162 values, and a sparse one also the common bins that it lacks.
  const bool sparse = corpus.sparse() && components == 0;
  const auto rows = static_cast<double>(corpus.rows());
  const double points = point_bytes(corpus, components) * (sparse ? 1.5 : 1) + rows * 162 * (sparse ? 8 : 4);
  const double axes = 3 * 512 * std::min(static_cast<double>(corpus.bins()), 32768.0);
  const double further =
      sparse ? 16.0 * static_cast<double>(further_spares(corpus.rows()) * std::max<size_t>(k, 40)) : 0;
  return {1.7 * points + rows * (500 + 64.0 * k + further), fixed_bytes(corpus, components, 4096) + axes + (16 << 20)};
}

MemoryNeed heat_memory(int64_t nodes, size_t length, size_t most_clusters) {
  const double vectors = 1.6 * static_cast<double>(most_clusters);
  return {static_cast<double>(nodes) * (40.0 * length + 16 * vectors + 300), program_bytes + 200 * vectors * vectors};
}

void require_memory(const Context& context, const MemoryNeed& need, const std::string& stage) {
  const int ranks = context.comm.size();
  if (need.budget_on(ranks) <= static_cast<double>(context.memory_bytes)) return;
  if (const int threads = context.comm.ranks_in_process(); threads > 1) {
    throw MemoryShortage(
        fmt::format("{} needs about {} on {} threads, and the budget is {}; raise `memory`, or lower `threads`", stage,
                    format_size(need.budget_on(ranks) * threads * 1.01), threads,
                    format_size(static_cast<double>(context.memory_bytes) * threads)));
  }
  const int64_t enough = need.ranks_within(context.memory_bytes);
  throw MemoryShortage(
      fmt::format("{} needs about {} a rank on {} rank{}, and the budget is {}; raise `memory`{}", stage,
                  format_size(need.budget_on(ranks) * 1.01), ranks, ranks == 1 ? "" : "s",
                  format_size(static_cast<double>(context.memory_bytes)),
                  enough > 0 ? fmt::format(", or use {} ranks", enough) : ", since no number of ranks would do"));
}

}  // namespace aitch
