"""One file for each framework, which defines `FRAMEWORK`. Every file here is loaded."""
