"""Take a frozen policy home: load it, and route the cheap judge's replies as the study did.

>>> policy = load_policy("policy.json")  # doctest: +SKIP
>>> policy.route(reply).route  # doctest: +SKIP
'escalate'
"""

from judgetrial.policies.frozen import Bound, Policy, Route, load_policy
from judgetrial.policies.signal import Signal, signal

__all__ = ["Bound", "Policy", "Route", "Signal", "load_policy", "signal"]
