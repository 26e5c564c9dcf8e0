// What old systems lack, under today's names. compat.cmake puts this before each of their C files.
#pragma once

#ifdef OLD_GLIBC // before 2.30
#include <features.h>
#include <sys/syscall.h>

long syscall(long number, ...); // unistd.h would take many names that a file may use itself
#define gettid() ((int)syscall(SYS_gettid))
#if !__GLIBC_PREREQ(2, 27)
#define MFD_CLOEXEC 1U
#define memfd_create(name, flags) ((int)syscall(SYS_memfd_create, name, flags))
#endif
#if !__GLIBC_PREREQ(2, 20)
#define F_OFD_GETLK 36
#define F_OFD_SETLK 37
#endif
#endif

#ifdef OLD_GCC // before 9. Only between vectors of floating-point numbers.
#define __builtin_convertvector(vector, Type)                                                      \
  ({                                                                                               \
    union {                                                                                        \
      __typeof__(vector) from;                                                                     \
      Type same;                                                                                   \
    } given_ = {vector};                                                                           \
    Type to_ = {0};                                                                                \
    _Pragma("GCC unroll 8") for (unsigned i_ = 0; i_ < sizeof to_ / sizeof to_[0]; i_++) to_[i_] = \
        given_.from[i_];                                                                           \
    sizeof to_ == sizeof given_.from ? given_.same : to_;                                          \
  })
#endif

#ifdef OLD_JANSSON // before 2.13
#define json_object_update_new(object, other)                                                      \
  ({                                                                                               \
    json_t *other_ = (other);                                                                      \
    int failure_ = json_object_update(object, other_);                                             \
    json_decref(other_);                                                                           \
    failure_;                                                                                      \
  })
#endif

#ifdef OLD_HWLOC // before 2.4, which knows no kinds of CPU
#define hwloc_cpukinds_get_nr(topology, flags) 0
#define hwloc_cpukinds_get_by_cpuset(topology, cpuset, flags) ((void)(cpuset), -1)
#define hwloc_cpukinds_get_info(topology, kind, cpuset, efficiency, count, infos, flags)           \
  ((void)(topology), (void)(kind), *(infos) = NULL)
#endif
