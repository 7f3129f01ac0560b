"""Tables turned into labelled, sampled cases."""
