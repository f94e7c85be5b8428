"""Takes the Fourier transform of a complex grid."""

import numpy as np
import scheelite
from common import HERE, check, noise


def run(pes: int = 4, stages: int = 6) -> int:
    re, im = noise(2, 2**stages, 2**stages)
    with scheelite.Session(HERE / "fourier.paint", P=pes, STAGES=stages) as session:
        session["pe.re"], session["pe.im"] = re.ravel(), im.ravel()
        cycles = session.run().cycles
        spectrum = (session["pe.re"] + 1j * session["pe.im"]).reshape(re.shape)
    check(spectrum, np.fft.fft2(re + 1j * im), 1e-6)
    return cycles


if __name__ == "__main__":
    print(run(), "cycles")
