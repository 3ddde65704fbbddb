#include "graph/strips.hpp"

#include <numeric>

namespace aitch {
namespace {

using kernels::half_strip;
using kernels::narrow_strip;
using kernels::wide_strip;

constexpr size_t largest_team = 4;

}  // namespace

Strips::Strips(Communicator& comm, const Graph& graph, Buffer<float> weights, size_t columns, size_t spare_bytes)
    : comm_(comm), graph_(graph), members_{comm.rank()}, weights_(std::move(weights)) {
  const size_t size = std::gcd<size_t>(std::gcd<size_t>(comm.size(), largest_team), columns / half_strip);
  const size_t team_width = std::min(wide_strip, columns / size), copies = graph.halo->copies();
  const auto extra_bytes = [&](size_t entries, size_t width) { return entries * 2 * width * sizeof(float); };
  const size_t for_team = size * (8 * graph.ends.size() + extra_bytes(graph.mine.size() + copies, team_width));
  std::array<int64_t, 3> sums{std::ssize(graph.halo->ghosts()), for_team > spare_bytes ? 1 : 0,
                              extra_bytes(copies, wide_strip) > spare_bytes ? 1 : 0};
  comm.sum_in_place(sums);
  const auto [ghosts, too_full_for_team, too_full_for_wide] = sums;
  if (size > 1 && ghosts > graph.total() && too_full_for_team == 0) {
    width_ = team_width;
    form_team(size);
  } else if (too_full_for_wide > 0) {
    width_ = narrow_strip;
  }
}

template <class T>
std::pair<Buffer<T>, Partition> Strips::pooled(std::span<const T> mine) const {
  const Partition all = comm_.partition(mine.size());
  std::vector<int64_t> cuts{0};
  for (const int member : members_) cuts.push_back(all.of(member).end - all.of(members_[0]).first);
  Buffer<T> joined(cuts.back());
  std::vector<std::span<const std::byte>> outgoing(comm_.size());
  std::vector<std::span<std::byte>> incoming(comm_.size());
  for (const int member : members_) {
    const std::span<T> theirs = std::span(joined).subspan(cuts[member - members_[0]], all.of(member).size());
    if (member == comm_.rank()) {
      std::ranges::copy(mine, theirs.begin());
    } else {
      outgoing[member] = std::as_bytes(mine);
      incoming[member] = std::as_writable_bytes(theirs);
    }
  }
  comm_.transfer(outgoing, incoming);
  return {std::move(joined), Partition(cuts)};
}

void Strips::form_team(size_t size) {
  const int place = comm_.rank() % static_cast<int>(size);
  members_.resize(size);
  std::iota(members_.begin(), members_.end(), comm_.rank() - place);
  // This rank deals only with those that have its place in their teams, each as the owner of all its team's nodes.
  std::vector<int64_t> cuts{0};
  for (int rank = 0; rank < comm_.size(); ++rank)
    cuts.push_back(rank % size == place ? graph_.owners.cuts()[rank - place + size] : cuts.back());
  const Partition owners(cuts);
  const Range ours = owners.of(comm_.rank());

  const auto [ghosts, ghost_runs] = pooled(graph_.halo->ghosts());
  std::vector<int64_t> wanted;
  std::ranges::copy_if(ghosts, std::back_inserter(wanted), [&](int64_t node) { return !ours.contains(node); });
  const Halo& halo = halo_.emplace(comm_, owners, wanted);
  checked_cast<int32_t>(halo.size());

  Partition edge_runs;
  std::tie(ends_, edge_runs) = pooled<int32_t>(graph_.ends);
  weights_ = pooled<float>(weights_).first;
  offsets_ = pooled<int64_t>(std::span(graph_.offsets).first(graph_.mine.size())).first;
  offsets_.push_back(std::ssize(ends_));
  for (int i = 0; i < std::ssize(members_); ++i) {
    const Range nodes = graph_.owners.of(members_[i]), edges = edge_runs.of(i), theirs = ghost_runs.of(i);
    std::vector<int32_t> places(nodes.size());  // in the team's halo, of each entry in the member's
    std::iota(places.begin(), places.end(), nodes.first - ours.first);
    for (int64_t ghost = theirs.first; ghost < theirs.end; ++ghost)
      places.push_back(static_cast<int32_t>(halo.place_of(ghosts[ghost])));
    for (int64_t edge = edges.first; edge < edges.end; ++edge) ends_[edge] = places[ends_[edge]];
    for (int64_t node = nodes.first; node < nodes.end; ++node) offsets_[node - ours.first] += edges.first;
  }
}

template <class T>
std::span<T> Strips::parcel_of(int member, std::span<T> parcels) const {
  return parcels.subspan((member - members_[0]) * graph_.mine.size() * width_, graph_.mine.size() * width_);
}

template <class T>
std::span<T> Strips::nodes_of(int member, std::span<T> strip) const {
  const Range nodes = graph_.owners.of(member);
  return strip.subspan((nodes.first - graph_.owners.of(members_[0]).first) * width_, nodes.size() * width_);
}

void Strips::take(const Points& block, size_t first) {
  current_.resize((halo_ ? *halo_ : *graph_.halo).size() * width_);
  previous_.resize(current_.size(), 0);
  Buffer<float> leaving = parcels();
  std::vector<std::span<const std::byte>> outgoing(comm_.size());
  std::vector<std::span<std::byte>> incoming(comm_.size());
  for (const int member : members_) {
    const std::span<float> theirs = nodes_of<float>(member, current_);
    const std::span<float> parcel = member == comm_.rank() ? theirs : parcel_of<float>(member, leaving);
    for (size_t node = 0; node < block.size(); ++node)
      std::copy_n(&block[node].values[first + (member - members_[0]) * width_], width_, &parcel[node * width_]);
    if (member == comm_.rank()) continue;
    outgoing[member] = std::as_bytes(parcel);
    incoming[member] = std::as_writable_bytes(theirs);
  }
  if (halo_) comm_.transfer(outgoing, incoming);
}

void Strips::advance(double a, double b, double c) {
  const Halo& halo = halo_ ? *halo_ : *graph_.halo;
  if (width_ == wide_strip) halo.refresh<float, wide_strip>(current_);
  if (width_ == half_strip) halo.refresh<float, half_strip>(current_);
  if (width_ == narrow_strip) halo.refresh<float, narrow_strip>(current_);
  kernels::advance_recurrence({halo_ ? offsets_ : graph_.offsets, halo_ ? ends_ : graph_.ends, weights_}, width_,
                              current_.data(), previous_.data(), static_cast<float>(a), static_cast<float>(b),
                              static_cast<float>(c));
  current_.swap(previous_);
}

void Strips::give(size_t first, Points& previous, Points& current) const {
  Buffer<float> arrived = parcels();
  for (const auto& [strip, block] : {std::pair{&previous_, &previous}, {&current_, &current}}) {
    std::vector<std::span<const std::byte>> outgoing(comm_.size());
    std::vector<std::span<std::byte>> incoming(comm_.size());
    for (const int member : members_) {
      if (member == comm_.rank()) continue;
      outgoing[member] = std::as_bytes(nodes_of<const float>(member, *strip));
      incoming[member] = std::as_writable_bytes(parcel_of<float>(member, arrived));
    }
    if (halo_) comm_.transfer(outgoing, incoming);
    for (const int member : members_) {
      const std::span<const float> parcel =
          member == comm_.rank() ? nodes_of<const float>(member, *strip) : parcel_of<const float>(member, arrived);
      for (size_t node = 0; node < block->size(); ++node)
        std::copy_n(&parcel[node * width_], width_, &block->values_of(node)[first + (member - members_[0]) * width_]);
    }
  }
}

}  // namespace aitch
