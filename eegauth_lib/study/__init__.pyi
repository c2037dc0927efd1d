from .folder import Study as Study
from .folder import load_study as load_study
from .pipeline import run_study as run_study
