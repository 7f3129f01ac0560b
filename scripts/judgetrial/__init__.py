"""Can a cheap decision model do a judge's job, alone or in front of an expensive one?"""

__version__ = "0.1.0"
