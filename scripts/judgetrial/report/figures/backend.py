"""Imports matplotlib so that nothing of the user's reaches it: no backend, settings, fonts or font cache."""

import os
from tempfile import TemporaryDirectory

with TemporaryDirectory() as _folder:
    _before = os.environ.copy()
    os.environ.update(MPLBACKEND="agg", MPLCONFIGDIR=_folder, MPL_IGNORE_SYSTEM_FONTS="1")
    os.environ.pop("MATPLOTLIBRC", None)
    try:
        import matplotlib as mpl
        from matplotlib import font_manager, ft2font, ticker
    finally:
        os.environ.clear()
        os.environ.update(_before)

__all__ = ["font_manager", "ft2font", "mpl", "ticker"]
