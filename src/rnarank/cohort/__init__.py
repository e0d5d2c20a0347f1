"""`rnarank cohort`: from a cohort's counts to ranked RNAs. `study.run_study` runs the stages in order."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
