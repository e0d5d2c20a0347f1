from . import cohort as cohort
