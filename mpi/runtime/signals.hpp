#pragma once

namespace aitch {

/// Makes SIGUSR1, a scheduler's notice of the time limit, set a flag and no longer end the process.
void catch_stop_signal();

/// Whether this rank has had the signal since the last call.
bool take_stop_signal();

}  // namespace aitch
