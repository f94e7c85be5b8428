AC_PREREQ([2.69])
AC_INIT([Scheelite], [0.2.0], [], [scheelite])
AC_CONFIG_SRCDIR([lib/machine/isa.def])
AC_CONFIG_AUX_DIR([build-aux])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])
AC_CANONICAL_HOST
m4_ifndef([PKG_PROG_PKG_CONFIG], [m4_fatal([install pkg-config, or run ./bootstrap demo])])

# What is needed. All that is lacking is told at once.

dnl NEED(WHAT, LEAST VERSION, COMMAND THAT PRINTS THE VERSION)
m4_define([NEED],
  [AC_MSG_CHECKING([for $1 $2 or later])
   found=`{ $3; } 2>/dev/null | sed -n '1s/^[[^0-9]]*\([[0-9]][[0-9.]]*\).*/\1/p'`
   AC_MSG_RESULT([${found:-none}])
   AS_VERSION_COMPARE([${found:-0}], [$2],
     [AS_VAR_APPEND([lacking], ["$as_nl  $1 $2 or later (found: ${found:-none})"])])])
m4_define([NEED_LIBRARY],
  [NEED([$1], [$2], [$PKG_CONFIG --modversion $1])
   AS_VAR_APPEND([libraries], [" $1"])])

AC_PROG_CC
AM_PROG_AR
AC_PROG_RANLIB
AC_CHECK_PROG([FLEX], [flex], [flex], [false])
AC_CHECK_PROG([BISON], [bison], [bison], [false])
PKG_PROG_PKG_CONFIG

lacking= libraries=
NEED([GCC or Clang], [11], [$CC -dumpversion])
NEED([GNU Make], [4.2], [${MAKE-make} --version])
NEED([flex], [2.6], [$FLEX --version])
NEED([bison], [3.6], [$BISON --version])
NEED([pkg-config], [0.29], [$PKG_CONFIG --version])
NEED_LIBRARY([glib-2.0], [2.68])
NEED_LIBRARY([gmp], [6.2])
NEED_LIBRARY([mpfr], [4.0])
NEED_LIBRARY([libelf], [0.170])
NEED_LIBRARY([libzstd], [1.4])
NEED_LIBRARY([libxxhash], [0.8])
NEED_LIBRARY([jansson], [2.11])
NEED_LIBRARY([zlib], [1.2])
AS_IF([test -n "$lacking"], [AC_MSG_ERROR([Scheelite needs:$lacking
Install these, with the libraries' development packages. Or run ./bootstrap demo, which gets
them from apt or, without root, from conda-forge.])])
PKG_CHECK_MODULES([DEPS], [$libraries])
AC_SEARCH_LIBS([dlopen], [dl])
# Anything newer than the oldest GLib that we accept then draws a warning.
AC_DEFINE([GLIB_VERSION_MIN_REQUIRED], [GLIB_VERSION_2_68])
AC_DEFINE([GLIB_VERSION_MAX_ALLOWED], [GLIB_VERSION_2_68])

# What is optional. make repeats each search that failed, and configures again when one succeeds.

dnl OPTIONAL(WHAT, COMMAND THAT FINDS IT, IF FOUND, IF NOT)
m4_define([OPTIONAL],
  [AC_MSG_CHECKING([for $1])
   search="$2"
   AS_IF([found=`eval "$search" 2>/dev/null`],
     [AC_MSG_RESULT([$found]); $3],
     [AC_MSG_RESULT([none]); AS_VAR_APPEND([FAILED_SEARCHES], [" || $search"]); $4])])
AC_SUBST([FAILED_SEARCHES], [false])
AC_SUBST([TESTS_LACK], [""])

OPTIONAL([Check], [$PKG_CONFIG --modversion check], [PKG_CHECK_MODULES([CHECK], [check])],
  [TESTS_LACK="the Check library"])

AC_ARG_VAR([PYTHON], [Python 3.9 or later with NumPy 1.21 or later, for the tests])
# The system's Python comes first: a distribution's NumPy is seen by no other.
suits="-c 'import sys; from numpy.typing import NDArray; assert sys.version_info >= (3, 9); print(sys.executable)'"
OPTIONAL([a Python with NumPy], [${PYTHON:-/usr/bin/python3 $suits || python3} $suits],
  [PYTHON=$found], [TESTS_LACK="${TESTS_LACK:+$TESTS_LACK and }Python 3.9 with NumPy 1.21, or later"])

# help2man runs the commands.
AS_IF([test "$cross_compiling" = no],
  [OPTIONAL([help2man], [command -v help2man], [have_help2man=yes])])
AM_CONDITIONAL([HAVE_HELP2MAN], [test "$have_help2man" = yes])

AC_ARG_VAR([MPICC], [MPI's C compiler, which builds simfabric-mpi; by default, mpicc])
AC_ARG_WITH([mpi], [AS_HELP_STRING([--with-mpi], [fail if simfabric-mpi cannot be built])
AS_HELP_STRING([--without-mpi], [do not build it])])
AS_IF([test "$with_mpi" = no], [MPICC=],
  [test -z "$MPICC" && test "$cross_compiling" = no],
  [OPTIONAL([mpicc], [command -v mpicc], [MPICC=$found])])
AS_IF([test -n "$MPICC"],
  [AC_MSG_CHECKING([whether $MPICC links a program with our libraries])
   saved_CC=$CC saved_LIBS=$LIBS
   CC=$MPICC LIBS="$DEPS_LIBS $LIBS"
   AC_LINK_IFELSE(
     [AC_LANG_PROGRAM([@%:@include <mpi.h>], [MPI_Iallreduce(0, 0, 0, MPI_INT, MPI_MIN, MPI_COMM_WORLD, 0);])],
     [have_mpi=yes], [have_mpi=no])
   CC=$saved_CC LIBS=$saved_LIBS
   AC_MSG_RESULT([$have_mpi])
   AS_IF([test "$have_mpi" = no],
     [AC_MSG_WARN([simfabric-mpi is left out, as $MPICC cannot link it: see config.log])])])
AS_IF([test "$with_mpi" = yes && test "$have_mpi" != yes],
  [AC_MSG_ERROR([there is no working mpicc: load your MPI's module, or set MPICC])])
AM_CONDITIONAL([HAVE_MPI], [test "$have_mpi" = yes])

# The simulator's engines.

# GCC would turn the vector loops' lanes into calls of memcpy.
AC_SUBST([GCC_VECTORISING],
  ["-fvect-cost-model=unlimited -fno-tree-slp-vectorize -fno-tree-loop-distribute-patterns"])
ENGINE_TUNING="$GCC_VECTORISING"
saved_CFLAGS=$CFLAGS
CFLAGS="$CFLAGS -Werror $ENGINE_TUNING"
AC_COMPILE_IFELSE([AC_LANG_PROGRAM([], [])], [], [ENGINE_TUNING=])
CFLAGS=$saved_CFLAGS
AC_SUBST([ENGINE_TUNING])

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
