"""Rules that the source tree keeps."""

import os
import re
from graphlib import TopologicalSorter

from support import ROOT

SOURCES = [path for top in ("include", "src", "mpi", "python") for path in (ROOT / top).rglob("*.[ch]pp")]
# A folder includes only itself and those before it.
ORDER = """aitch core kernels simplex parallel scores store table/formats table/texts table metric
    search search/hashed neighbors medoids metric/learn similarity batches index normals classify compare graph tree
    atlas contrast present present/export library mpi mpi/simulator
    cli python/bindings""".split()


def name_of(path):
    """As an #include spells it."""
    return str(path.relative_to(ROOT)).removeprefix("src/").removeprefix("include/")


INCLUDES = {name_of(path): set(re.findall(r'^#include ["<](.+)[">]', path.read_text(), re.M)) for path in SOURCES}
EDGES = [(name, other) for name, others in INCLUDES.items() for other in others if other in INCLUDES]


def test_includes_point_one_way():
    assert len(EDGES) > 100
    for name, other in EDGES:
        assert ORDER.index(os.path.dirname(name)) >= ORDER.index(os.path.dirname(other)), (name, other)


def test_the_program_and_python_use_only_the_installed_headers():
    users = [(name, other) for name, other in EDGES if name.startswith(("cli/", "python/"))]
    assert len(users) > 40
    for name, other in [*users, *(edge for edge in EDGES if edge[0] == "mpi/program.hpp")]:
        own = os.path.dirname(name) == os.path.dirname(other) != "mpi"
        assert own or other.startswith("aitch/") or (name, other) == ("cli/main.cpp", "mpi/program.hpp"), (name, other)


def test_no_headers_include_each_other_in_a_circle():
    graph = TopologicalSorter()
    for name, other in EDGES:
        if name != other:
            graph.add(name, other)
    assert list(graph.static_order())  # or raises CycleError, naming the circle


def test_only_the_mpi_folder_knows_mpi_and_installed_headers_need_no_other_library():
    for name, others in INCLUDES.items():
        assert "mpi.h" not in others or name.startswith("mpi/") or name == "aitch/mpi.hpp", name
        if name.startswith("aitch/"):
            assert all(re.fullmatch(r"aitch/.*|[a-z_]+|mpi\.h", other) for other in others), name


def test_every_setting_that_a_message_names_is_a_flag(aitch):
    commands = re.findall(r"^  (\w+) ", aitch("--help").stdout, re.M)
    flags = {flag for command in commands for flag in re.findall(r"--?(\w[-\w]*)", aitch(command, "--help").stdout)}
    named = set()
    for path in SOURCES:
        code = re.sub(r"^\s*//.*", "", path.read_text(), flags=re.M)
        if not name_of(path).startswith("cli/"):
            for text in re.findall(r'"((?:[^"\\\n]|\\.)*)"', code):
                named.update(re.findall(r"`(\w+)`", text))
            named.update(re.findall(r'require_(?:between|one_of)\("(\w+)"', code))
    named.remove("most_clusters")  # the program reads and checks it as the end of a range in --clusters
    assert "memory" in named and {name.replace("_", "-") for name in named} <= flags
