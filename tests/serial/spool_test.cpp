#include "table/formats/spool.hpp"

#include <filesystem>
#include <fstream>
#include <random>

#include <gtest/gtest.h>

#include "table/formats/record_reader.hpp"
#include "table/formats/table_writer.hpp"
#include "table/formats/text.hpp"

namespace aitch {
namespace {

class Formats : public testing::Test {
 protected:
  Formats() : folder(std::filesystem::temp_directory_path() / "aitch-test-XXXXXX") { mkdtemp(folder.data()); }
  ~Formats() override { std::filesystem::remove_all(folder); }

  std::string folder;
  std::mt19937_64 random{1};
};

TEST_F(Formats, EntriesInAnyOrderGiveTheSameRowsInAnyMemory) {
  constexpr size_t rows = 40, bins = 30;
  for (const size_t memory : {32, 1000, 1 << 20}) {
    const std::string own = folder + "/" + std::to_string(memory);
    std::filesystem::create_directory(own);
    const auto spool = std::make_shared<Spool>(own, folder, memory);
    Counts expected = Counts::zeros(rows, bins);
    for (int i = 0; i < 3000; ++i) {  // with repeats, whose sum depends on their order, and an empty first and last row
      const size_t row = 1 + random() % (rows - 2), bin = random() % bins;
      const double value = static_cast<double>(random() % 100) / 7;
      expected.values[row * bins + bin] += value;
      spool->add_entry(static_cast<int64_t>(row), bin, value);
    }
    spool->finish(rows);
    EXPECT_EQ(spooled_rows({spool}, {bins, false}, "")->read({0, rows}).values, expected.values);
  }
}

TEST_F(Formats, RowsOfEveryTypeAndFillingReadBackExactly) {
  constexpr size_t bins = 70000;  // past 16-bit indices
  const auto spool = std::make_shared<Spool>(folder, folder, 1000);
  Counts expected(bins, false);
  for (const double unit : {1.0, 1e6 + 1, 0.25, 0.1, 1e300}) {
    for (const size_t step : {1, 1000, 60000}) {
      std::vector<double> row(bins);
      for (size_t bin = 0; bin < bins; bin += step) row[bin] = unit * static_cast<double>(random() % 200);
      expected.append(RowView<double>{row});
      spool->add_row({row});
    }
  }
  spool->finish(15);
  const std::vector<int64_t> some{0, 4, 5, 14};
  for (const bool sparse : {false, true}) {
    const auto source = spooled_rows({spool}, {bins, sparse, spool->nonzeros()}, "");
    const Counts laid_out = expected.with_layout(sparse);
    EXPECT_TRUE(source->read({0, 15}).values == laid_out.values);
    EXPECT_TRUE(source->read({0, 15}).indices == laid_out.indices);
    EXPECT_TRUE(source->gather(some).values == laid_out.take(some).values);
  }
}

TEST_F(Formats, WhatTheTableWriterQuotesTheTokenizerReads) {
  for (const char separator : {',', '\t'}) {
    std::vector<std::vector<std::string>> lines(20000);  // several buffers' worth
    {
      std::ofstream out(folder + "/table");
      TableWriter table(out, separator);
      for (std::vector<std::string>& line : lines) {
        for (size_t field = random() % 4; field < 4; ++field) {
          std::string text(random() % 6, ' ');
          for (char& letter : text) letter = "ab,;\t\n\"# "[random() % 9];
          line.emplace_back(field == 3 ? "end" : trimmed(text));
          table.text(line.back());
        }
        table.end_row();
      }
    }
    RecordReader reader(folder + "/table", separator);
    for (const std::vector<std::string>& line : lines) {
      ASSERT_TRUE(reader.next_data());
      ASSERT_EQ(std::vector<std::string>(reader.fields().begin(), reader.fields().end()), line);
    }
    EXPECT_FALSE(reader.next());
  }
}

}  // namespace
}  // namespace aitch
