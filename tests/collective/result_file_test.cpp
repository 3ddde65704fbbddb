#include <filesystem>
#include <numeric>

#include <gtest/gtest.h>

#include <fstream>
#include "store/bundle.hpp"
#include "store/bundle_writer.hpp"
#include "store/hdf5.hpp"
#include "support/all_ranks.hpp"
#include "support/shared_folder.hpp"
#include "table/dataset.hpp"

namespace aitch {
namespace {

COLLECTIVE_TEST(ResultFile, ShardsJoinInRankOrderAndReadBackAsACorpus) {
  Communicator comm = all_ranks();
  const SharedFolder folder(comm);
  const Range mine = comm.share(5);  // on 7 ranks, some have no rows
  std::vector<int32_t> values(3 * mine.size()), labels;
  std::iota(values.begin(), values.end(), 3 * mine.first);
  std::vector<std::string> names;
  for (int64_t row = mine.first; row < mine.end; ++row) {
    names.push_back("é" + std::string(row, 'x'));
    labels.push_back(row == 2 ? -1 : 10 - 8 * (row % 2));
  }
  const std::vector<double> mean{0.5, 2};
  BundleWriter writer(comm, folder / "a.h5", {"corpus", "aitch test", 7, ""});
  writer.add_sharded<int32_t>("X", values, 3);
  writer.add_sharded<int32_t>("labels", labels);
  writer.add_sharded<int64_t>("empty_rows", {});
  writer.add_sharded_names("sample_names", names);
  writer.add_replicated<double>("projection/mean", mean);
  writer.attribute("long", std::string(100'000, 'a'), "projection");
  writer.commit();

  const Bundle reader(folder / "a.h5");
  EXPECT_EQ(reader.read<double>("projection/mean"), mean);
  EXPECT_EQ(reader.read<int32_t>("X", mine), values);
  EXPECT_EQ(reader.shape("empty_rows"), std::vector<int64_t>{0});
  EXPECT_EQ(reader.number_attribute("seed"), std::vector<double>{7});
  EXPECT_EQ(reader.text_attribute("long", "projection").size(), 100'000);
  EXPECT_THROW(reader.of_kind("model"), InputError);

  const Dataset dataset = open_dataset(QuietContext(comm), std::vector{folder / "a.h5"}, {});
  EXPECT_EQ(dataset.sample_names, names);
  EXPECT_EQ(dataset.columns.at(0).categories, (std::vector<std::string>{"2", "10"}));
  EXPECT_EQ(dataset.source->gather(std::vector<int64_t>{1, 4}).values, (Buffer<double>{3, 4, 5, 12, 13, 14}));
}

COLLECTIVE_TEST(Bundle, IsTheSameInMemoryAndInAFileAndShowsAnyChangedByte) {
  Communicator comm = all_ranks();
  const SharedFolder folder(comm);
  std::vector<uint8_t> all(3 * 50'001);  // several blocks, cut within words
  for (size_t i = 0; i < all.size(); ++i) all[i] = static_cast<uint8_t>(i * i % 251);
  const Range mine = comm.share(50'001);
  BundleWriter writer(comm, {}, {"matrix"});
  writer.add_sharded<uint8_t>("X", std::span(all).subspan(3 * mine.first, 3 * mine.size()), 3);
  writer.commit();
  EXPECT_EQ(writer.result().gathered(comm, 1 << 20).read<uint8_t>("X"), all);
  const Bundle saved = write_copy(comm, writer.result(), folder / "a.h5");
  EXPECT_EQ(saved.in_memory().read<uint8_t>("X"), all);
  EXPECT_EQ(saved.kind(), "matrix");

  comm.barrier();
  if (comm.is_root()) {
    std::fstream file(folder / "a.h5");
    file.seekp(hdf5::File(folder / "a.h5").array("X").offset().value() + std::ssize(all) - 1).put('\xff');
  }
  comm.barrier();
  const Bundle damaged(folder / "a.h5");
  EXPECT_EQ(damaged.read<int32_t>("X", {1, 2}), (std::vector<int32_t>{9, 16, 25}));
  EXPECT_THROW(damaged.read<uint8_t>("X", {50'000, 50'001}), InputError);
  EXPECT_THROW(damaged.verify(comm), InputError);
}

COLLECTIVE_TEST(ResultFile, AnAbandonedWriterLeavesNothing) {
  Communicator comm = all_ranks();
  const SharedFolder folder(comm);
  {
    BundleWriter writer(comm, folder / "a.h5", {"mapped"});
    writer.reserve<float>("X", 10, 2);
    writer.open();
    EXPECT_FALSE(std::filesystem::exists(folder / "a.h5"));
  }
  comm.barrier();
  EXPECT_TRUE(std::filesystem::is_empty(folder / ""));
}

}  // namespace
}  // namespace aitch
