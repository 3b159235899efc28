"""Sound, motion and users' tables, as times and curves."""
