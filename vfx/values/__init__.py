"""Times, units and curves: one grammar for `-e`, files and Python."""
