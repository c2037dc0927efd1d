from .controls import interpret as interpret
from .exporting import export as export
from .folder import Study as Study
from .folder import load_study as load_study
from .pipeline import run_study as run_study
from .sweep_folder import Sweep as Sweep
from .sweep_folder import load_sweep as load_sweep
from .sweeping import sweep as sweep
