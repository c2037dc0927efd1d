from .lesson import Lesson as Lesson
from .lesson import answer as answer
from .lesson import check as check
from .lesson import say as say
from .lesson import table as table
