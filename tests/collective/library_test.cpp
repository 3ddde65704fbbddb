#include <cmath>

#include <gtest/gtest.h>

#include "aitch/model.hpp"
#include "store/metric_file.hpp"
#include "support/all_ranks.hpp"
#include "support/shared_folder.hpp"

namespace aitch {
namespace {

using Row = std::vector<double>;

Model saved_and_loaded(const Metric& metric) {
  Communicator comm = all_ranks();
  const SharedFolder folder(comm);
  const std::vector<std::string> names{"a", "b", "é"};
  BundleWriter writer(comm, folder / "model.h5", {"model", "aitch test", 0, ""});
  add_metric(writer, metric);
  writer.attribute("bins", 3.0);
  writer.add_replicated_names("feature_names", names);
  writer.commit();
  return Model(folder / "model.h5");
}

COLLECTIVE_TEST(Library, MapsAndMeasuresAsWorkedByHand) {
  const Model model = saved_and_loaded({"learned", Distance::angle, {2, 1, 1}, {0.25, 0.375, 0.375}});
  EXPECT_EQ(model.bins(), 3);
  EXPECT_EQ(model.bin_names().back(), "é");
  const std::vector<float> point = model.map(Row{7, 0, 7});  // 0.25 * 0.5^2 to 0.375 * 0.5 is 1 to 3
  EXPECT_NEAR(point[0], 0.5, 1e-7);
  EXPECT_EQ(point[1], 0);
  EXPECT_NEAR(model.distance(point, model.map(Row{1, 0, 0})), M_PI / 3, 1e-6);
  EXPECT_EQ(model.distance(point, model.map(Row{1, 0, 1})), 0);
}

COLLECTIVE_TEST(Library, TakesProjectionsAndFixedMetrics) {
  Metric metric = fixed_metric("fisher", 3);
  metric.projection = Projection{{1, 0, 0, 1, 0, 0}, {0, 0.5}};
  const Model denoising = saved_and_loaded(metric);
  EXPECT_EQ(denoising.map(Row{0, 0, 4}), (std::vector<float>{0, -1}));
  EXPECT_NEAR(denoising.distance(denoising.map(Row{0, 0, 4}), denoising.map(Row{0, 1, 0})), M_PI, 1e-6);

  const Model variation = saved_and_loaded(fixed_metric("tv", 3));
  EXPECT_EQ(variation.distance(variation.map(Row{1, 1, 2}), variation.map(Row{0, 0, 9})), 0.5);
}

COLLECTIVE_TEST(Library, RefusesBadFilesAndRows) {
  EXPECT_THROW(Model("no such model.h5"), std::runtime_error);
  const Model model = saved_and_loaded(fixed_metric("fisher", 3));
  for (const Row& row : {Row{1, 2}, Row{1, -1, 1}, Row{1, NAN, 1}, Row{1, INFINITY, 1}, Row{0, 0, 0}}) {
    EXPECT_THROW(model.map(row), std::invalid_argument);
  }
  EXPECT_THROW(model.distance(model.map(Row{1, 2, 3}), {}), std::invalid_argument);
}

}  // namespace
}  // namespace aitch
