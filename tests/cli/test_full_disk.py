"""A disk that really fills: a small tmpfs, in a mount namespace of its own."""

import os
import subprocess
from pathlib import Path

import pytest
from faults import contents, results
from support import command


class Disk:
    def __init__(self, holder, mount_point):
        self.enter = ["nsenter", f"--mount=/proc/{holder}/ns/mnt", f"--wd=/proc/{holder}/root{mount_point}"]
        self.folder = Path(f"/proc/{holder}/root{mount_point}")  # as seen from outside

    def aitch(self, *arguments, ranks=1):
        launch = [*self.enter, *command(*arguments, ranks=ranks)]
        return subprocess.run(launch, capture_output=True, text=True, timeout=120)

    def fill(self, leaving):
        with open(self.folder / "ballast", "wb", buffering=0) as ballast:
            with pytest.raises(OSError):
                while True:
                    ballast.write(bytes(1 << 20))
            ballast.truncate(ballast.tell() - leaving)

    def names(self):
        return sorted(path.name for path in self.folder.rglob("*") if path.is_file())


@pytest.fixture
def disk(tmp_path):
    mount_point = tmp_path / "disk"
    mount_point.mkdir()
    hold = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs -o size=8m small "$0" && echo ready && cat', mount_point]
    with subprocess.Popen(hold, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as holder:
        if holder.stdout.readline() != "ready\n":
            pytest.skip("mounting a small disk needs root")
        yield Disk(holder.pid, mount_point)


def assert_full(done):
    assert done.returncode == 1 and done.stderr.count("aitch: error:") == 1, done.stderr
    assert "No space left" in done.stderr


@pytest.mark.parametrize(("ranks", "room"), [(1, 0), (3, 0), (1, 4096), (4, 100_000)])
def test_a_result_that_does_not_fit_leaves_the_earlier_one(disk, ranks, room):
    assert disk.aitch("synth", "-o", "a.h5", "--rows", 10, "--bins", 50).returncode == 0
    earlier = contents(disk.folder / "a.h5")
    disk.fill(leaving=room)
    assert_full(disk.aitch("synth", "-o", "a.h5", "--rows", 5000, "--bins", 50, "--force", ranks=ranks))
    assert disk.names() == ["a.h5", "ballast"] and contents(disk.folder / "a.h5") == earlier


def test_a_run_that_fills_the_disk_continues_once_there_is_room(disk, aitch):
    aitch("synth", "-o", "corpus.h5", "--rows", 1000, "--bins", 30)
    run = ("run", aitch.folder / "corpus.h5", "-k", 200, "-o", "out")
    aitch(*run)
    disk.fill(leaving=1_000_000)  # room for the model, and not for the neighbours
    assert_full(disk.aitch(*run, ranks=3))
    assert disk.names() == ["ballast", "model.h5"]
    (disk.folder / "ballast").unlink()
    assert disk.aitch(*run, ranks=2).returncode == 0
    assert results(disk.folder / "out") == results(aitch.folder / "out")


def test_the_last_checkpoint_resumes_after_the_next_did_not_fit(disk, aitch):
    aitch("synth", "-o", "corpus.h5", "--rows", 100, "--bins", 30)
    learn = (
        "learn",
        aitch.folder / "corpus.h5",
        "--method",
        "le-cuturi",
        "--grid",
        "one",
        "--steps",
        150,
        "-o",
        "m.h5",
    )
    aitch(*learn)
    disk.fill(leaving=8 << 10)
    saving = (*learn, "--checkpoint", "saved", "--checkpoint-every", 0)
    while not (disk.folder / "saved").exists() or not any((disk.folder / "saved").iterdir()):
        os.truncate(disk.folder / "ballast", (disk.folder / "ballast").stat().st_size - (8 << 10))
        assert_full(disk.aitch(*saving))
    (disk.folder / "ballast").unlink()
    assert "from its checkpoint" in disk.aitch(*saving, ranks=2).stderr
    assert contents(disk.folder / "m.h5") == contents(aitch.folder / "m.h5")
