"""workers.py LIBRARY fork|spawn|threads|loader COUNT, or workers.py LIBRARY: prints a line for each piece of work.

No thread count is set here: each library is left to its defaults and to the environment.
"""

import importlib
import multiprocessing
import os
import sys
import threading
from collections.abc import Callable
from typing import Any

Work = Callable[[], object]


def numpy_product(order: int = 400) -> Work:
    import numpy

    matrix = numpy.random.rand(order, order)
    return lambda: matrix @ matrix


def numba_loop() -> Work:
    import numba
    import numpy

    def roots(values: Any) -> float:
        total = 0.0
        for index in numba.prange(values.size):
            total += numpy.sqrt(values[index])
        return total

    compiled, values = numba.njit(parallel=True)(roots), numpy.random.rand(200_000)
    return lambda: [compiled(values) for _ in range(10)]


def torch_network() -> Work:
    import torch

    network = torch.nn.Sequential(torch.nn.Linear(512, 512), torch.nn.ReLU(), torch.nn.Linear(512, 512))
    batch = torch.rand(128, 512)
    return lambda: network(batch).sum().backward()


def onnx_network() -> Work:
    import numpy
    import onnx.parser
    import onnxruntime

    model = onnx.parser.parse_model("""<ir_version: 8, opset_import: ["": 17]>
        square (float[512, 512] x) => (float[512, 512] y) { product = MatMul(x, x)  y = Relu(product) }""")
    session = onnxruntime.InferenceSession(model.SerializeToString(), providers=["CPUExecutionProvider"])
    inputs = {"x": numpy.random.rand(512, 512).astype(numpy.float32)}
    return lambda: session.run(None, inputs)


def numpy_sort() -> Work:
    import numpy

    values = numpy.random.rand(200_000)
    return lambda: numpy.sort(values, kind="stable")[0]


def small_numpy_product() -> Work:
    return numpy_product(round(100 * len(os.sched_getaffinity(0)) ** (1 / 3)))


LIBRARIES: dict[str, Callable[[], Work]] = {
    "numpy": numpy_product,
    "numpy-small": small_numpy_product,
    "numba": numba_loop,
    "torch": torch_network,
    "onnxruntime": onnx_network,
}


def work_for_ever(library: str, all_ready: threading.Barrier) -> None:
    work = LIBRARIES[library]()
    work()
    all_ready.wait()
    while True:
        work()
        os.write(1, b".\n")


class Samples:
    """A data set that is slow to read, so that the DataLoader's workers do nearly all of the work."""

    def __init__(self) -> None:
        self.read = numpy_sort()

    def __len__(self) -> int:
        return 100_000

    def __getitem__(self, index: int) -> object:
        return self.read()


def load_for_ever(workers: int) -> None:
    import torch

    torch_network()()  # as in training, OpenMP has run before the workers are forked
    loader = torch.utils.data.DataLoader(Samples(), batch_size=None, num_workers=workers)
    while True:
        for _ in loader:
            os.write(1, b".\n")


def main(library: str, how: str = "alone", count: str = "1") -> None:
    importlib.import_module(library.removesuffix("-small"))  # as at the top of a script
    if how == "alone":
        work_for_ever(library, threading.Barrier(1))
    elif how == "loader":
        load_for_ever(int(count))
    else:
        context: Any = threading if how == "threads" else multiprocessing.get_context(how)
        worker = context.Thread if how == "threads" else context.Process
        all_ready = context.Barrier(int(count))
        workers = [worker(target=work_for_ever, args=(library, all_ready)) for _ in range(int(count))]
        for each in workers:
            each.start()
        for each in workers:
            each.join()


if __name__ == "__main__":
    main(*sys.argv[1:])
