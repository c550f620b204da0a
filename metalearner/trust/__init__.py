"""How far a fitted model can be trusted: intervals, importance, diagnostics and warnings."""
