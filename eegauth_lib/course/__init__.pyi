from .exercises import check as check
from .exercises import exercise_rng as exercise_rng
from .lesson import Lesson as Lesson
from .lesson import answer as answer
from .lesson import say as say
from .lesson import table as table
