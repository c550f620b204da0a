"""Learning a policy from experience."""
