#pragma once

/// All of the library but its MPI session, which is in aitch/mpi.hpp. It gives the same bits as the program, which is
/// built on it. A row of all zeros keeps its number, and gets -1 and NaN in results.
#include "aitch/atlas.hpp"
#include "aitch/contrast.hpp"
#include "aitch/error.hpp"
#include "aitch/model.hpp"
#include "aitch/result.hpp"
#include "aitch/session.hpp"
#include "aitch/settings.hpp"
#include "aitch/table.hpp"
