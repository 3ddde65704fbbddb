#pragma once

#include <algorithm>
#include <iostream>

#include <aitch/aitch.hpp>

/// With the arguments DATA QUERIES FOLDER: makes an atlas, saves it, opens it again and places new rows in it. Prints
/// each cluster's size among this process's rows and queries, and its best marker.
inline void atlas_job(aitch::Session session, int argc, char** argv) {
  if (argc != 4) throw aitch::SharedError(aitch::Cause::input, "give DATA QUERIES FOLDER");
  const aitch::Atlas atlas = session.atlas(aitch::Histograms::file(argv[1]));
  session.save(atlas, argv[3]);
  const aitch::Answers answers = session.query(session.open(argv[3]), aitch::Histograms::file(argv[2]));

  const std::vector<std::vector<aitch::Marker>> markers = atlas.markers();
  for (int cluster = 0; cluster < std::ssize(markers); ++cluster) {
    const std::int64_t bin = markers[cluster].empty() ? -1 : markers[cluster][0].bin;
    std::cout << "cluster " + std::to_string(cluster) + " rows " +
                     std::to_string(std::ranges::count(atlas.clusters(), cluster)) + " queries " +
                     std::to_string(std::ranges::count(answers.clusters(), cluster)) + " marker " +
                     std::to_string(bin) + "\n";
  }
}
