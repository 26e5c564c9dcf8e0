"""The jobs. What a slow job's finding must say follows from how it was broken, never from what the doctor says."""

import os
import re
import shlex
from dataclasses import dataclass, field, replace
from pathlib import Path

HERE = Path(__file__).resolve().parent
DRIVERS = HERE / "drivers"
SOFTWARE = Path(os.environ.get("NUMAWHY_SOFTWARE", HERE.parent.parent / "build" / "software")).resolve()

USABLE = os.sched_getaffinity(0)
FIRST_CPU, CPUS = min(USABLE), len(USABLE)
CORES = len({Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list").read_text() for cpu in USABLE})
FEW = min(CORES, 4)  # processes or threads, where one for each core of a large node would only take long
HALF = CORES // 2
SMALL_ORDER = round(100 * CPUS ** (1 / 3))  # of matrices that a BLAS only just spreads over all CPUs


@dataclass(frozen=True)
class Program:
    path: str
    arguments: str = ""
    needs: tuple[str, ...] = ()  # targets of software.mk
    module: str = ""  # the directory of SOFTWARE whose bin/ goes first in PATH
    log: str = "stdout"  # the file that grows as it works
    banner: str = ""  # what it writes there before it starts work

    def given(self, arguments: str) -> "Program":
        return replace(self, arguments=f"{self.arguments} {arguments}")


@dataclass(frozen=True)
class Job:
    name: str
    program: Program
    launcher: str = ""  # a line that restarts the job takes its place
    exported: dict[str, object] = field(default_factory=dict)  # these stay set when the job is restarted
    copies: int = 1  # that a job script starts side by side
    quota: int = 0  # CPUs
    neighbour: "Job | None" = None  # runs beside it, and is not given to the doctor
    wrapped: bool = False  # first examined by `doctor -- COMMAND`, not by its pid
    rule: str = ""  # that must report a slow job
    words: tuple[str, ...] = ()  # patterns that the finding's sentences must all match

    @property
    def command(self) -> str:
        return self.scripted(f"{self.launcher} {self.program.path} {self.program.arguments}")

    def scripted(self, line: str) -> str:
        return f"bash {DRIVERS}/several {self.copies} {shlex.quote(line)}" if self.copies > 1 else line

    def restarted_by(self, fix: str, remedy: str) -> str | None:
        """The whole command, with the arguments filled in. None if the line does not start this job's program."""
        head, placeholder, tail = fix.partition(" <arguments>")
        names, arguments = [Path(word).name for word in head.split()], self.program.arguments
        if names[-1] == "bash" and self.copies > 1:
            return fix + self.command.removeprefix("bash")
        if Path(self.program.path).name not in names:
            return None
        for option in re.findall(r" -\w+", remedy if placeholder else ""):  # it says which to leave out
            arguments = re.sub(rf"{option} \S+", "", arguments)
        return self.scripted(f"{head} {arguments}{tail}")

    @property
    def with_neighbour(self) -> list["Job"]:
        return [self.neighbour, self] if self.neighbour else [self]


def built(name: str, module: str = "") -> Program:
    return Program(f"{SOFTWARE}/{name}", needs=(name,), module=module)


PYPI = Program("python", f"{DRIVERS}/workers.py", ("pypi/ready",), "pypi")  # its NumPy has OpenBLAS
CONDA = Program("python", f"{DRIVERS}/workers.py", ("pytorch/ready",), "pytorch")  # and this one MKL
GNU, LLVM, INTEL = built("stencil-gnu"), built("stencil-llvm"), built("stencil-intel")
OPENMPI4, OPENMPI5 = built("stencil-openmpi4"), built("stencil-openmpi5", "openmpi5")
MPICH, IMPI = built("stencil-mpich"), built("stencil-impi", "pypi")
OPENBLAS, BLIS, GO = built("products-openblas").given(f"{SMALL_ORDER}"), built("products-blis").given("400"), built("hashes")
JAVA = Program("java", f"-cp {SOFTWARE} Batches", ("Batches.class",))
JULIA = Program("julia", f"{DRIVERS}/products.jl {SMALL_ORDER}", ("julia/ready",), "julia")
GROMACS = Program("gmx", f"mdrun -s {SOFTWARE}/water.tpr", ("water.tpr",), log="md.log", banner="Started mdrun")
LAMMPS = Program("lmp", f"-log none -in {DRIVERS}/argon.lammps", ("lammps",), banner="Step")
MAKE = Program("make", f"-j{FEW} -f {DRIVERS}/compile.mk")
XZ = Program("xz", "-1 --block-size=64KiB --stdout /dev/urandom", ("xz-utils",))

ONE_CPU = f"taskset -c {FIRST_CPU}"
ONE_THREAD: dict[str, object] = {"OMP_NUM_THREADS": 1}
FEW_THREADS: dict[str, object] = {"OMP_NUM_THREADS": FEW}

EACH_PROCESS = r"\b(each|every) (process|rank|worker)"
NESTED = r"nest|inside|within|beside|(two|both|several) (thread )?pools|(each|every) (of \w+ )?(\w+ )?thread|calls?\b"
BOUND_BY_MPIRUN = r"(mpirun|Open MPI).*\b(bound|binds?|binding)"
NARROW_MASK = r"taskset|mask has fewer CPUs"

SLOW = [
    # Every process sizes its pool for the whole node.
    Job("numpy-fork", PYPI.given(f"numpy fork {FEW}"), rule="oversubscribed", words=(EACH_PROCESS, "OpenBLAS")),
    Job("numpy-mkl-spawn", CONDA.given(f"numpy spawn {FEW}"), wrapped=True, rule="oversubscribed", words=(EACH_PROCESS, "MKL")),
    Job("numba-fork", PYPI.given(f"numba fork {FEW}"), exported=ONE_THREAD, rule="oversubscribed", words=(EACH_PROCESS, "numba")),
    Job("pytorch-fork", CONDA.given(f"torch fork {FEW}"), rule="oversubscribed", words=(EACH_PROCESS, "PyTorch")),
    Job("onnx-fork", PYPI.given(f"onnxruntime fork {FEW}"), rule="oversubscribed|shared-cpu", words=("ONNX",)),
    Job("jvm-several", JAVA.given(f"0 0 {32 * CPUS}"), copies=FEW, rule="oversubscribed", words=(EACH_PROCESS, "JVM|Java")),
    Job("openmpi4-unbound", OPENMPI4, f"mpirun -n {FEW} --bind-to none", rule="oversubscribed", words=(EACH_PROCESS, "OpenMP")),
    Job("mpich-unbound", MPICH, f"mpiexec.mpich -n {FEW}", wrapped=True, rule="oversubscribed", words=(EACH_PROCESS, "OpenMP")),
    # Threads over a threaded BLAS.
    Job("numpy-threads", PYPI.given(f"numpy-small threads {CPUS}"), rule="oversubscribed", words=(NESTED, "BLAS")),
    Job("openmp-over-openblas", OPENBLAS, rule="oversubscribed", words=(NESTED, "BLAS")),
    Job("openmp-over-blis", BLIS, exported={"OMP_NUM_THREADS": CPUS}, rule="oversubscribed", words=(NESTED, "BLIS")),
    Job("julia-over-openblas", JULIA, exported={"JULIA_NUM_THREADS": CPUS, "OMP_NUM_THREADS": CPUS}, rule="oversubscribed", words=(NESTED, "BLAS")),
    # A count that was meant for a larger node.
    Job("openmp-too-many", LLVM, exported={"OMP_NUM_THREADS": 4 * CPUS}, rule="oversubscribed", words=("OMP_NUM_THREADS|OpenMP",)),
    Job("gromacs-too-many", GROMACS.given(f"-ntmpi 1 -ntomp {2 * CPUS}"), rule="oversubscribed", words=("GROMACS",)),
    Job("jvm-bursts", JAVA.given(f"{4 * CPUS} 60 {64 * CPUS}"), rule="oversubscribed", words=("burst", "pool")),
    # A quota hides no CPUs.
    Job("go-quota", GO, quota=HALF, rule="cpu-quota", words=("quota", r"\bGo\b|GOMAXPROCS")),
    Job("numpy-quota", PYPI.given("numpy"), quota=HALF, wrapped=True, rule="cpu-quota", words=("quota", "OpenBLAS")),
    # The launcher's binding.
    Job("openmpi4-one-core", OPENMPI4, "mpirun -n 1", FEW_THREADS, rule="shared-cpu", words=(BOUND_BY_MPIRUN,)),
    Job("openmpi5-one-core", OPENMPI5, "mpirun -n 1", FEW_THREADS, wrapped=True, rule="shared-cpu", words=(BOUND_BY_MPIRUN,)),
    Job("intel-mpi-one-core", IMPI, "mpirun -n 1", {"OMP_NUM_THREADS": 2 * CPUS // CORES, "I_MPI_PIN_DOMAIN": "core"}, rule="shared-cpu", words=("I_MPI_PIN_DOMAIN|Intel MPI",)),
    Job("numpy-under-mpirun", PYPI.given("numpy"), "mpirun.openmpi -n 1", rule="narrow-mask", words=(BOUND_BY_MPIRUN,)),
    Job("lammps-twice", LAMMPS, "mpirun -n 1", neighbour=Job("", LAMMPS, "mpirun -n 1"), rule="shared-cpu", words=(BOUND_BY_MPIRUN, "(other|both|two|each) (jobs?|mpirun|launch)")),
    Job("mpich-same-place", MPICH, f"mpiexec.mpich -n {FEW}", {**ONE_THREAD, "OMP_PROC_BIND": "true"}, rule="shared-cpu", words=("unbound|not bound", "OpenMP|OMP_PROC_BIND")),
    # A runtime's own pinning.
    Job("pytorch-loader-bound", CONDA.given(f"torch loader {FEW}"), exported={"OMP_PROC_BIND": "true"}, rule="shared-cpu", words=("OMP_PROC_BIND", "inherit")),
    Job("intel-openmp-several", INTEL, copies=FEW, exported={**ONE_THREAD, "KMP_AFFINITY": "compact"}, wrapped=True, rule="shared-cpu", words=("KMP_AFFINITY",)),
    Job("llvm-openmp-list", LLVM, exported={**FEW_THREADS, "KMP_AFFINITY": f"granularity=fine,proclist=[{FIRST_CPU}],explicit"}, rule="shared-cpu", words=("KMP_AFFINITY",)),
    Job("gnu-openmp-master", GNU, exported={**FEW_THREADS, "OMP_PROC_BIND": "master"}, wrapped=True, rule="shared-cpu", words=("OMP_PROC_BIND",)),
    Job("gromacs-pinned-twice", GROMACS.given("-nt 1 -pin on"), neighbour=Job("", GROMACS.given("-nt 1 -pin on")), rule="shared-cpu", words=("GROMACS|gmx", "-pin")),
    Job("julia-exclusive", JULIA, copies=FEW, exported={**ONE_THREAD, "JULIA_NUM_THREADS": 1, "JULIA_EXCLUSIVE": 1}, rule="shared-cpu", words=("JULIA_EXCLUSIVE",)),
    # A mask of one CPU, and a neighbour.
    Job("make-one-cpu", MAKE, ONE_CPU, rule="shared-cpu", words=(NARROW_MASK,)),
    Job("xz-one-cpu", XZ.given(f"-T{FEW}"), ONE_CPU, rule="shared-cpu", words=(NARROW_MASK,)),
    Job("openmp-beside-xz", GNU, neighbour=Job("", XZ.given("-T1")), rule="other-load", words=(r"\bxz\b",)),
]

HEALTHY = [
    Job("numpy", PYPI.given("numpy")),
    Job("numpy-mkl", CONDA.given("numpy")),
    Job("numpy-fork-serial", PYPI.given(f"numpy fork {FEW}"), exported=ONE_THREAD),
    Job("numpy-mkl-spawn-serial", CONDA.given(f"numpy spawn {FEW}"), exported={"MKL_NUM_THREADS": 1}, wrapped=True),
    Job("numpy-threads-serial", PYPI.given(f"numpy-small threads {CORES}"), exported={"OPENBLAS_NUM_THREADS": 1}),
    Job("numba", PYPI.given("numba"), wrapped=True),
    Job("numba-fork-serial", PYPI.given(f"numba fork {FEW}"), exported={"NUMBA_NUM_THREADS": 1}),
    Job("pytorch", CONDA.given("torch")),
    Job("pytorch-fork-serial", CONDA.given(f"torch fork {FEW}"), exported=ONE_THREAD),
    Job("pytorch-loader", CONDA.given(f"torch loader {FEW}")),
    Job("onnx", PYPI.given("onnxruntime")),
    Job("gnu-openmp-spread", GNU, exported={"OMP_NUM_THREADS": CORES, "OMP_PLACES": "cores", "OMP_PROC_BIND": "spread"}),
    Job("llvm-openmp", LLVM),
    Job("intel-openmp-scatter", INTEL, exported={"KMP_AFFINITY": "scatter"}),
    Job("openmp-over-serial-openblas", OPENBLAS, exported={"OPENBLAS_NUM_THREADS": 1}),
    Job("blis-threads", BLIS, exported={**ONE_THREAD, "BLIS_NUM_THREADS": CORES}),
    Job("openmpi4-ranks", OPENMPI4, f"mpirun -n {CORES}", ONE_THREAD),
    Job("openmpi4-hybrid", OPENMPI4, f"mpirun -n {HALF} --map-by slot:PE=2", {"OMP_NUM_THREADS": 2}),
    Job("openmpi5-ranks", OPENMPI5, f"mpirun -n {CORES}", ONE_THREAD, wrapped=True),
    Job("mpich-ranks", MPICH, f"mpiexec.mpich -n {CORES}", ONE_THREAD),
    Job("mpich-hybrid", MPICH, f"mpiexec.mpich -n {HALF} -bind-to core:2", {"OMP_NUM_THREADS": 2}),
    Job("intel-mpi", IMPI, f"mpirun -n {FEW}"),
    Job("lammps", LAMMPS, f"mpirun -n {FEW}"),
    Job("gromacs", GROMACS.given(f"-nt {FEW}")),
    Job("gromacs-pinned-apart", GROMACS.given(f"-nt 1 -pin on -pinoffset {CPUS // CORES}"), neighbour=Job("", GROMACS.given("-nt 1 -pin on"))),
    Job("go", GO),
    Job("go-within-quota", GO, exported={"GOMAXPROCS": HALF}, quota=HALF),
    Job("jvm", JAVA.given(f"0 0 {32 * CPUS}")),
    Job("jvm-bursts-that-fit", JAVA.given(f"{CPUS} 60 {64 * CPUS}"), wrapped=True),
    Job("julia", JULIA, exported={"JULIA_NUM_THREADS": CORES, "OPENBLAS_NUM_THREADS": 1}),
    Job("make", MAKE),
    Job("xz", XZ.given(f"-T{FEW}")),
]
