// atlas_on_threads DATA QUERIES FOLDER
#include "atlas_job.hpp"

int main(int argc, char** argv) try { atlas_job(aitch::Session(), argc, argv); } catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
