AC_INIT([Scheelite], [0.1.0], [], [scheelite])
AC_CONFIG_SRCDIR([lib/isa.def])
AC_CONFIG_AUX_DIR([build-aux])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
AC_PROG_RANLIB
AC_CHECK_PROG([FLEX], [flex], [flex])
AC_CHECK_PROG([BISON], [bison], [bison])
AS_IF([test -z "$FLEX" || test -z "$BISON"], [AC_MSG_ERROR([flex and bison are needed])])

PKG_CHECK_MODULES([DEPS], [glib-2.0 >= 2.68 gmp mpfr libelf libzstd libxxhash jansson zlib])
# Anything newer than the oldest GLib that we accept then draws a warning.
AC_DEFINE([GLIB_VERSION_MIN_REQUIRED], [GLIB_VERSION_2_68])
AC_DEFINE([GLIB_VERSION_MAX_ALLOWED], [GLIB_VERSION_2_68])
PKG_CHECK_MODULES([CHECK], [check], [], [AC_MSG_WARN([make check needs the Check library])])

AC_CHECK_PROG([HELP2MAN], [help2man], [help2man])
AM_CONDITIONAL([HAVE_HELP2MAN], [test -n "$HELP2MAN"])

# The system's Python comes first: a distribution's NumPy is seen by no other.
AC_CACHE_CHECK([for a Python with NumPy, for the tests], [ac_cv_path_PYTHON],
  [AC_PATH_PROGS_FEATURE_CHECK([PYTHON], [python3],
    [$ac_path_PYTHON -c 'import numpy' 2>/dev/null &&
      ac_cv_path_PYTHON=$ac_path_PYTHON ac_path_PYTHON_found=:],
    [ac_cv_path_PYTHON=python3], [/usr/bin$PATH_SEPARATOR$PATH])])
AC_SUBST([PYTHON], [$ac_cv_path_PYTHON])

AC_SEARCH_LIBS([dlopen], [dl])
# GCC would turn the vector loops' lanes into calls of memcpy.
AC_SUBST([GCC_VECTORISING],
  ["-fvect-cost-model=unlimited -fno-tree-slp-vectorize -fno-tree-loop-distribute-patterns"])
ENGINE_TUNING="$GCC_VECTORISING"
saved_CFLAGS=$CFLAGS
CFLAGS="$CFLAGS -Werror $ENGINE_TUNING"
AC_COMPILE_IFELSE([AC_LANG_PROGRAM([], [])], [], [ENGINE_TUNING=])
CFLAGS=$saved_CFLAGS
AC_SUBST([ENGINE_TUNING])

AC_ARG_WITH([mpi], [AS_HELP_STRING([--without-mpi], [do not build simfabric-mpi])])
AS_IF([test "$with_mpi" != no], [PKG_CHECK_MODULES([MPI], [mpich], [with_mpi=yes], [with_mpi=no])])
AM_CONDITIONAL([HAVE_MPI], [test "$with_mpi" = yes])

AC_CANONICAL_HOST
AM_CONDITIONAL([X86_64], [test "$host_cpu" = x86_64])

# The translator's stencils need GCC, which can keep off chosen registers, and a tool that is run here.
AC_CACHE_CHECK([for a GCC to compile the translator's stencils], [scheelite_cv_stencil_cc],
  [scheelite_cv_stencil_cc=no
   AS_IF([test "$host_cpu,$cross_compiling" = x86_64,no],
     [for candidate in gcc "$CC"; do
        $candidate -Werror -ffixed-xmm6 -fsyntax-only -xc /dev/null 2>/dev/null &&
          scheelite_cv_stencil_cc=$candidate
      done])])
AC_SUBST([STENCIL_CC], [$scheelite_cv_stencil_cc])
AM_CONDITIONAL([HAVE_TRANSLATOR], [test "$STENCIL_CC" != no])
AM_COND_IF([HAVE_TRANSLATOR], [AC_DEFINE([HAVE_TRANSLATOR])])

AC_CONFIG_FILES([GNUmakefile])
AC_OUTPUT
