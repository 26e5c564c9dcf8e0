# Installs and builds the jobs' software in the current directory. A job names the targets that it needs.
here := $(dir $(lastword $(MAKEFILE_LIST)))
VPATH := $(here)drivers
SHELL := bash
.DELETE_ON_ERROR:

debian = source $(here)../../scripts/common.sh && install_packages
conda = micromamba create --quiet --yes --prefix $(CURDIR)/$(@D) --channel conda-forge
compile = gcc -O2 -fopenmp $< -o $@

pypi/ready:
	$(debian) python3-venv
	/usr/bin/python3 -m venv pypi
	pypi/bin/pip install --quiet numpy numba onnx onnxruntime impi_rt impi-devel intel-openmp
	touch $@
pytorch/ready:
	$(conda) python=3.12 pytorch-cpu numpy 'libblas=*=*mkl' llvm-openmp
	touch $@
julia/ready:
	$(conda) julia
	touch $@
openmpi5/ready:
	$(conda) openmpi=5
	touch $@

.PHONY: lammps xz-utils
lammps xz-utils:
	$(debian) $@

stencil-gnu: stencil.c
	$(compile)
stencil-llvm: stencil.c
	$(debian) clang libomp-dev
	clang -O2 -fopenmp $< -o $@
stencil-intel: stencil.c pypi/ready
	$(compile) -Wl,--as-needed,-rpath,$(CURDIR)/pypi/lib pypi/lib/libiomp5.so
stencil-openmpi4: stencil.c
	$(debian) openmpi-bin libopenmpi-dev
	mpicc.openmpi -O2 -fopenmp -DWITH_MPI $< -o $@
stencil-mpich: stencil.c
	$(debian) mpich libmpich-dev
	mpicc.mpich -O2 -fopenmp -DWITH_MPI $< -o $@
stencil-openmpi5: stencil.c openmpi5/ready
	$(compile) -DWITH_MPI -Iopenmpi5/include -Wl,-rpath,$(CURDIR)/openmpi5/lib openmpi5/lib/libmpi.so
stencil-impi: stencil.c pypi/ready
	$(compile) -DWITH_MPI -Ipypi/include -Wl,--as-needed,-rpath,$(CURDIR)/pypi/lib pypi/lib/lib{mpi,iomp5}.so
products-openblas: products.c
	$(debian) libopenblas0-pthread
	$(compile) -l:libopenblas.so.0
products-blis: products.c
	$(debian) libblis4-pthread
	$(compile) -l:libblis.so.4
hashes: hashes.go
	$(debian) golang-go
	GOCACHE=$(CURDIR)/go-cache go build -o $@ $<
Batches.class: Batches.java
	$(debian) default-jdk-headless
	javac -Xlint:all -Werror -d . $<
water.tpr: water.mdp water.top
	$(debian) gromacs
	gmx -quiet -nobackup genconf -f /usr/share/gromacs/top/spc216.gro -nbox 2 2 2 -o water.gro
	gmx -quiet -nobackup grompp -f $< -p $(word 2,$^) -c water.gro -o $@
