from .pipeline import run_study as run_study
from .report.export import export as export
from .results import Study as Study
from .results import load_study as load_study
from .sweeps.controls import interpret as interpret
from .sweeps.folder import Sweep as Sweep
from .sweeps.folder import load_sweep as load_sweep
from .sweeps.run import sweep as sweep
