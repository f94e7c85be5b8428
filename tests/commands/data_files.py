"""A data file holds what its name promises, or is refused by name."""

import unittest
from pathlib import Path

import numpy as np
from support import RELAY, RELAY_LAYOUT, CommandTest

RUN = ("tungsten", "run", "k.w")
ARRAYS = "sp f[r=2][c=3];\nxp v[n=4];\nhp cube[a=2][b=3][c=2];\nu32 one[n=1];\n"


class DataFiles(CommandTest):
    def setUp(self):
        super().setUp()
        self.write({"k.w": ARRAYS})

    def test_numpy_reads_our_text_and_we_read_its(self):
        random = np.random.default_rng(1)
        arrays = {"f": random.normal(0, 1e10, (2, 3)).astype("f4"),
                  "v": np.int16([-32768, 0, 7, 32767]),
                  "cube": random.random((6, 2)).astype("f2"), "one": np.uint32([2**32 - 1])}
        arrays["f"][0] = np.nan, -np.inf, 1e-45
        for suffix, delimiter in ((".csv", ","), (".TXT", " "), (".tsv", "\t")):
            for name, array in arrays.items():
                np.savetxt("in" + suffix, array, delimiter=delimiter, header="a heading")
                self.command(*RUN, "--in", f"{name}=in{suffix}", "--out", f"{name}=out{suffix}")
                got = np.loadtxt("out" + suffix, array.dtype, delimiter=delimiter, ndmin=array.ndim)
                np.testing.assert_array_equal(got, array, strict=True)

    def test_lists_as_they_are_typed(self):
        for text in ("[1, 2, 3, 4, 5, 6]", "[[1, 2, 3], [4, 5, 6]]", "[[1. 2. 3.]\n [4. 5. 6.]]", "(1,2,3,4,5,6,)", "1  2 3 4 5 6"):
            self.command(*RUN, "--in", f"f={text}", "--print", "f", says="f = 1 2 3 4 5 6\n")
        for text, cause in (("[[1, 2], [3, 4], [5, 6]]", "shape (3, 2)"), ("[1, 2, 3, 4, 5, 6", "do not match"),
                            ("[[1, 2, 3, 4], [5, 6]]", "differ in shape"), ("[1, , 3]", "missing"), ("[]", "no numbers"),
                            ("[1 000, 2, 3, 4, 5, 6]", "'1 000'"), ("[" * 99, "too deeply")):
            self.command(*RUN, "--in", f"f={text}", status=1, says=cause)

    def test_whole_fields(self):
        self.write({"m.paint": "name(code(rect(0 0 3 2) 'k) 'pe)"})
        run = ("tungsten", "run", "m.paint", "--out", "pe.f=out.npy", "--out", "pe.f=out.csv")
        field = np.arange(36, dtype="f4").reshape(4, 9)
        np.save("in.npy", field)
        np.savetxt("in.csv", field, delimiter=",")
        for data in ("in.npy", "in.csv", str(field.tolist())):
            self.command(*run, "--in", f"pe.f={data}")
            np.testing.assert_array_equal(np.load("out.npy"), field.reshape(2, 2, 3, 3).swapaxes(1, 2))
            np.testing.assert_array_equal(np.loadtxt("out.csv", delimiter=","), field)
        field.tofile("in.bin")
        self.command(*run, "--in", "pe.f=in.bin", "--field", "--out", "pe.cube=cube.npy")
        np.testing.assert_array_equal(np.load("out.npy"), field)
        self.assertEqual(np.load("cube.npy").shape, (4, 9, 2))
        np.save("in.npy", field.T)
        self.command(*run, "--in", "pe.f=in.npy", status=1, says="or as one field (4, 9)")

    def test_text_as_people_save_it(self):
        for text in ("\ufeff1,2,3\r\n4,5,6", "1;2;3;\n;;;\n4;5;6;\n",
                     '"1", "2", "3"\n\n4,\t5,\t6 # end',
                     " 1  2\t3\n 4 5 6\n", "1 2 3 4 5 6", "1\n2\n3\n4\n5\n+6.0\n"):
            self.write({"f.csv": text})
            self.command(*RUN, "--in", "f=f.csv", "--print", "f", says="f = 1 2 3 4 5 6\n")

    def test_text_that_could_be_misread_is_refused(self):
        for text, cause in (("a,b,c\n1,2,3\n4,5,6", "a heading"), ("#N/A\n1 2 3 4 5 6", "#N/A"),
                            ("\u22121 2 3 4 5 6", "typographic minus"), ("1,,3\n4,5,6", "missing"),
                            ("1,5;2;3\n4;5;6", "'1,5' is not"),
                            ("1,5\t2\t3\n4\t5\t6", "'1,5' is not"),
                            ("1,2,3\n4,5", "f.csv:2"), ("1,2\n3,4\n5,6", "(3, 2), but"),
                            ("1 000 3\n4 5 6", "starts with a zero"), ("1e99 2 3 4 5 6", "not fit"),
                            ("", "no numbers"), (bytes(24), "UTF-8")):
            self.write({"f.csv": text})
            self.command(*RUN, "--in", "f=f.csv", status=1, says=cause)

    def test_text_of_the_right_size_is_not_taken_for_words(self):
        self.write(dict.fromkeys(("v", "v.dat", "v.bin"), "1 2 3 4\n"))
        for name in ("v", "v.dat", "/dev/stdin"):
            self.command(*RUN, "--in", f"v={name}", input="1,2,3,4\n", status=1,
                         says=f"{name} is text")
        self.command(*RUN, "--in", "v=v.bin", "--print", "v", says="v = 8241 ")

    def test_the_image_tools_take_the_same_files(self):
        self.paint_alone(ARRAYS)
        self.write({"in.csv": "1,4\n2,5\n3,6.5\n"})
        terms = ("image=image", "map=map", "symbol=pe.f")
        self.command("miset", *terms, "out=image", "data=in.csv", "order=c r _word")
        for style in ((), ("values",)):
            self.command("miget", *terms, "data=out.csv", *style)
            self.assertEqual(Path("out.csv").read_text(), "1,2,3\n4,5,6.5\n")
        self.command("miget", *terms, "data=out.npy", "values", status=1, says="out.npy")
        self.command("miget", *terms, "data=out.npz", status=1, says=".npz")

    def test_other_formats_are_refused_by_name(self):
        for suffix in (".npz", ".NPZ", ".h5", ".mat", ".json", ".csv.gz"):
            self.write({"in" + suffix: bytes(8)})
            for words in (("--in", "v=in" + suffix), ("--out", "v=out" + suffix)):
                self.command(*RUN, *words, status=1, says=f"{suffix}: the format")
        self.assertEqual(list(Path().glob("out*")), [])

    def test_a_stream_is_not_text(self):
        self.paint({"relay.w": RELAY, "bench.paint": RELAY_LAYOUT})
        self.write({"in.txt": "1 2\n"})
        for term in ("feed=0,0,L,0:in.txt", "collect=0,0,R,1:out.csv", "collect=0,0,R,1:out.npz"):
            self.command("simfabric", "elf=image", term, status=1, says=term.split(":")[1])

    def test_any_boolean_byte_but_zero_is_one(self):
        np.save("in.npy", np.uint8([0, 1, 2, 255]).view(bool))
        self.command(*RUN, "--in", "v=in.npy", "--print", "v", says="v = 0 1 1 1\n")

    def test_one_name_for_several_types_gives_only_words(self):
        self.write({"a.w": "sp v[n=1] = {1};\n", "b.w": "xp v[n=2] = {-1, 2};\n",
                    "m.paint": "hstack(code(tile() 'a) code(tile() 'b))"})
        for words in (("--print", "v"), ("--out", "v=v.npy"), ("--in", "v=1,2,3,4")):
            self.command("tungsten", "run", "m.paint", *words, status=1, says="names several")
        self.command("tungsten", "run", "m.paint", "--out", "v=v.bin")
        self.assertEqual(np.fromfile("v.bin", "u2").tolist(), [0, 0x3f80, 0xffff, 2])


if __name__ == "__main__":
    unittest.main()
