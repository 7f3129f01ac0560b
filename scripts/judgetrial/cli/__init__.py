"""The few commands that are not builds."""
