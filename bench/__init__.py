"""Times boostcore beside other libraries. Run `python -m bench --help`."""
