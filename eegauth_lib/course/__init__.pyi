from .exercises import check as check
from .lesson import Lesson as Lesson
from .page import answer as answer
from .page import say as say
from .page import table as table
