#pragma once

// Hands every workload to the layers below. A program calls this before anything else.
void workloads_register(void);
