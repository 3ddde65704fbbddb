// The entry point of a simulated build: PROGRAM [--cfg=SETTING...] PLATFORM -- [ARGUMENT...] runs the program's own
// main as one rank on each host of the platform. Unlike smpirun it gives the ranks no copies of the globals, so the
// code is compiled exactly as for a real cluster. The only globals are the options, on which all ranks agree.
#include <algorithm>
#include <cstdio>
#include <string>
#include <vector>

#include <mpi.h>
#include <simgrid/s4u/Actor.hpp>
#include <simgrid/s4u/Engine.hpp>

// The linker's --wrap=main supplies these names.
extern "C" int __real_main(int argc, char** argv);

// The ranks share one heap here, so the first to trim it would pay for all of them.
extern "C" int __wrap_malloc_trim(size_t /*kept_bytes*/) { return 0; }

extern "C" int __wrap_main(int argc, char** argv) {
  namespace s4u = simgrid::s4u;
  char** divider = std::find(argv, argv + argc, std::string("--"));
  std::vector<char*> settings(argv, divider), arguments(divider, argv + argc);
  int count = static_cast<int>(settings.size());
  settings.push_back(nullptr);
  smpi_init_options();
  s4u::Engine engine(&count, settings.data());
  if (count != 2 || arguments.empty()) {
    std::fputs("This program is built for the simulator; start it with perf/simulate.sh\n", stderr);
    return 2;
  }
  arguments[0] = argv[0];
  arguments.push_back(nullptr);

  engine.load_platform(settings[1]);
  const std::vector<s4u::Host*> hosts = engine.get_all_hosts();
  SMPI_init();
  SMPI_app_instance_register("aitch", nullptr, static_cast<int>(hosts.size()));
  int status = 0;
  for (size_t rank = 0; rank < hosts.size(); ++rank) {
    const s4u::ActorPtr actor = s4u::Actor::init(std::to_string(rank), hosts[rank]);
    actor->set_property("instance_id", "aitch");
    actor->set_property("rank", std::to_string(rank));
    actor->start(
        [&] { status = std::max(__real_main(static_cast<int>(arguments.size()) - 1, arguments.data()), status); });
  }
  engine.run();
  SMPI_finalize();
  return status;
}
