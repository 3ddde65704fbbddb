#pragma once

namespace aitch {

/// Makes SIGUSR1, a scheduler's notice of the time limit, set a flag and no longer end the process. SIGUSR2
/// does the same, as some MPI libraries take SIGUSR1 for themselves.
void catch_stop_signal();

/// Whether this process has had the signal since the last call.
bool take_stop_signal();
/// Which of the two came last; 0 if neither has.
int last_stop_signal();

}  // namespace aitch
