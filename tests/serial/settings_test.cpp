#include "aitch/settings.hpp"

#include <cmath>

#include <gtest/gtest.h>

#include "aitch/session.hpp"

namespace aitch {
namespace {

/// The setting that validate() blames, or nothing.
template <class Settings>
std::string blamed(const Settings& settings) {
  try {
    settings.validate();
    return "";
  } catch (const Error& error) {
    const std::string message = error.what();
    const size_t first = message.find('`') + 1;
    return message.substr(first, message.find('`', first) - first);
  }
}

TEST(Settings, OfLearningNameWhatIsWrong) {
  EXPECT_EQ(blamed(LearnSettings{}), "");
  EXPECT_EQ(blamed(LearnSettings{.method = "guess"}), "method");
  EXPECT_EQ(blamed(LearnSettings{.select = "best"}), "select");
  EXPECT_EQ(blamed(LearnSettings{.select_clusters = 1}), "select_clusters");
  EXPECT_EQ(blamed(LearnSettings{.grid = ""}), "grid");
  EXPECT_EQ(blamed(LearnSettings{.steps = -1}), "steps");
  EXPECT_EQ(blamed(LearnSettings{.steps = 0, .batch = 0}), "batch");
}

TEST(Settings, OfSearchNameWhatIsWrong) {
  EXPECT_EQ(blamed(SearchSettings{.k = 10000, .recall = 1}), "");
  EXPECT_EQ(blamed(SearchSettings{.k = 0}), "k");
  EXPECT_EQ(blamed(SearchSettings{.k = 10001}), "k");
  EXPECT_EQ(blamed(SearchSettings{.recall = NAN}), "recall");
  EXPECT_EQ(blamed(SearchSettings{.search = "hnsw"}), "search");
  EXPECT_EQ(blamed(SearchSettings{.search = "cells", .cells = 5}), "");
  EXPECT_EQ(blamed(SearchSettings{.search = "lsh", .cells = 5}), "cells");
  EXPECT_EQ(blamed(SearchSettings{.search = "charikar", .bits = 200}), "");
  EXPECT_EQ(blamed(SearchSettings{.search = "lsh", .bits = 200}), "search");
}

TEST(Settings, OfClustersAndSessionsNameWhatIsWrong) {
  EXPECT_EQ(blamed(ClusterSettings{.clusters = 1, .most_clusters = 1}), "");
  EXPECT_EQ(blamed(ClusterSettings{.clusters = 0}), "clusters");
  EXPECT_EQ(blamed(ClusterSettings{.clusters = 5, .most_clusters = 4}), "most_clusters");
  EXPECT_EQ(blamed(ClusterSettings{.algorithm = "pam"}), "algorithm");
  EXPECT_EQ(blamed(ClusterSettings{.restarts = 0}), "restarts");
  EXPECT_THROW(Session({.seed = -1}), Error);
  EXPECT_THROW(Session({.threads = -1}), Error);
}

}  // namespace
}  // namespace aitch
