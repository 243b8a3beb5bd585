"""Node graphs as data, for launch files and the command line alike.

Only the standard library is imported here: ``ros2 launch`` runs outside a virtual environment.
"""
