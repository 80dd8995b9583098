/* Compiles one plain C loop for each instruction set, and picks between them at run time. */
#ifndef STRIDEGATE_SIMD_H
#define STRIDEGATE_SIMD_H

#include <stddef.h>
#include <stdint.h>

#define INLINE static inline __attribute__((always_inline))

/* KERNEL(name, (parameters), (arguments)) { body } defines the function `name`.
 * NEON is part of every aarch64 processor, so only x86 needs a second copy. */
#if defined(__x86_64__)
#define KERNEL(name, parameters, arguments)                                                \
    INLINE void name##_body parameters;                                                    \
    __attribute__((target("avx2"), noinline)) static void name##_avx2 parameters           \
    {                                                                                      \
        name##_body arguments;                                                             \
    }                                                                                      \
    __attribute__((noinline)) static void name##_sse2 parameters { name##_body arguments; } \
    static void name parameters                                                            \
    {                                                                                      \
        (__builtin_cpu_supports("avx2") ? name##_avx2 : name##_sse2) arguments;            \
    }                                                                                      \
    INLINE void name##_body parameters
#else
#define KERNEL(name, parameters, arguments) __attribute__((noinline)) static void name parameters
#endif

/* A loop whose passes are independent. CI fails unless each one compiles to vector code. */
#if defined(__clang__)
#define VECTOR_FOR _Pragma("clang loop vectorize(assume_safety)") for
#else
#define VECTOR_FOR _Pragma("GCC ivdep") for
#endif

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

#endif
