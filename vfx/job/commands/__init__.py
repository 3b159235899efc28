"""The functions and classes that the command line and the Python API call."""
