#include "index/saved_index.hpp"

namespace aitch {
namespace {

void put_codes(NamedArrays& stored, const std::string& name, const Codes& codes) {
  stored.put_integers(name + "_shape", std::vector<size_t>{codes.rows.bins, codes.rows.sparse ? 1U : 0U});
  stored.put_floats(name, codes.rows.values);
  stored.put_integers(name + "_bins", codes.rows.indices);
  stored.put_integers(name + "_starts", codes.rows.offsets);
  stored.put_integers(name + "_offsets", codes.offsets);
}

Codes stored_codes(const NamedArrays& stored, const std::string& name) {
  const std::vector<int64_t>& shape = stored.integers.at(name + "_shape");
  Codes codes(shape.at(0), shape.at(1) != 0);
  for (const float value : stored.floats.at(name)) codes.rows.values.push_back(static_cast<int16_t>(value));
  codes.rows.indices = stored.integers_as<Buffer<int32_t>>(name + "_bins");
  codes.rows.offsets = stored.integers_as<Buffer<int64_t>>(name + "_starts");
  codes.offsets = stored.integers_as<Buffer<int32_t>>(name + "_offsets");
  return codes;
}

void put_plan(NamedArrays& stored, const CellPlan& plan) {
  const auto& [encoder, centres, probes, shortlist] = plan;
  stored.put_integers("plan", std::vector<size_t>{probes, shortlist, static_cast<size_t>(encoder.scans), encoder.axes,
                                                  centres.narrow ? 1U : 0U});
  put_codes(stored, "cells", centres.cells);
  put_codes(stored, "groups", centres.groups);
  stored.integers["group_starts"] = centres.group_starts;
  if (!encoder.sketcher) return;
  stored.put_matrix("sketch_axes", encoder.sketcher->basis());
  stored.put_floats("sketch_centre", encoder.sketcher->centre());
  stored.floats["residual_weight"] = {encoder.residual_weight};
}

CellPlan stored_plan(const NamedArrays& stored) {
  const auto numbers = stored.integers_as<std::vector<size_t>>("plan");
  CellPlan plan{{.scans = static_cast<Scanned>(numbers.at(2)), .axes = numbers.at(3)},
                {stored_codes(stored, "cells"), stored_codes(stored, "groups"), stored.integers.at("group_starts"),
                 numbers.at(4) != 0},
                numbers[0],
                numbers[1]};
  if (!stored.floats.contains("sketch_axes")) return plan;
  plan.encoder.sketcher.emplace(stored.matrix("sketch_axes"), stored.floats_as<std::vector<float>>("sketch_centre"));
  plan.encoder.residual_weight = stored.floats.at("residual_weight").at(0);
  return plan;
}

}  // namespace

IndexHead::IndexHead(const NamedArrays& stored)
    : outlier_scores(stored.floats_as<std::vector<float>>("misfits")), cell_starts(stored.integers.at("cell_starts")) {
  const std::vector<int64_t>& shape = stored.integers.at("shape");
  used_bins.resize(shape.at(7));
  for (const int64_t bin : stored.integers.at("used_bins")) used_bins.at(bin) = true;
  distance = static_cast<Distance>(shape[0]);
  point_bins = shape[1];
  sparse = shape[2] != 0;
  entries = shape[3];
  rows = shape[4];
  k = shape[5];
  usual_k = shape[6];
  if (stored.integers.contains("plan")) plan = stored_plan(stored);
  if (stored.reals.contains("likeness")) similarity.emplace(stored);
  if (stored.floats.contains("shifts")) shifts.emplace(stored);
  if (stored.reals.contains("shallow_total")) shallow_total = stored.reals.at("shallow_total").at(0);
}

NamedArrays IndexHead::stored() const {
  NamedArrays stored;
  stored.integers["shape"] = {
      static_cast<int64_t>(distance), static_cast<int64_t>(point_bins), sparse ? 1 : 0,       entries, rows,
      static_cast<int64_t>(k),        static_cast<int64_t>(usual_k),    std::ssize(used_bins)};
  std::vector<int64_t>& used = stored.integers["used_bins"];
  for (int64_t bin = 0; bin < std::ssize(used_bins); ++bin) {
    if (used_bins[bin]) used.push_back(bin);
  }
  stored.put_floats("misfits", outlier_scores);
  stored.integers["cell_starts"] = cell_starts;
  if (plan) put_plan(stored, *plan);
  if (similarity) similarity->store(stored);
  if (shifts) shifts->store(stored);
  if (shallow_total > 0) stored.reals["shallow_total"] = {shallow_total};
  return stored;
}

int32_t IndexHead::penalty(float hubness, bool of_sketch) const {
  if (!similarity) return 0;
  const double scale = code_scale * (of_sketch ? Sketcher::shrink : 1);
  const double squared_chord = (1 + hubness) / 2 / similarity->chord_scale();  // the 1 keeps it positive
  return static_cast<int32_t>(std::max(0.0, squared_chord * scale * scale / 2));
}

}  // namespace aitch
