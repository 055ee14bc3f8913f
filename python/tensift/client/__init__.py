"""What users call from Python. It tells the programs of tensift what happens, and they judge and reduce."""
