from pathlib import Path

from spack.package import depends_on, license, variant, version
from spack_repo.builtin.build_systems.cmake import CMakePackage


class Numawhy(CMakePackage):  # type: ignore[misc]
    """Shows where threads run, where their memory is and what limits their speed,
    and diagnoses badly pinned jobs."""

    # The checkout that holds this recipe.
    git = f"file://{Path(__file__).resolve().parents[5]}"

    license("BSD-3-Clause")

    version("main", branch="main")

    variant("cuda", default=False, description="Offload to NVIDIA GPUs")
    variant("mpi", default=False, description="Build numawhy-mpi")
    variant("zydis", default=True, when="target=x86_64:", description="See which arrays a loop uses")

    depends_on("c", type="build")
    depends_on("cxx", type="build")  # for nvcc, and for libstdc++'s demangler
    depends_on("cmake@3.18:", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("elfutils")
    depends_on("hwloc@2.2:2")
    depends_on("jansson@2.11:")
    depends_on("ncurses@6.1:")
    depends_on("numactl")
    depends_on("cuda@12:", when="+cuda")
    depends_on("mpi", when="+mpi")
    depends_on("zydis@4", when="+zydis")

    def cmake_args(self) -> "list[str]":
        return [
            self.define(f"NUMAWHY_{part.upper()}", self.spec.satisfies(f"+{part}"))
            for part in ("cuda", "mpi", "zydis")
        ]
