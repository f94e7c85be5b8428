"""Streams queries into the mesh, and reads the answers as they leave it."""

import numpy as np
import scheelite
from common import HERE, check, noise


def run(side: int = 4, tokens: int = 32, width: int = 32, count: int = 8) -> int:
    keys, values = noise(2, side * side * tokens, width)
    queries = noise(count, width, seed=2)
    with scheelite.Session(HERE / "attention.paint", P=side, T=tokens, D=width, QUERIES=count) as session:
        session["pe.keys"], session["pe.values"] = keys.ravel(), values.ravel()
        session.stream(0, 0, "L", 0, np.float32).write(queries)
        answers = session.stream(0, 0, "L", 1, np.float32)
        cycles = session.run().cycles
        got = answers.read().reshape(queries.shape)
    weights = np.exp(queries.astype(float) @ keys.T / np.sqrt(width))
    check(got, weights @ values / weights.sum(1, keepdims=True), 1e-5)
    return cycles


if __name__ == "__main__":
    print(run(), "cycles")
