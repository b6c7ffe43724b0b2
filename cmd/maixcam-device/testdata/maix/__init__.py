"""A stand-in for the parts of MaixPy that the script uses, with their signatures.

The file that MAIX_SCENE names lists what is in view, and the program is asked to
exit once it is gone. The display prints each text that is new on it.
"""
