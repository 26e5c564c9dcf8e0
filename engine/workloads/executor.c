#include "engine/workloads/executor.h"

#include "engine/mesh/mesh.h"
#include "engine/workloads/blas.h"

const Executor *const executors[WORKLOAD_COUNT] = {
    [WORKLOAD_AXPY] = &axpy_executor,
    [WORKLOAD_GEMM] = &gemm_executor,
    [WORKLOAD_GEMV] = &gemv_executor,
    [WORKLOAD_BICGSTAB] = &bicgstab_executor,
};

const Kernels *executor_kernels(const Plan *plan, Error *error) {
  if (plan->impl == IMPL_BLAS && !plan->gpu.mode) return blas_kernels(plan, error);
  return plan->impl == IMPL_PLAIN ? kernels_plain(plan->type) : kernels_for(plan->isa, plan->type);
}

bool executor_check_files(const Plan *plan, Error *error) {
  Plan least = *plan;
  if (plan_chose_threads(plan)) least.threads = 1; // a trial takes as many as the library can serve
  return executor_kernels(&least, error) && executor_check_mesh(plan, error);
}

bool executor_check_mesh(const Plan *plan, Error *error) {
  if (!plan->matrix.path) return true;
  Mesh *mesh = mesh_load(&plan->matrix, error);
  bool readable = mesh;
  mesh_free(mesh);
  return readable;
}
