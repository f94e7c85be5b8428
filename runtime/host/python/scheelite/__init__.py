"""Build Tungsten programs, run them, and move their data as NumPy arrays.

    with scheelite.Session("k.w", N=3) as session:
        session["x"] = [61, 25, 97]
        print(session.run().cycles, session["y"])
"""

from ._arrays import Symbol
from ._library import Error, library
from ._outcome import Outcome, Profile, ProfileLine
from ._recording import Recording
from ._session import Session, Stream
from ._sweep import Variant, sweep

__all__ = ["Error", "Outcome", "Profile", "ProfileLine", "Recording", "Session", "Stream", "Symbol",
           "Variant", "sweep"]
__version__: str = library.scheelite_version().decode()
