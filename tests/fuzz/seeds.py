"""Writes small valid files of each format into FOLDER/PARSER/, for the fuzzers to start from."""

import gzip
import io
import json
import struct
import sys
import zipfile
from pathlib import Path

import numpy as np


def npy(array):
    saved = io.BytesIO()
    np.save(saved, array)
    return saved.getvalue()


def zipped(members):
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return saved.getvalue()


def npz(**arrays):
    return zipped({f"{name}.npy": npy(array) for name, array in arrays.items()})


def biom(matrix_type, data):
    rows = [{"id": name, "metadata": {"taxonomy": ["k__A", "p__B"]}} for name in "ab"]
    columns = [{"id": name, "metadata": {"site": "gut"}} for name in "xyz"]
    return json.dumps({"shape": [2, 3], "matrix_type": matrix_type, "data": data, "rows": rows, "columns": columns})


COUNTS = np.arange(12).reshape(3, 4)
SEEDS = {
    "table": [
        'sample,site,a,b,Total\ns1,gut,1,2.5,3.5\n"s,""2",skin,4,0,4\nTotal,,5,2.5,7.5\n',
        "\ufeffsep=;\r\nTitle;;\r\n;;\r\nid;a;label\r\nx;1,5;2\r\ny;1,200;4\r\n",
        "# Constructed from biom file\n#OTU ID\tx\ty\ttaxonomy\nsite\tgut\tskin\t\na\t0.0\t2.0\tk__A; p__B\n",
        "# a b c\n1 2 3\n4 5e1 6\n",
        '"a" "b"\n"x" 1 2\n"y\nz" 3 4\n',
        "0,1,2,3,4,5,6,7\r3,1,4,1,5,9,2,6\r",
        "doc,word,n,site\nx,a,1,gut\nx,b,2,gut\ny,a,3,skin\n",
        "label,Group,numOtus,a,b\n0.1,x,2,1,2\n0.1,y,2,3,0\n",
        "#1.2\n2\t2\nName\tDescription\tx\ty\na\tA\t1\t2\nb\tB\t3\t4\n",
        "#clade_name\tx\ty\nk__A\t3\t4\nk__A|p__B\t1\t4\nk__A|p__C\t2\t0\n",
        ",sample,a,b,age\n" + "".join(f"{i},s{i},{i % 3},7,{30 + i}\n" for i in range(6)),
        ",x,y\na,1,2\nb,3,4\n__no_feature,5,6\n",
    ],
    "coordinates": [
        "%%MatrixMarket matrix coordinate integer general\n%metadata_json\n3 4 3\n1 1 2\n3 4 1\n1 1 700\n",
        "%%MatrixMarket matrix coordinate pattern symmetric\n3 3 2\n2 1\n3 3\n",
        "%%MatrixMarket matrix array real symmetric\n2 2\n1.5\n0\n3\n",
        "2\n3\n3\n1 1 2\n1 3 1\n2 2 5\n",
        "9\n9\n81\n" + "".join(f"{i % 9 + 1} {i // 9 + 1} 1\n" for i in range(81)),
    ],
    "svmlight": ["+1 1:2 3:0.5 # note\n-1 qid:3 0:1 70000:2\n2\n", "1,2 3:1 1:4\n 5:1\n"],
    "biom_json": [biom("sparse", [[0, 1, 2.0], [1, 2, 3]]), biom("dense", [[0, 1, 2], [3, 0, 5]])],
    "array": [
        *(npy(COUNTS.astype(kind)) for kind in ("u1", ">i4", "f2", "f8")),
        npy(np.asfortranarray(COUNTS)),
        npy(np.array(["gut", "skin"])),
        struct.pack(">4B3I", 0, 0, 8, 3, 2, 2, 2) + bytes(range(8)),
        struct.pack(">4BI3f", 0, 0, 13, 1, 3, 0, 1, 2),
    ],
    "archive": [
        npz(format="csr", shape=[2, 3], data=[1, 2], indices=[2, 0], indptr=[0, 1, 2]),
        npz(format="coo", shape=[2, 3], data=[1.5], row=[1], col=[2]),
        npz(counts=COUNTS),
        zipped({"id/metadata.yaml": "", "id/data/taxonomy.tsv": "a\tk__A\n"}),
    ],
    "names_beside": ["x\ny\n\fa\tA\tGene Expression\nb\tB\tCustom\nc\tC\n", '"","x"\n1,p\n2,q\n3,r\n\fgene\na\nb\n'],
    "side_tables": [
        "#SampleID\tsite\tday\r\n#q2:types\tcategorical\tnumeric\r\nx\tgut\t1\r\ny\tNA\t2\r\n",
        "kind\ngut\nskin\n1.0\n",
        '"site"\n"x","gut"\n"y","skin"\n',
        "Feature ID\tTaxon\na\tk__A; p__B\nb\tk__A\n",
        "a\nb\n#c\n",
    ],
}

if __name__ == "__main__":
    for parser, seeds in SEEDS.items():
        folder = Path(sys.argv[1], parser)
        folder.mkdir(parents=True, exist_ok=True)
        files = [seed.encode() if isinstance(seed, str) else seed for seed in seeds]
        for number, content in enumerate([*files, gzip.compress(files[0])]):
            (folder / f"seed{number}").write_bytes(content)
