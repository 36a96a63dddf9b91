"""InkShield's window. Qt only: every algorithm lives in the engine."""
