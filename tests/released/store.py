"""store.py AITCH FOLDER: keep small files of a release, which tests/cli/test_released.py holds later versions to."""

import re
import signal
import subprocess
import sys
from pathlib import Path

FINISHED = [
    "synth -o corpus.h5 --rows 600 --bins 20 --classes 4 --depth 60",
    "run corpus.h5 -k 3 -o run",
    "transform corpus.h5 -m run/model.h5 --components 4 -o mapped.h5",
    "classify corpus.h5 -m run/model.h5 --holdout 0.3 --save classifier.h5 -o held-out.h5",
    "classify corpus.h5 --trained classifier.h5 -o predictions.h5",
    "export run/clusters.h5 -o clusters.csv",
]
STOPPED = {
    "learn.fit": "learn corpus.h5",
    "learn.select": "learn corpus.h5",
    "knn": "knn corpus.h5 --metric fisher -k 3 --search lsh --tables 8",
    "cluster": "cluster corpus.h5 --metric fisher --clusters 4 --restarts 9",
    "classify": "classify corpus.h5 --metric fisher --holdout 0.3",
}


def stop_in(stage: str, command: list[str], folder: Path) -> None:
    """Leaves the checkpoints of a command that was signalled in that stage."""
    saved = folder / "stopped" / stage
    with subprocess.Popen([*command, "--checkpoint-every", "0"], cwd=folder) as job:
        while job.poll() is None and not (saved / f"{stage}.aitch-checkpoint").exists():
            pass
        job.send_signal(signal.SIGUSR1)
        if job.wait() != 75:
            raise SystemExit(f"{stage} ended before the signal; try again, in a new folder")


def store(aitch: str, folder: Path) -> None:
    def printed(*arguments: str) -> str:
        return subprocess.check_output([aitch, *arguments], cwd=folder, text=True)

    folder.mkdir()
    for line in FINISHED:
        printed(*line.split(), "--quiet")
    (folder / "finished.txt").write_text("".join(f"{line}\n" for line in FINISHED))
    (folder / "run" / "report.html").unlink()

    resuming = [f"{line} --checkpoint stopped/{stage} -o {stage}.h5" for stage, line in STOPPED.items()]
    for stage, line in zip(STOPPED, resuming, strict=True):
        stop_in(stage, [aitch, *line.split(), "--quiet"], folder)
    (folder / "stopped.txt").write_text("".join(f"{line}\n" for line in resuming))

    with open(folder / "flags.txt", "w") as flags:
        for command in re.findall(r"^  (\w+) ", printed("--help"), re.MULTILINE):
            names = re.findall(r"^  (-[-\w,]+)", printed(command, "--help"), re.MULTILINE)
            print(command, ",".join(names).replace(",", " "), file=flags)


if __name__ == "__main__":
    store(str(Path(sys.argv[1]).resolve()), Path(sys.argv[2]))
