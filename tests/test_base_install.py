"""Without PyTorch and ONNX, which are an extra."""

import subprocess
import sys
from pathlib import Path

STORED = Path(__file__).parent / "methods" / "stored"
PROGRAM = """
import sys
from pathlib import Path


class Absent:
    def find_spec(self, name, *_):
        if name.partition(".")[0] in ("torch", "onnx", "onnxruntime", "onnxscript", "skl2onnx"):
            raise ModuleNotFoundError(name=name)


sys.meta_path.insert(0, Absent())
from jointdx import *

stored = Path(sys.argv[1])
print(diagnose(stored / "auto.jdx", stored / "faint-0.5.npz")[0].readable)
for method in "svm", "ms-secnn":
    try:
        load_model(stored / f"{method}.jdx")
    except InputError as error:
        print(error)
"""


def test_the_default_method_works_and_the_others_give_the_install_command():
    done = subprocess.run([sys.executable, "-c", PROGRAM, STORED], capture_output=True, text=True, check=True)
    works, svm, network = done.stdout.splitlines()
    assert works == "True"
    assert svm.startswith("The method svm needs onnxruntime (the networks extra)")
    assert network.startswith("The method ms-secnn needs torch (the networks extra)")
