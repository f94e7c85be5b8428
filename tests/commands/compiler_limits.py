"""Both sides of each of the compiler's limits, and kernels that once took the square of their size.
Every compilation runs under a cap on CPU time and memory."""

import unittest

from support import CommandTest, caps

DATA = "xp a[64], o[64];\n"


def each(count, text):
    """The text for K = 0, 1, ..., with NEXT for K + 1."""
    return "".join(text.replace("NEXT", str(k + 1)).replace("K", str(k)) for k in range(count))


def calls(depth, around="CALL"):
    return (DATA + "function f0() { o[0] = 1; }\n"
            + each(depth - 1, f"function fNEXT() {{ {around.replace('CALL', 'fK();')} }}\n")
            + f"f{depth - 1}();\n")


def subroutines(depth):
    """Each is called from the top level before it is called by the next."""
    work = "o[a[0]] = a[1] / a[2];" * 5
    return (DATA + "function f0() {}\n"
            + each(depth - 1, f"function fNEXT() {{ fK(); {work} }} fNEXT();\n"))


def doubling(levels):
    return ("inline function f0() {}\n"
            + each(levels, "inline function fNEXT() { fK(); fK(); }\n") + f"f{levels}();\n")


def open_calls(depth):
    """Each function takes its shape from the next, so all are checked within the last call."""
    return ("function f0(xp m[][]) {}\n" + each(depth - 1, "function fNEXT(xp m[][]) { fK(m); }\n")
            + f"xp m[1][1];\nf{depth - 1}(m);\n")


def shapes(count):
    """A function of 15,000 operations, which is checked again for each shape."""
    return ("function f(xp m[][]) {" + "let r in [0, 1);" * 5000 + "}\n"
            + each(count, "xp mK[0][NEXT]; f(mK);\n"))


def branches(count, body):
    return "xp o[300];\nparallel {\n" + each(count, body + "\n") + "}\n"


def iterators(count):
    return DATA + each(count, "iterator wK = ∀i in [0, 4) a[i + K];\n"
                              "i in [0, 4) o[i + K] <- wK[];\n")


NESTED = "nested deeper than the limit of 1000"

# A kernel of a given size; the largest size allowed; part of the refusal; words for the compiler.
LIMITS = (
    (lambda n: ";" * (n - 1), 2097152, "limit of 2097152 tokens"),
    (lambda n: f"xp v = {'(' * n}1{')' * n};", 1000, NESTED),
    (lambda n: "{" * n + "}" * n, 1000, NESTED),
    (lambda n: f"{DATA}o[0] = {'a[0] * ' * n}1;", 997, NESTED),
    (lambda n: f"{DATA}o[0] = {'-' * n}a[0];", 997, NESTED),
    (lambda n: f"{DATA}o[0] = {'a[' * n}0{']' * n};", 998, NESTED),
    (lambda n: f"{DATA}o[0] = {'a[0] ? o[1] : ' * n}1;", 997, NESTED),
    (lambda n: DATA + each(n, "if (a[0] == K) o[K & 63] = 1; else ") + "{}", 996, NESTED),
    (lambda n: DATA + each(n, "iK in [0, a[0]) ") + "o[i0] += i1;", 996, NESTED),
    (lambda n: f"{DATA}o[0] = {each(n, '∑ iK in [0, a[0]) ')}a[i0];", 995, NESTED, "dump=constants"),
    (open_calls, 2000, "through its calls, this is nested deeper than the limit of 2000",
     "dump=check"),
    (shapes, 276, "limit of 4194304 operations"),
    (lambda n: f"xp a{'[1]' * n};", 31, "more dimensions than the limit of 31"),
    (lambda n: "struct { " * n + "xp v;" + " } v;" * n, 64, "nested deeper than the limit of 64"),
    (lambda n: f"struct {{ {each(n, 'xp mK;')} }} v;", 1024, "more members than the limit of 1024"),
    (lambda n: f"xp {'v' * n}[1];", 255, "limit of 255 bytes"),
    (lambda n: f"sp v = {'0' * n};", 1000, "limit of 1000 characters"),
    (lambda n: f"xp v = 0 * (1 << {n - 1});", 4096, "limit of 4096 bits"),
    (doubling, 18, "too many statements and expressions: the limit is 524288"),
    (calls, 200, "calls nest too deeply: the limit is 200"),
    (subroutines, 200, "calls nest too deeply: the limit is 200", "opt=0"),
    (lambda n: calls(n, "{" * 900 + "CALL" + "}" * 900), 7, "the limit is 6000"),
    (lambda n: branches(n, "o[K] = 1;"), 256, "too many branches: the limit is 256"),
    (lambda n: DATA + "parallel { o[0] = 1; " * n + "}" * n, 64, "the limit is 64"),
    (lambda n: branches(n, "{ while (o[K] == 0) {} o[0] = 1; }"), 20, "20 tasks", "opt=0"),
    (lambda n: each(7, "xp socket sK;") + each(n, "filter fK[counter] = {.socket=sK, .limit=1, .maxpass=0};"), 6,
     "too many filters: a PE has 6", *(f"set=s{k}={{.color={k},.bus=0}}" for k in range(7))),
    (iterators, 48, "too many iterators and streams are in use: the limit is 44"),
    (lambda n: f"xp o[{n}];", 24574, "does not fit in memory"),
)

TOO_LARGE = "does not fit in memory"

# A kernel; the refusal, if any; words for the compiler.
LARGE = {
    "variables times joins": (
        DATA + each(4000, "xp vK = a[0];") + each(450, "if (a[1] > K) { o[a[0]] = 1;")
        + each(4000, "vK = vK * o[1];") + "}" * 450 + each(4000, "o[3] += vK;"), TOO_LARGE),
    "variables times returns": (
        DATA + each(5000, "xp vK = a[1];")
        + f"function f(xp n) {{ {each(5000, 'vK = vK * n; if (n == K) return;')} }} f(a[0]);"
        + each(5000, "o[0] += vK;"), TOO_LARGE),
    "loops that each decide the next": (
        DATA + "xp v = 1;" + "i in [0, v) v = v * v;" * 8000 + "o[0] = v;", None),
    "shared arrays": (
        each(20000, "xp bK[1], cK[1];")
        + f"parallel {{ {{ {each(20000, 'bK[0] = 1;')} }} {{ {each(20000, 'cK[0] = 1;')} }} }}",
        TOO_LARGE),
    "callers times arrays": (
        DATA + each(8000, "xp bK[1];") + f"function g() {{ {each(8000, 'bK[0] = 1;')} }}"
        + each(8000, "function fK() { g(); " + "o[0] = 1 / a[1];" * 3 + "} fK(); fK();")
        + "parallel { o[0] = 1; o[1] = 1; }", TOO_LARGE, "opt=0"),
    "variables in scope": (
        DATA + "{" + each(100000, "xp vK[0];") + "o[a[0]] += 1;" * 2000 + "}", None, "debug"),
    "no-break spaces": ("\u00a0" * 1000000, "no-break space"),
    "one long line": (
        DATA + "function f() { o[a[0]] += 1; }" + " " * 4000000 + "\n" + "f(); o[1] += 2;" * 1000,
        None, "interleave"),
}


class Limits(CommandTest):
    def compile(self, kernel, refusal, *words):
        self.write({"k.w": kernel})
        self.command("carbide", "source=k.w", "out=k.yeti", *words, status=1 if refusal else 0,
                     says=[".w:", refusal] if refusal else [], **caps(seconds=10, megabytes=1000))

    def test_both_sides_of_each_limit(self):
        for number, (kernel, most, refusal, *words) in enumerate(LIMITS):
            with self.subTest(number=number, refusal=refusal):
                self.compile(kernel(most), None, *words)
                if not any(word.startswith("dump=") for word in words):
                    self.command("yetias", "source=k.yeti", "out=k.o", **caps())
                self.compile(kernel(most + 1), refusal, *words)

    def test_imports_are_read_once_and_nest_to_a_limit(self):
        self.write({f"m{k}.w": f"import m{max(k - 1, 0)}; import m{k}; xp v{k};" for k in range(65)})
        self.compile("import m63; import m2;", None)
        self.compile("import m64;", "imports are nested deeper than the limit of 64")

    def test_results_hold_where_the_optimiser_stops_short(self):
        ladder = (each(400, "xp vK = a[0] + K;") + each(200, "if (a[1] < NEXT) { o[a[0] + 1] = 1;")
                  + each(400, "vK += o[1];") + "}" * 200 + each(400, "o[0] += vK & 3;"))
        returns = f"function f(xp n) {{ {each(200, 'if (n == K) return K / a[2];')} return 0; }}"
        for kernel, total in (
            (ladder, 600),
            (f"a[2] = 1; {returns} i in [0, 210) o[0] += f(i);", 19900),
            (each(14, "iK in [a[0], 2) { o[0] += a[0]; ") + "o[0] += i0;" + "}" * 14, 8192),
            ("xp v = 1;" + "i in [0, v) { v = v * v; o[0] += v; }" * 40, 40),
        ):
            self.write({"k.w": DATA + kernel})
            self.command("tungsten", "run", "k.w", "--toolflag=verify", "--print=o",
                         says=f"o = {total} ", **caps())

    def test_work_grows_with_the_kernel(self):
        for name, case in LARGE.items():
            with self.subTest(name):
                self.compile(*case)


if __name__ == "__main__":
    unittest.main()
